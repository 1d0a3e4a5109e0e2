"""Moitra and Wein, Precise Error Rates for Computationally Efficient Testing: finite checks and Monte Carlo."""

"""Moitra and Wein, Precise Error Rates for Computationally Efficient Testing: statements, proofs and derivations."""

"""Enumerations and Monte Carlo of the two bundled papers."""

"""Symbolic derivations and certified inequalities of the two bundled papers."""

"""Claim files: declaring a paper's claims, running them, and the ledger of what was shown."""

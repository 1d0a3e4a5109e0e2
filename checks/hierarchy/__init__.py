"""Li and Mossel, arXiv:2502.05073: exact checks on finite instances, and the witnesses of the errata."""

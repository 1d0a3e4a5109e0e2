"""Li and Mossel, arXiv:2502.05073: the formulas that are proved or derived, and the statements that stay assumed."""

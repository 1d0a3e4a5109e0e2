"""Results as documents: a LaTeX appendix, tables, figures and an HTML page. Nothing here decides a claim."""

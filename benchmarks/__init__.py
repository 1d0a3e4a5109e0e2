"""Timings of every feature, beside a peer where there is one. Run them with `python -m benchmarks`."""

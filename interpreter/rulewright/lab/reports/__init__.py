"""A run, written down. `simulation` and `comparison` lay out a `Page`, which `terminal` and `html` both draw."""

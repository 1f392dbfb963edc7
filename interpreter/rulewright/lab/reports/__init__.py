"""A run, written down. `simulation` and `comparison` lay out a `Report`, which `terminal` and `html` both draw."""

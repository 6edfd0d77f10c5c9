"""One training loop, driven by typed recipes."""

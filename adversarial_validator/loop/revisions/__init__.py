"""Compares a function with its version at a git revision, for `--against` and `review`."""

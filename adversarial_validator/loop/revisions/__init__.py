"""Running a function as it is and as it was at a git revision, for `--against` and `review`."""

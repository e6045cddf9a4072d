"""The kinds of evidence that code is wrong."""

"""Reads what the user has stated: in docstrings, in scripts, and in answers to questions."""

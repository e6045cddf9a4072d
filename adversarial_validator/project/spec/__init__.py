"""What the user has stated: in docstrings, in tests, and in answers to questions."""

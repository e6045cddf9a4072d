"""Holds what every agent works with: the subject, the corpus, the runner and the budget."""

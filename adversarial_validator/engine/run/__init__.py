"""What every agent works with: the subject, the scenarios tried, the runner and the budget."""

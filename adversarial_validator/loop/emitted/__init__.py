"""Chooses the tests that a result gets. `reports.pytest_file` writes them out."""

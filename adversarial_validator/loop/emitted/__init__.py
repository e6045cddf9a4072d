"""Which tests a result gets. `reports.pytest_file` writes them out."""

"""Runs in the sandbox, on Python 3.10 or later, where only the worker's part of advval exists."""

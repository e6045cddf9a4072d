"""Finds the bug in a Python function, repairs it, and writes its tests."""

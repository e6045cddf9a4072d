"""Sweeps over suites of known bugs, scored by hidden tests."""

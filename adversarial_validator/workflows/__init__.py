"""Loops built on the validator. Each is plain Python, and calls no model itself."""

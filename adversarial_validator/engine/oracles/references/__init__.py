"""Holding the code against implementations that a model wrote without seeing it."""

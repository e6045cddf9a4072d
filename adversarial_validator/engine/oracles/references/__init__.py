"""Compares the code with references: implementations that a model wrote without seeing it."""

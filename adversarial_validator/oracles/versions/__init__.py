"""Holding the code against another version of it."""

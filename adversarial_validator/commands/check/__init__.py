"""Checking a whole project: what to check, with which examples, where, and what to reuse."""

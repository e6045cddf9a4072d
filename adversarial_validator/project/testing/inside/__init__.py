"""Runs in the sandbox, under Python 3.10 or later, with nothing of advval's but the worker."""

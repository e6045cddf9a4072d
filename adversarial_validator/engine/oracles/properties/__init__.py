"""Holding the code against expressions over its parameters and `result`."""

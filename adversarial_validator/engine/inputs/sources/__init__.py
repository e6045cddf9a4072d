"""Holds one module for each source of scenarios. `inputs/search.py` lists them."""

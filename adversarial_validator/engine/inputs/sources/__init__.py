"""One file for each source of scenarios. `inputs/search.py` lists them."""

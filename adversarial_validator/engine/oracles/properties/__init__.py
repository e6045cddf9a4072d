"""Oracles that check properties: expressions over the parameters and `result`."""

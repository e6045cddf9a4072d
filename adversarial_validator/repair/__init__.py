"""Admitting and ranking repairs."""

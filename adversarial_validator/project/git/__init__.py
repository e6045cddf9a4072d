"""Reads changes and earlier versions from git."""

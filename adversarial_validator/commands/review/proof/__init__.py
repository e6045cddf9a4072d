"""Findings that rest on running or parsing the code."""

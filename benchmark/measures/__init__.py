"""One module for each command of speed.py."""

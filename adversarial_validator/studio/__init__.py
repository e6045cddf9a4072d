"""A local page over the same events and logs as the terminal."""

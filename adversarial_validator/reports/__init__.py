"""Results and events, written for people and for other programs."""

"""The roles that talk to a model."""

"""Reaching missed branches by learning from the conditions that guard them."""

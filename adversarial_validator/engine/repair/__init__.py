"""Admitting repairs, and choosing one if the evidence singles it out."""

"""Tests proposed repairs, and chooses one if the evidence singles it out."""

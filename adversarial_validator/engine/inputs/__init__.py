"""Generates scenarios, shrinks the failing ones, and grows inputs for timing."""

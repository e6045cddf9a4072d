"""Describes the arguments that a function takes, and rates how likely an input is to be valid."""

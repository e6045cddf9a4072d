"""The loop that takes one function to its verdict, or compares it with an earlier version."""

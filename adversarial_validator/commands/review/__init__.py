"""Reviewing a change: a panel reads it, and evidence decides."""

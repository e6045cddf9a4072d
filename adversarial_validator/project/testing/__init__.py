"""Runs a project's own tests in the sandbox, and records the calls that they make."""

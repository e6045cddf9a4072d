"""A server that lets a coding agent have its functions attacked."""

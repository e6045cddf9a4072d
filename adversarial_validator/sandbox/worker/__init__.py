"""The code that runs inside the sandbox.

It imports only the standard library, coverage.py and, by relative imports, the rest of
`sandbox`, so that it starts fast and runs under a project's own interpreter (3.10 or later).
"""

"""A project's own tests: running them in the sandbox, and recording the calls that they make."""

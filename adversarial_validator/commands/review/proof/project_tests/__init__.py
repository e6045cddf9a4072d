"""The project's own pytest tests: finding them, running them in the sandbox, and what broke."""

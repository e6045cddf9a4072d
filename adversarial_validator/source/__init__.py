"""Reads the user's code as text: pastes, files, targets, the project's index, and patches."""

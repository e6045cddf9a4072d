"""The user's code as text: pastes, files, targets, what the docstring states, patches."""

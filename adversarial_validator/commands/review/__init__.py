"""`advval review`: model reviewers read a change, and evidence decides what blocks it."""

"""The `advval` command."""

"""The `advval` command."""

from adversarial_validator.cli.entry import main

__all__ = ["main"]

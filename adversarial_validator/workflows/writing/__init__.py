"""From a description to a function and its tests."""

from adversarial_validator.workflows.writing.description import Commission
from adversarial_validator.workflows.writing.loop import WRITING_ROLES, run_writing

__all__ = ["WRITING_ROLES", "Commission", "run_writing"]

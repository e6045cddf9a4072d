"""`advval write`: turning a description into a function and its tests."""

from adversarial_validator.commands.write.description import WriteRequest
from adversarial_validator.commands.write.loop import WRITING_ROLES, run_writing

__all__ = ["WRITING_ROLES", "WriteRequest", "run_writing"]

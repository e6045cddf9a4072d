"""What ruff finds in a change, graded by what the syntax tree proves of it."""

from adversarial_validator.commands.review.proof.lint.novelty import lint_concerns

__all__ = ["lint_concerns"]

"""What ruff, ty and griffe find in a change without running it."""

from adversarial_validator.commands.review.proof.static.interfaces import interface_concerns
from adversarial_validator.commands.review.proof.static.lint import lint_concerns
from adversarial_validator.commands.review.proof.static.syntax import syntax_concerns
from adversarial_validator.commands.review.proof.static.type_errors import type_concerns
from adversarial_validator.project.git.versions import Versions
from adversarial_validator.records.reviewing import ReviewFinding


def static_concerns(versions: Versions) -> list[ReviewFinding]:
    """Raises `AdvvalError` if ruff or ty fails."""
    sources = (syntax_concerns, type_concerns, interface_concerns, lint_concerns)
    found = (concern for source in sources for concern in source(versions))
    return [concern for concern in dict.fromkeys(found) if concern.file not in versions.ignored]

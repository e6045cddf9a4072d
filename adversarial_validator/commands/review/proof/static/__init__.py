"""What ruff, ty and griffe find in a change without running it."""

from adversarial_validator.commands.review.proof.static.interfaces import interface_findings
from adversarial_validator.commands.review.proof.static.lint import lint_findings
from adversarial_validator.commands.review.proof.static.syntax import syntax_findings
from adversarial_validator.commands.review.proof.static.type_errors import type_findings
from adversarial_validator.project.git.versions import Versions
from adversarial_validator.records.reviewing import ReviewFinding


def static_findings(versions: Versions) -> list[ReviewFinding]:
    """Return the findings of all the static checks. Raise `AdvvalError` if ruff or ty fails."""
    sources = (syntax_findings, type_findings, interface_findings, lint_findings)
    found = (finding for source in sources for finding in source(versions))
    return [finding for finding in dict.fromkeys(found) if finding.file not in versions.ignored]

"""The project's own pytest tests: finding them, running them in the sandbox, and what broke."""

from adversarial_validator.project.testing.running import PytestEnding, TestOutcome, run_tests

from .breakage import broken_test_findings
from .listing import ProjectTest, tests_in

__all__ = [
    "ProjectTest",
    "PytestEnding",
    "TestOutcome",
    "broken_test_findings",
    "run_tests",
    "tests_in",
]

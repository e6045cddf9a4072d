"""The project's own pytest tests: finding them, running them in the sandbox, and what broke."""

from adversarial_validator.project.testing.running import Ending, TestOutcome, run_tests

from .breakage import broken_test_concerns
from .listing import ProjectTest, tests_in

__all__ = ["Ending", "ProjectTest", "TestOutcome", "broken_test_concerns", "run_tests", "tests_in"]

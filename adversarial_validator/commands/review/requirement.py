"""Holding a change against its requirement.

Each acceptance criterion needs a test that asserts it and passes, and each observed change of
behaviour should be one that the requirement calls for.
"""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from adversarial_validator.agents.auditor import (
    NO_TEST,
    asserts_criterion,
    choose_test,
    is_called_for,
)
from adversarial_validator.commands.review.findings import stems
from adversarial_validator.commands.review.panel import pages_of
from adversarial_validator.commands.review.proof.project_tests.listing import ProjectTest, tests_in
from adversarial_validator.commands.workflow import WorkflowRun
from adversarial_validator.engine.run.asking import Asker
from adversarial_validator.project.git.versions import Versions
from adversarial_validator.project.spec.criteria import StatedCriterion
from adversarial_validator.project.testing.running import PytestEnding, run_tests
from adversarial_validator.records import Role
from adversarial_validator.records.reviewing import (
    UNREQUESTED,
    Criterion,
    Level,
    Proof,
    ReviewFinding,
    Showing,
    Specialty,
)

MOST_CANDIDATES = 8
TEST_SECONDS = 60.0
_NAMED_TEST = re.compile(r"(?:[\w./-]+\.py::)?(?:\w+::)*\btest_\w+\b(?!\.py)")


class Audit:
    def __init__(self, run: WorkflowRun, versions: Versions) -> None:
        self._run, self._versions = run, versions

    def weigh(self, criterion: str) -> Criterion:
        """Find and run the test for a criterion, and return whether that meets it."""
        asker = self._run.asker
        asker.announce(Role.REVIEWER, f"auditing: {criterion}")
        name = self._name_for(criterion)
        if name == NO_TEST:
            return Criterion(criterion, False, reason="No test was found for it.")
        test = next((t for t in self._tests if _is_named(t, name)), None)
        if test is None:
            return Criterion(criterion, False, reason=f"The test {name} does not exist.")

        def unmet(reason: str) -> Criterion:
            return Criterion(criterion, False, test.node_id, f"{test.node_id} {reason}")

        if not test.has_assertion:
            return unmet("asserts nothing.")
        deadline = self._run.budget.share(1.0, TEST_SECONDS)
        versions, node_ids = self._versions, [test.node_id]
        outcomes = run_tests(versions.after, versions.python, node_ids, deadline, versions.env)
        self._run.budget.check()
        if (outcome := outcomes[test.node_id]).ending is not PytestEnding.PASSED:
            return unmet(f"did not pass ({outcome.ending.replace('_', ' ')}): {outcome.message}")
        if not asserts_criterion(asker, criterion, test.source):
            return unmet("passes, but the reviewer read it as asserting something else.")
        return Criterion(criterion, True, test.node_id, f"{test.node_id} asserts it, and passes.")

    def _name_for(self, criterion: str) -> str:
        if named := _NAMED_TEST.search(criterion):
            return named[0]
        candidates = self._candidates(criterion)
        if not candidates:
            return NO_TEST
        name = choose_test(self._run.asker, criterion, [test.node_id for test in candidates])
        exists = any(_is_named(test, name) for test in self._tests)
        was_offered = any(_is_named(test, name) for test in candidates)
        return NO_TEST if exists and not was_offered else name

    def _candidates(self, criterion: str) -> Sequence[ProjectTest]:
        """Return the tests that share words with the criterion. A small model approves any test."""
        wanted = stems(criterion)
        numbers = set(re.findall(r"\b\d+\b", criterion))
        changed = {file.path for file in self._versions.files}

        def shared(test: ProjectTest) -> int:
            has_number = not numbers.isdisjoint(re.findall(r"\b\d+\b", test.source))
            return len(wanted & stems(f"{test.node_id} {test.source}")) + has_number

        enough = max(min(2, len(wanted)), (len(wanted) + 1) // 2, 1)
        related = [test for test in self._tests if shared(test) >= enough]
        related.sort(key=lambda test: (-shared(test), test.file not in changed))
        return related[:MOST_CANDIDATES]

    @cached_property
    def _tests(self) -> list[ProjectTest]:
        return tests_in(self._versions.after)


def _is_named(test: ProjectTest, name: str) -> bool:
    return test.node_id == name or test.node_id.endswith((f"::{name}", f"/{name}"))


def unmet_finding(stated: StatedCriterion, criterion: Criterion, file: str) -> ReviewFinding:
    return ReviewFinding(
        topic=Specialty.COMPLETION_AUDIT,
        severity=Level.HIGH,
        confidence=10,
        file=file,
        line=stated.line,
        problem=f"Unmet criterion: {stated.text}",
        fix="Add a passing test that asserts it, and name that test in the criterion.",
        proof=Proof.AUDIT,
        evidence=criterion.reason,
        rule="unmet-criterion",
    )


def rated_by_requirement(requirement: str, finding: ReviewFinding, asker: Asker) -> ReviewFinding:
    """Return the finding, rated by the requirement. The model can neither block nor unblock it."""
    if finding.proof is not Proof.PREVIOUS_VERSION or finding.severity is Level.HIGH:
        return finding
    if finding.showing is Showing.APPENDIX or not finding.function:
        return finding
    asker.announce(Role.REVIEWER, f"asking whether the requirement calls for {finding.call}")
    if any(is_called_for(asker, page, finding) for page in pages_of(requirement)):
        evidence = f"{finding.evidence} As the model reads it, the requirement calls for this."
        return replace(finding, evidence=evidence)
    evidence = f"{finding.evidence} As the model reads it, the requirement does not call for it."
    unrequested = replace(finding, rule=UNREQUESTED, evidence=evidence)
    return replace(unrequested, severity=Level.MEDIUM, confidence=8)

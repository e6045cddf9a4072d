"""The project's own tests as evidence against a change."""

import time
from collections import defaultdict
from collections.abc import Collection, Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path

from adversarial_validator.commands.review.proof.project_tests.choosing import files_to_run
from adversarial_validator.commands.review.proof.project_tests.listing import tests_of
from adversarial_validator.commands.review.proof.project_tests.weakening import (
    Lineage,
    weakening,
    weakening_findings,
)
from adversarial_validator.commands.review.proof.texts import one_line
from adversarial_validator.project.git.versions import Versions
from adversarial_validator.project.testing.running import (
    NO_SUCH_TEST,
    PytestEnding,
    TestOutcome,
    run_tests,
)
from adversarial_validator.records.reviewing import Level, Proof, ReviewFinding, Specialty

_MOST_SECONDS = 180.0
_MOST_FAILURES = 20
_MOST_NOTES = 8


def broken_test_findings(
    versions: Versions, deadline: float, reaching: Collection[str] = ()
) -> tuple[list[ReviewFinding], list[str]]:
    """Run the tests. Return the findings, and notes on tests that prove nothing either way.

    The tests in `reaching` run changed code, so they block even if they failed before the change.
    """
    start = time.monotonic()
    seconds = min(deadline - start, _MOST_SECONDS)
    lineage = Lineage(versions)
    files, unread = files_to_run(versions, start + seconds / 5)
    # The rest of the time is kept for confirming failures, which are worth nothing without it.
    first_deadline = start + seconds * 0.6
    outcomes = run_tests(versions.after, versions.python, files, first_deadline, versions.env)
    triage = _Triage(versions, lineage, outcomes, start + seconds)
    findings = {}
    for finding in (*triage.findings(reaching), *weakening_findings(versions, lineage)):
        if finding.file not in versions.ignored:
            findings[finding.file, finding.line, finding.rule] = finding
    notes = [_note(reason, ids) for reason, ids in triage.doubts.items()]
    if len(notes) > _MOST_NOTES:
        rest = sum(map(len, list(triage.doubts.values())[_MOST_NOTES:]))
        notes[_MOST_NOTES:] = [f"{rest} more tests proved nothing, for other reasons."]
    if unread:
        notes.append(f"There was no time to see whether {unread} test files use the changed code.")
    return list(findings.values()), notes


class _Triage:
    """Sorts the new version's test outcomes, by running the old version and repeating failures."""

    def __init__(
        self,
        versions: Versions,
        lineage: Lineage,
        outcomes: dict[str, TestOutcome],
        deadline: float,
    ) -> None:
        self._versions, self._lineage, self._deadline = versions, lineage, deadline
        self._tests = cache(lambda file: {t.node_id: t for t in tests_of(versions.after, file)})
        self._now: dict[str, TestOutcome] = {}
        for node_id, outcome in outcomes.items():
            # The outcome of a whole file applies to each test in it.
            node_ids = [node_id] if "::" in node_id else self._tests(node_id)
            self._now |= dict.fromkeys(node_ids, outcome)
        for file in dict.fromkeys(map(_file, outcomes)):
            self._now |= {i: NO_SUCH_TEST for i in self._tests(file) if i not in self._now}
        self.doubts = defaultdict[str, list[str]](list)
        """The tests that prove nothing, grouped by the reason."""

    def findings(self, reaching: Collection[str]) -> Iterator[ReviewFinding]:
        now = self._now
        failed = [i for i in now if now[i].ending is PytestEnding.FAILED]
        silent = [i for i in now if now[i].ending is PytestEnding.SKIPPED or now[i] == NO_SUCH_TEST]
        before = self._on_old_version(failed)
        # A message that the old version gave too points at the environment, not at the change.
        known = {each.message for each in before.values() if each.ending is PytestEnding.FAILED}
        suspects = []
        for node_id in failed:
            old = before[node_id]
            is_new_failure = old == NO_SUCH_TEST and now[node_id].message not in known
            if old.ending is PytestEnding.PASSED or is_new_failure or node_id in reaching:
                suspects.append(node_id)
            elif old.ending is PytestEnding.FAILED or old == NO_SUCH_TEST:
                self.doubts["failed, but so did the version before the change"].append(node_id)
            else:
                self.doubts["failed, and did not run before the change"].append(node_id)
        yield from self._confirmed(suspects, before)
        silenced = defaultdict[str, list[str]](list)
        for node_id, old in self._on_old_version(silent).items():
            if old.ending is PytestEnding.PASSED:
                silenced[_file(node_id)].append(node_id)
        for file, ids in silenced.items():
            problem = f"{_summary(ids)} passed before the change, and no longer runs."
            line, evidence = self._line(ids[0]), now[ids[0]].message
            finding = weakening("skipped-test", file, line, problem, evidence)
            yield replace(finding, proof=Proof.TESTS)
        for node_id, outcome in now.items():
            if outcome.ending is PytestEnding.NOT_RUN and outcome != NO_SUCH_TEST:
                self.doubts[f"could not run: {one_line(outcome.message)}"].append(node_id)

    def _on_old_version(self, node_ids: list[str]) -> dict[str, TestOutcome]:
        earlier = self._lineage.earlier
        old_ids = {i: earlier[i].node_id if i in earlier else i for i in node_ids}
        found = self._run(self._versions.before, list(old_ids.values()))
        return {node_id: found[old_id] for node_id, old_id in old_ids.items()}

    def _confirmed(
        self, suspects: list[str], before: dict[str, TestOutcome]
    ) -> Iterator[ReviewFinding]:
        if rest := suspects[_MOST_FAILURES:]:
            self.doubts["failed too, and got no second run"] += rest
        suspects = suspects[:_MOST_FAILURES]
        again = self._run(self._versions.after, suspects)
        # When the sandbox blocks a fixture, only one test shows that, and the others just fail.
        hindered = {_file(i) for i in again if again[i].ending is PytestEnding.NOT_RUN}
        alike = defaultdict[tuple[str, int], list[str]](list)
        for node_id in suspects:
            if again[node_id].ending is PytestEnding.FAILED and _file(node_id) not in hindered:
                line = again[node_id].line or self._line(node_id)
                alike[_file(node_id), line].append(node_id)
            else:
                self.doubts["failed once, which a second run did not confirm"].append(node_id)
        for (file, line), ids in alike.items():
            rule, history = _kind_of_failure(before[ids[0]])
            yield ReviewFinding(
                topic=Specialty.CORRECTNESS,
                severity=Level.HIGH,
                confidence=10,
                file=file,
                line=line,
                problem=f"{_summary(ids)} {history}: {one_line(again[ids[0]].message)}",
                fix="Mend the code, or the test if the new behaviour is what is wanted.",
                proof=Proof.TESTS,
                evidence=f"It failed twice in the sandbox: {again[ids[0]].message}",
                rule=rule,
                function=ids[0].partition("::")[2].replace("::", "."),
            )

    def _run(self, root: Path, node_ids: list[str]) -> dict[str, TestOutcome]:
        return run_tests(root, self._versions.python, node_ids, self._deadline, self._versions.env)

    def _line(self, node_id: str) -> int:
        test = self._tests(_file(node_id)).get(node_id)
        return test.line if test else 1


def _kind_of_failure(before: TestOutcome) -> tuple[str, str]:
    if before.ending is PytestEnding.PASSED:
        return "broken-test", "passed before the change, and fails now"
    if before == NO_SUCH_TEST:
        return "failing-new-test", "is new, and fails"
    return "failing-test", "did not pass before the change either, but runs changed code and fails"


def _file(node_id: str) -> str:
    return node_id.partition("::")[0]


def _summary(node_ids: list[str]) -> str:
    return f"`{node_ids[0]}`" + (f" (with {len(node_ids) - 1} more)" if node_ids[1:] else "")


def _note(reason: str, node_ids: list[str]) -> str:
    return f"{_summary(node_ids)} {reason.rstrip('.')}."

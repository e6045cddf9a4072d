"""Gathering the evidence about one change. Every profile does this."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cache, cached_property

from adversarial_validator.commands.review.profiles import is_code_change
from adversarial_validator.commands.review.proof.comparison import compare
from adversarial_validator.commands.review.proof.differences import definition_finding
from adversarial_validator.commands.review.proof.importing import try_import
from adversarial_validator.commands.review.proof.project_tests.breakage import broken_test_findings
from adversarial_validator.commands.review.proof.static import static_findings
from adversarial_validator.commands.review.proof.texts import is_code
from adversarial_validator.commands.review.proof.unrun import unrun_lines
from adversarial_validator.commands.workflow import WorkflowRun
from adversarial_validator.errors import AdvvalError
from adversarial_validator.loop.orchestrator import Brief
from adversarial_validator.loop.revisions.changed_pair import Known
from adversarial_validator.loop.revisions.definitions import compare_definition
from adversarial_validator.project.git.account import Account, Gap
from adversarial_validator.project.git.change import FileChange
from adversarial_validator.project.git.paired_functions import (
    MAX_USERS,
    ChangedFunction,
    altered_by,
    changed_functions,
    is_covered_by_caller,
)
from adversarial_validator.project.git.users import readers_in
from adversarial_validator.project.git.versions import Versions
from adversarial_validator.project.spec.answers import Answers
from adversarial_validator.project.testing.recording import Recording, record
from adversarial_validator.records import Finding, Grade, Result, Role
from adversarial_validator.records.reviewing import (
    FunctionVerdict,
    Level,
    Proof,
    ReviewFinding,
    Specialty,
)
from adversarial_validator.reports.text import lines_in_words
from adversarial_validator.settings import SECONDS_WITH_MODEL
from adversarial_validator.source.targets import Target, python_files
from adversarial_validator.source.trees import is_test_code, text_of

TEST_SECONDS = 120.0
RECORDING_SECONDS = 30.0
_WEIGHTS = {
    Grade.CONFIRMED: (Level.HIGH, 10),
    Grade.LIKELY: (Level.HIGH, 8),
    Grade.QUESTION: (Level.LOW, 4),
}


class ReviewEvidence:
    """Runs the static checks, the project's tests, the validator and both versions' code."""

    def __init__(
        self, run: WorkflowRun, versions: Versions, *, is_exact: bool, with_model: bool = True
    ) -> None:
        """With `is_exact`, any change of behaviour blocks."""
        self.is_exact = is_exact
        self._compared: set[str] = set()
        """The labels of the functions in which every changed line ran in both versions."""
        self._doubts: dict[str, str] = {}
        """For each function that was not fully compared, the reason."""
        self._imports: dict[str, str] = {}
        """For each changed module, why it fails to import, or "" if it imports."""
        self.gaps: list[Gap] = []
        self.findings: list[ReviewFinding] = []
        self.attacked: list[FunctionVerdict] = []
        self.unfinished: list[str] = []
        self.results: dict[str, Result] = {}
        """The validator's results, by label."""
        self._run, self._versions, self._may_ask = run, versions, with_model
        self._answers = Answers()

    @cached_property
    def touched_functions(self) -> list[ChangedFunction]:
        found = changed_functions(self._versions, None if self.is_exact else MAX_USERS)
        altered = altered_by(self._versions, found)
        return [replace(touched, altered=altered) for touched in found]

    @property
    def known_calls(self) -> dict[ChangedFunction, Known]:
        return {each: self._known(each.new) for each in self.touched_functions}

    @property
    def _with_model(self) -> bool:
        return self._may_ask and self._run.validates_with_model

    @property
    def adds_functions(self) -> bool:
        """Return whether the change adds a function that is not just an older one's helper."""
        touched = self.touched_functions
        return any(each.old is None and not is_covered_by_caller(each, touched) for each in touched)

    def gather(self) -> None:
        """Run the quickest checks first, so that a run which is cut short has the most to show."""
        run, versions = self._run, self._versions
        if any(f.is_python or f.special for f in versions.files) or any(self._readers.values()):
            self._run_change()
        with self._contained("account for the change"):
            self.gaps = self._gaps()
        run.note(*versions.notes)

    def _run_change(self) -> None:
        run, versions = self._run, self._versions
        run.asker.announce(Role.REVIEWER, "checking signatures, callers and ruff's rules")
        with self._contained("read the change"):
            self.findings += static_findings(versions)
        run.asker.announce(Role.REVIEWER, "running the tests that reach the change")
        targets = [touched.new for touched in self.touched_functions]
        failing = {test for t in targets for test in self._recording(t).failing.get(t.name, ())}
        deadline = run.budget.share(1 / 3, TEST_SECONDS)
        broken, notes = broken_test_findings(self._with_users(), deadline, failing)
        self.findings += broken
        folders = [(versions.after / file.path).parent for file in versions.files if file.is_python]
        run.note(*notes, *self._answers.unused(folders, versions.project))
        for file in versions.files:
            with self._contained(f"import {file.path}"):
                self._import(file)
        for touched in self.touched_functions:
            if touched.is_changed:
                with self._contained(f"attack {touched.new.label}"):
                    self._attack(touched.new)
            if touched.old:
                with self._contained(f"compare {touched.new.label}"):
                    self._compare(touched)

    @cached_property
    def _readers(self) -> dict[str, list[str]]:
        """Return, for each changed file that is not Python, the Python files that name it."""
        root, read = self._versions.after, cache(text_of)
        others = [file for file in self._versions.files if not file.is_python]
        paths = python_files(root) if others else []
        return {
            file.path: [p.relative_to(root).as_posix() for p in paths if readers_in(read(p), file)]
            for file in others
            if file.path not in self._versions.ignored
        }

    def _with_users(self) -> Versions:
        """Mark the users of changed data, links and submodules as changed, so their tests run."""
        versions = self._versions
        labels = {each.new.file_label for each in self.touched_functions}
        labels = labels.union(*self._readers.values()) - {file.path for file in versions.files}
        contents = {label: (versions.after / label).read_bytes() for label in sorted(labels)}
        users = (FileChange(label, content, content) for label, content in contents.items())
        return replace(versions, files=(*versions.files, *users))

    def _import(self, file: FileChange) -> None:
        versions, path = self._versions, file.path
        if path in versions.ignored or is_test_code(path) or not is_code(file):
            return
        module = versions.project.usable(versions.after / path)
        if module and is_code_change(file, None):
            self._run.budget.check()
            self._imports[path], finding = try_import(versions, module, path)
            if finding:
                self.findings.append(finding)

    def _gaps(self) -> list[Gap]:
        """Return the parts of the change that did not run, and that no blocker shows to fail."""
        versions, touched = self._versions, self.touched_functions
        files = {file.path: file for file in versions.files}
        gaps = [Gap(files[path], why) for path, why in self._imports.items() if why]
        for path in dict.fromkeys(each.new.file_label for each in touched):
            if not self._imports.get(path):
                own = [each for each in touched if each.new.file_label == path]
                gaps += self._unrun(files.get(path, FileChange(path, None, None)), own)
        ran = [t for t in touched if t.is_changed or self.is_exact or t.new.label in self._compared]
        ran = [t for t in ran if not (self.is_exact and is_covered_by_caller(t, touched))]
        account = Account(versions, ran, is_exact=self.is_exact, imported=self._imports)
        settled = self._compare_definitions(ran)
        for gap in account.gaps:
            if self._imports.get(gap.file.path) or (gap.file.path, gap.name) in settled:
                continue
            is_named = bool(self._readers.get(gap.file.path))
            gaps.append(replace(gap, is_foreign=gap.is_foreign and not is_named))
        shown = (f for f in self.findings if f.blocks and (f.call or f.rule == "syntax-error"))
        blocked = {(finding.file, finding.function) for finding in shown}
        return [gap for gap in gaps if (gap.file.path, gap.name) not in blocked]

    def _compare_definitions(self, ran: list[ChangedFunction]) -> set[tuple[str, str]]:
        """Compare classes, constants and lambdas. Return the files and names that this settles."""
        settled = set()
        for gap in Account(self._versions, ran, is_exact=True, imported=self._imports).gaps:
            self._run.budget.check()
            compared = compare_definition(self._versions, gap, "the base", self._run.settings.seed)
            self.findings += [
                definition_finding(gap, each, is_exact=self.is_exact) for each in compared.findings
            ]
            if compared.is_alike:
                settled.add((gap.file.path, gap.name))
        return settled

    def _unrun(self, file: FileChange, touched: list[ChangedFunction]) -> Iterator[Gap]:
        left = [each for each in touched if each.new.label not in self._compared]
        if self.is_exact:
            left = [each for each in left if not is_covered_by_caller(each, touched)]
            for each in left:
                if each.old:
                    doubt = self._doubts.get(each.new.label, f"{each.new.label} was not compared.")
                    yield Gap(file, doubt, each.new.name)
        wanted = [each for each in left if each.is_changed and not (self.is_exact and each.old)]
        callers = {each: self._known(each.new) for each in touched}
        for name, lines in unrun_lines(self._run, self._versions, wanted, callers).items():
            if lines:
                listed = lines_in_words(lines)
                reason = f"No call in the sandbox runs {listed} of `{name}`. Add a test that does."
                yield Gap(file, reason, name, min(lines))

    def _known(self, target: Target) -> Known:
        return Known(self._answers.examples(target), self._recording(target).calls)

    def validate(self, target: Target, *more_examples: str) -> Result:
        brief = Brief(
            examples=(*more_examples, *self._answers.examples(target)),
            properties=tuple(self._answers.properties(target)),
        )
        run, brief = self._run, brief.with_recording(self._recording(target))
        if self._with_model:
            with run.tolerating_model_failure():
                return run.validate(target, brief, with_model=True, at_most=SECONDS_WITH_MODEL)
        return run.validate(target, brief, with_model=False)

    @contextmanager
    def _contained(self, task: str) -> Iterator[None]:
        """Record an internal error as unfinished work, so that the other checks still run."""
        try:
            yield
        except AdvvalError:
            raise
        except Exception as error:
            self.unfinished.append(
                f"A fault in advval, not in your code: it could not {task} ({error!r}). "
                "Report it, and meanwhile `exclude` the file."
            )

    def _attack(self, target: Target) -> None:
        self._run.asker.announce(Role.ADVERSARY, f"attacking {target.label}")
        result = self._answers.without_waived(target, self.validate(target))
        self.results[target.label] = result
        reason = result.reason.replace(f"{self._versions.after}{os.sep}", "")
        self.attacked.append(FunctionVerdict(target.label, result.verdict, reason))
        self.findings += self._findings_in(target, result)

    def _compare(self, touched: ChangedFunction) -> None:
        label = touched.new.label
        self._run.asker.announce(Role.ADVERSARY, f"comparing {label} with the old")
        result = self.results.get(label)
        comparison = compare(
            self._run,
            self._versions,
            touched,
            self._known(touched.new),
            self.findings,
            # A refactoring may change a helper freely, as long as its callers behave the same.
            is_exact=self.is_exact and not is_covered_by_caller(touched, self.touched_functions),
            is_brief=not (self.is_exact or touched.is_changed) and self._has_compared_all_edits(),
            asks_model=self._with_model and result is not None and not result.has_bug,
        )
        self.findings += comparison.findings
        if comparison.is_complete:
            self._compared.add(label)
        if comparison.note:
            self._doubts[label] = comparison.note
            self._run.note(comparison.note)

    def _has_compared_all_edits(self) -> bool:
        """Return whether only functions changed, and each was compared in full.

        Their callers then need less of a search. A changed constant, class or data file shows only
        in its users, so those get the full one.
        """
        touched = self.touched_functions
        edited = {each.new.label for each in touched if each.is_changed}
        names = {each.new.name.rpartition(".")[2] for each in touched}
        has_data = any(self._readers.values()) or any(f.special for f in self._versions.files)
        has_only_functions = not has_data and touched[0].altered <= names
        return has_only_functions and bool(edited) and edited <= self._compared

    def _recording(self, target: Target) -> Recording:
        return self._recordings.get(target.label, Recording())

    @cached_property
    def _recordings(self) -> dict[str, Recording]:
        """Record the calls that the tests make. Nothing is cached, as the folder is temporary."""
        left = self._run.budget.share(1 / 6, RECORDING_SECONDS) - time.monotonic()
        settings = replace(self._run.settings, cache=False, time_budget=max(round(left), 1))
        targets = [touched.new for touched in self.touched_functions]
        return record(targets, self._versions.project, settings)

    def _findings_in(self, target: Target, result: Result) -> Iterator[ReviewFinding]:
        assert target.path
        definition = self._versions.project.read(target.path).functions[target.name]
        repairs = "; ".join(repair.description for repair in result.repairs)
        for finding in result.findings:
            # A finding made after a repair has a line number in the repaired code.
            line = min(finding.line or definition.first_line, definition.last_line)
            converted = _as_review_finding(finding, target, line)
            yield replace(converted, fix=f"Repair: {repairs}.") if repairs else converted


def _as_review_finding(finding: Finding, target: Target, line: int) -> ReviewFinding:
    severity, confidence = _WEIGHTS[finding.grade]
    fault = finding.fault.replace("_", " ")
    if finding.is_bug:
        problem = f"{target.name} has a {finding.grade} bug: {fault}."
        fix = "Make the call give what is expected."
    else:
        problem = f"The validator has a question about {target.name}: {fault}?"
        fix = "Say in the docstring what this call should give."
    return ReviewFinding(
        topic=Specialty.CORRECTNESS,
        severity=severity,
        confidence=confidence,
        file=target.file_label,
        line=line,
        problem=problem,
        fix=fix,
        proof=Proof.VALIDATOR,
        evidence=finding.basis,
        rule=finding.fault.replace("_", "-"),
        function=target.name,
        call=finding.call,
        expected=finding.expected,
        actual=finding.actual,
    )

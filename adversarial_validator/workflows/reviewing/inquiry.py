"""Gathering the evidence about one change, which no profile goes without."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property

from adversarial_validator.checking.answers import Answers
from adversarial_validator.checking.harvest import examples_from_tests
from adversarial_validator.errors import AdvvalError, ModelError
from adversarial_validator.orchestrator import Brief
from adversarial_validator.records import Finding, Grade, Result, Role
from adversarial_validator.records.reviewing import Attacked, Concern, Level, Proof, Seat
from adversarial_validator.settings import SECONDS_WITH_MODEL
from adversarial_validator.source.targets import Target
from adversarial_validator.workflows.reviewing.proof.comparison import compare, witnessed
from adversarial_validator.workflows.reviewing.proof.interfaces import interface_concerns
from adversarial_validator.workflows.reviewing.proof.lint import lint_concerns
from adversarial_validator.workflows.reviewing.proof.project_tests import broken_test_concerns
from adversarial_validator.workflows.reviewing.proof.safeguards import safeguard_concerns
from adversarial_validator.workflows.reviewing.proof.subjects import Subject, subjects_of
from adversarial_validator.workflows.reviewing.stage import Stage
from adversarial_validator.workflows.run import WorkflowRun

TEST_SECONDS = 120.0
_WEIGHTS = {
    Grade.CONFIRMED: (Level.HIGH, 10),
    Grade.LIKELY: (Level.HIGH, 8),
    Grade.QUESTION: (Level.LOW, 4),
}


class Inquiry:
    def __init__(self, run: WorkflowRun, stage: Stage, *, with_model: bool) -> None:
        self.concerns: list[Concern] = []
        self.attacked: list[Attacked] = []
        self.unfinished: list[str] = []
        self.results: dict[str, Result] = {}
        """The validator's, by label."""
        self._run, self._stage, self._with_model = run, stage, with_model

    @cached_property
    def subjects(self) -> list[Subject]:
        return subjects_of(self._stage)

    def gather(self) -> None:
        """The quickest first, so that a run which is cut short has the most to show."""
        run, stage = self._run, self._stage
        if not any(file.is_python for file in stage.files):
            return
        run.asker.announce(Role.REVIEWER, "checking signatures, callers and ruff's rules")
        self.concerns += [*interface_concerns(stage), *lint_concerns(stage)]
        with self._contained("look for lost safeguards"):
            self.concerns += safeguard_concerns(stage, self.subjects)
        run.asker.announce(Role.REVIEWER, "running the tests that reach the change")
        broken, notes = broken_test_concerns(stage, run.budget.share(1 / 3, TEST_SECONDS))
        self.concerns += broken
        folders = [(stage.after / file.path).parent for file in stage.files if file.is_python]
        run.note(*notes, *self._answers.unused(folders, stage.library))
        for subject in self.subjects:
            if subject.is_changed:
                with self._contained(f"attack {subject.new.label}"):
                    self._attack(subject.new)
            with self._contained(f"compare {subject.new.label}"):
                self._compare(subject)

    def validate(self, target: Target, *more_examples: str) -> Result:
        brief = Brief(examples=(*more_examples, *self._examples_for(target)))
        try:
            return self._run.validate(
                target, brief, with_model=self._with_model, at_most=SECONDS_WITH_MODEL
            )
        except ModelError as error:
            self._go_on_without_model(error)
            return self._run.validate(target, brief, with_model=False)

    @contextmanager
    def _contained(self, task: str) -> Iterator[None]:
        """A fault of ours on one function leaves the others to be checked."""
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
        reason = result.reason.replace(f"{self._stage.after}{os.sep}", "")
        self.attacked.append(Attacked(target.label, result.verdict, reason))
        self.concerns += self._concerns_in(target, result)

    def _compare(self, subject: Subject) -> None:
        self._run.asker.announce(Role.ADVERSARY, f"comparing {subject.new.label} with the old")
        run, stage, examples = self._run, self._stage, self._examples_for(subject.new)
        comparison = compare(run, stage, subject, examples, known=self.concerns)
        result = self.results.get(subject.new.label)
        if self._with_model and comparison.wants_reference and not (result and result.has_bug):
            try:
                comparison = witnessed(run, stage, subject, comparison)
            except ModelError as error:
                self._go_on_without_model(error)
        self.concerns += comparison.concerns
        self._run.note(*comparison.notes)

    def _go_on_without_model(self, error: ModelError) -> None:
        self._with_model = False
        self._run.note(f"The validator went on with no model. {error}")

    def _examples_for(self, target: Target) -> Sequence[str]:
        return *self._from_tests.get(target.label, ()), *self._answers.examples(target)

    @cached_property
    def _from_tests(self) -> dict[str, list[str]]:
        return examples_from_tests([subject.new for subject in self.subjects], self._stage.library)

    @cached_property
    def _answers(self) -> Answers:
        return Answers()

    def _concerns_in(self, target: Target, result: Result) -> Iterator[Concern]:
        assert target.path
        definition = self._stage.library.read(target.path).functions[target.name]
        repairs = "; ".join(repair.description for repair in result.repairs)
        for finding in result.findings:
            # A finding made after a repair counts the repaired code's lines.
            line = min(finding.line or definition.first_line, definition.last_line)
            concern = _concern_of(finding, target, line)
            yield replace(concern, fix=f"Repair: {repairs}.") if repairs else concern


def _concern_of(finding: Finding, target: Target, line: int) -> Concern:
    severity, confidence = _WEIGHTS[finding.grade]
    fault = finding.fault.replace("_", " ")
    return Concern(
        topic=Seat.CORRECTNESS,
        severity=severity,
        confidence=confidence,
        file=target.file_label,
        line=line,
        problem=(
            f"{target.name} has a {finding.grade} bug: {fault}."
            if finding.is_bug
            else f"The validator has a question about {target.name}: {fault}?"
        ),
        fix="Make the call give what is expected."
        if finding.is_bug
        else "Say in the docstring what this call should give.",
        proof=Proof.VALIDATOR,
        evidence=finding.basis,
        rule=finding.fault.replace("_", "-"),
        function=target.name,
        call=finding.call,
        expected=finding.expected,
        actual=finding.actual,
    )

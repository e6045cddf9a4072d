"""Measures which of the subject's branches some calls reach."""

from collections.abc import Sequence

from adversarial_validator.engine.arguments.scenario import Scenario
from adversarial_validator.engine.run.outcomes import lines_run
from adversarial_validator.engine.run.runner import Runner
from adversarial_validator.engine.run.subject import Subject
from adversarial_validator.records import Coverage
from adversarial_validator.sandbox import Outcome
from adversarial_validator.source.outline import body_lines


def coverage_of(subject: Subject, outcomes: Sequence[Outcome], runner: Runner) -> Coverage:
    arcs = frozenset().union(*(outcome.arcs for outcome in outcomes))
    branches = runner.branches(subject.program)
    if not branches:
        return Coverage(100.0 if lines_run(outcomes) & body_lines(subject.code.function) else 0.0)
    missed = tuple(branch for branch in branches if (branch.line, branch.to_line) not in arcs)
    reached = tuple(branch for branch in branches if (branch.line, branch.to_line) in arcs)
    return Coverage(100 * len(reached) / len(branches), len(branches), missed, reached)


def total_coverage(subject: Subject, scenarios: Sequence[Scenario], runner: Runner) -> Coverage:
    """Return the coverage of the scenarios and the stated examples together."""
    stated = runner.run_checks(subject, [*subject.examples, *subject.model_checks])
    made = runner.observe(subject, [*scenarios, *subject.domain.inner_calls])
    return coverage_of(subject, [*made.values(), *stated], runner)

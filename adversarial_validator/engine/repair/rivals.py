"""Chooses among the repairs that pass their trial. One is offered only if evidence favours it.

"It no longer crashes" and "it fits one example" do not say what the right results are.
"""

import ast
from collections.abc import Sequence
from dataclasses import dataclass

from adversarial_validator.engine.arguments.scenario import Scenario
from adversarial_validator.engine.compare.survivors import separating_call, unnoticed_difference
from adversarial_validator.engine.edits import copying_edits, mutants_of
from adversarial_validator.engine.edits.scope import Rank
from adversarial_validator.engine.edits.screening import edits_meeting, edits_to_try
from adversarial_validator.engine.oracles.references.disputes import Evidence
from adversarial_validator.engine.repair.trial import RepairTrial, values_in
from adversarial_validator.engine.run.outcomes import lines_run
from adversarial_validator.records import RepairMethod
from adversarial_validator.source.outline import Outline, last_line, statement_starts
from adversarial_validator.source.patches import differing

MAX_CANDIDATES = 16
ENOUGH_WITH_A_REFERENCE = 3
MIN_VALUES = 2


@dataclass(frozen=True)
class Candidate:
    """A repair that has passed its trial."""

    code: Outline
    method: RepairMethod
    rank: Rank = Rank.RARE
    donor: Outline | None = None
    """The reference that it was made from, which cannot also vouch for it."""


@dataclass(frozen=True)
class RepairChoice:
    candidate: Candidate | None = None
    open_call: str | None = None
    """If none was chosen, a call whose right result would tell the repairs apart."""


def small_edit_candidates(trial: RepairTrial) -> list[Candidate]:
    """Return the repairs that take only one small edit."""
    subject, code = trial.subject, trial.subject.code
    donors = subject.references.written
    edits = copying_edits(code) if trial.is_about_state else edits_to_try(subject, donors)
    if suspects := _suspect_lines(trial):
        edits = [edit for edit in edits if edit.line in suspects]
    enough = ENOUGH_WITH_A_REFERENCE if subject.trusted else MAX_CANDIDATES
    admitted: list[Candidate] = []
    for edit in edits_meeting(subject, edits, trial.demands, trial.runner)[: 3 * MAX_CANDIDATES]:
        edited = Outline(edit.applied_to(code), code.name)
        if len(admitted) < enough and trial.admits(edited) and not trial.cuts_lines_off(edited):
            admitted.append(Candidate(edited, RepairMethod.SMALL_EDIT, edit.rank))
    return admitted


def _suspect_lines(trial: RepairTrial) -> set[int]:
    """Return the lines of the statements that failing calls ran, or none if that is not known."""
    runs = [lines_run([outcome]) for outcome in trial.failing_outcomes()]
    ran, code = set[int]().union(*runs) if all(runs) else set(), trial.subject.code
    # Coverage names a statement by its first line, and a missing step may follow a line not run.
    return ran | {
        line
        for function in (code.function, *code.helpers)
        for node in ast.walk(function)
        if isinstance(node, ast.stmt) and node.lineno in ran and node is not function
        for line in range(node.lineno, last_line(node) + 1)
    }


def choose(trial: RepairTrial, candidates: Sequence[Candidate]) -> RepairChoice:
    """Take the smallest repair that trusted values, references or the lack of rivals vouch for."""
    crashes = {each: trial.crashes(each.code) for each in candidates}
    fewest = min((ordinary for ordinary, _ in crashes.values()), default=0)
    rivals = [each for each in candidates if crashes[each][0] == fewest]
    methods = list(RepairMethod)
    rivals.sort(key=lambda c: (methods.index(c.method), crashes[c], c.rank, _size(c.code)))
    if not rivals:
        return RepairChoice()
    if vouched := next((each for each in rivals if not trial.unvouched_change(each.code)), None):
        return RepairChoice(vouched)
    votes = {each: _agreeing_references(trial, each) for each in rivals}
    leaders = [each for each in rivals if votes[each] == max(votes.values())]
    best, *others = leaders
    repaired, changed = trial.subject.with_code(best.code), trial.changed_by(best.code)
    for other in others:
        # A less usual edit is no reason to doubt the calls that the best one leaves alone.
        calls = changed if other.rank > best.rank else trial.scenarios
        if call := separating_call(repaired, other.code, calls, trial.runner):
            return RepairChoice(open_call=call)
    call = None if votes[best] else _unpinned_call(trial, best, changed)
    return RepairChoice(open_call=call) if call else RepairChoice(best)


def _size(code: Outline) -> int:
    return sum(1 for function in (code.function, *code.helpers) for _ in ast.walk(function))


def _agreeing_references(trial: RepairTrial, candidate: Candidate) -> int:
    """Count the model's references, other than its own donor, that behave like it."""
    repaired = trial.subject.with_code(candidate.code)
    if not (others := set(repaired.references.written) - {candidate.donor}):
        return 0
    evidence = Evidence(repaired, trial.ordinary, trial.runner)
    shown = {bug.scenario for bug in trial.bugs if bug.scenario}
    ballots = (evidence.ballots[each] for each in evidence.supporters if each in others)
    return sum(not ballot.failures and shown <= ballot.agreed for ballot in ballots)


def _unpinned_call(
    trial: RepairTrial, candidate: Candidate, changed: Sequence[Scenario]
) -> str | None:
    """Return a call whose result the trusted values leave open in the repaired lines, if any."""
    code = candidate.code
    lines = _changed_lines(trial.subject.code, code)
    # Among the hundreds of rare edits, some fit any one value by chance.
    values_fixed = sum(values_in(check) for check, _ in trial.broken)
    enough = MIN_VALUES if candidate.rank is Rank.RARE else 1
    if values_fixed < enough or trial.values_that_run(code, lines) < MIN_VALUES:
        return trial.unvouched_change(code)
    mutants = [mutant for mutant in mutants_of(code) if mutant.line in lines]
    repaired = trial.subject.with_code(code)
    return unnoticed_difference(repaired, mutants, trial.required, changed, trial.runner)


def _changed_lines(before: Outline, after: Outline) -> set[int]:
    """Return the statements' lines in `after` that are new, or that follow a deleted line."""
    runs = differing(before.source.split("\n"), after.source.split("\n"), autojunk=False)
    changed = {
        line for _, _, start, stop in runs for line in range(start + 1, max(stop, start + 1) + 1)
    }
    starts = statement_starts(after.function)
    return changed | {starts[line] for line in changed if line in starts}

"""Choosing among repairs that all pass their trial, by running them."""

import ast
import math
import operator
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from adversarial_validator.arguments.shapes import is_number
from adversarial_validator.edits import Edit, copying_edits
from adversarial_validator.edits.readability import newly_dead_statements, readability
from adversarial_validator.edits.screening import edits_meeting, edits_to_try
from adversarial_validator.oracles.references.vote import vote_on
from adversarial_validator.records import RepairMethod
from adversarial_validator.repair.properties import Undisputed
from adversarial_validator.repair.trial import Trial
from adversarial_validator.run.outcomes import Outcomes, has_answer, has_failed, lines_run
from adversarial_validator.sandbox import Status, agree
from adversarial_validator.sandbox.values import parse
from adversarial_validator.source.outline import Outline, last_line, parameters_of

MAX_CANDIDATES = 24
ENOUGH_WHEN_SPECIFIED = 3
UNSEEN_REPAIR = 0.03
"""The weight of the possibility that the right repair is none of ours."""
REFERENCE_VOTE = 30.0


@dataclass(frozen=True)
class Candidate:
    code: Outline
    method: RepairMethod
    weight: float


@dataclass(frozen=True)
class Choice:
    candidate: Candidate
    share: float
    """Of all the weight, the part held by the repairs that behave like this one."""


def small_edit_candidates(trial: Trial) -> list[Candidate]:
    subject, runner = trial.subject, trial.runner
    suspicion = _suspicion(trial)
    edits = (
        copying_edits(subject.code)
        if trial.is_about_state
        else edits_to_try(subject, subject.references.written)
    )
    edits = [edit for edit in edits if not suspicion or edit.line in suspicion]
    edits = Undisputed(trial).narrowed(edits_meeting(subject, edits, trial.demands, runner))
    edits = [e for e in _without_favouring_numbers(trial, edits) if not _is_fitted(trial, e)]
    # Where one place is enough, no evidence speaks for changing the others.
    sufficient = {(edit.start, edit.text) for edit in edits}
    edits = [e for e in edits if not any((part.start, part.text) in sufficient for part in e.parts)]
    edits.sort(key=lambda edit: -edit.weight * suspicion.get(edit.line, 1.0))
    candidates: list[Candidate] = []
    for edit in edits[: 4 * MAX_CANDIDATES]:
        code = Outline(edit.applied_to(subject.code), subject.code.name)
        weight = edit.weight * suspicion.get(edit.line, 1.0) * readability(subject, code)
        candidates.append(Candidate(code, RepairMethod.SMALL_EDIT, weight))
    candidates.sort(key=lambda candidate: -candidate.weight)
    admitted: list[Candidate] = []
    enough = ENOUGH_WHEN_SPECIFIED if trial.is_fully_specified else MAX_CANDIDATES
    for candidate in candidates[: 2 * MAX_CANDIDATES]:
        if len(admitted) < enough and trial.admits(candidate.code):
            admitted.append(candidate)
    return admitted


def _without_favouring_numbers(trial: Trial, edits: list[Edit]) -> list[Edit]:
    """Some number fits any one example, so an argument that fits in its place is as likely."""
    names = [parameter.arg for parameter in parameters_of(trial.subject.code.function)]
    rivals = [f"len({name})" for name in names] + names * (len(trial.broken) == 1)
    fitted: dict[tuple[int, int], float] = {}
    for edit in edits:
        # An author's 0 or 1 seldom comes from the data.
        if re.fullmatch(r"-?[\d.]+", edit.text) and abs(float(edit.text)) not in (0, 1):
            fitted[edit.start, edit.stop] = fitted.get((edit.start, edit.stop), 0) + edit.weight
    return [
        replace(edit, weight=max(edit.weight, fitted.get((edit.start, edit.stop), 0)))
        if edit.text in rivals
        else edit
        for edit in edits
    ]


def _is_fitted(trial: Trial, edit: Edit) -> bool:
    """It brings in a number that nobody wrote, on the strength of a single call."""
    if len(trial.broken) != 1:
        return False
    old, new = parse(trial.subject.code.source[edit.start : edit.stop]), parse(edit.text)
    if not (is_number(old) and is_number(new)) or new in (0, 1, *trial.subject.words.numbers):
        return False
    return abs(abs(new) - abs(old)) > 1 and not trial.is_fully_specified


def _suspicion(trial: Trial) -> dict[int, float]:
    """From 0.5 to 1 for each line near those that failing calls ran: higher if few others did."""
    failing = [lines_run([outcome]) for outcome in trial.failing_outcomes()[:50]]
    passing = [lines_run([outcome]) for outcome in trial.passing_outcomes()[:200]]
    if not failing or not all(failing):
        return {}
    failed, passed = (
        Counter(line for lines in runs for line in lines) for runs in (failing, passing)
    )
    scores = {
        line: 0.5 + count / math.sqrt(len(failing) * (count + passed[line])) / 2
        for line, count in failed.items()
    }
    # Coverage names a statement by its first line, and a missing step may follow a line not run.
    for function in (trial.subject.code.function, *trial.subject.code.helpers):
        for node in ast.walk(function):
            if isinstance(node, ast.stmt) and node.lineno in failed and node is not function:
                for line in range(node.lineno, last_line(node) + 1):
                    scores.setdefault(line, 0.5)
    return scores


def choose(trial: Trial, candidates: Sequence[Candidate]) -> Choice | None:
    """The best repair of the heaviest group that behaves alike."""
    undisputed = Undisputed(trial)
    factors = zip(candidates, undisputed.factors([c.code for c in candidates]), strict=True)
    candidates = [replace(c, weight=c.weight * factor) for c, factor in factors if factor]
    if not candidates:
        return None
    vote = vote_on(trial.subject, trial.sample, trial.runner)
    votes = {reference: vote.answers(reference) for reference in vote.references}
    behaviours = [trial.behaviour(candidate.code) for candidate in candidates]
    failures = [
        sum(map(has_failed, outcomes.values())) / max(len(outcomes), 1) for outcomes in behaviours
    ]
    if trial.is_fully_specified:  # Only the edges can still tell them apart.
        crashes = (trial.crashes_on_edges(candidate.code) for candidate in candidates)
        failures = list(map(operator.add, failures, crashes))
    groups: list[tuple[Outcomes, list[tuple[float, Candidate]]]] = []
    for candidate, outcomes, failure_rate in zip(candidates, behaviours, failures, strict=True):
        weight = candidate.weight * _runs_well(trial, candidate.code, outcomes)
        weight *= 0.2 if failure_rate > min(failures) else 1.0
        own = [answers for reference, answers in votes.items() if reference is not candidate.code]
        weight *= REFERENCE_VOTE ** sum(_behave_alike(outcomes, answers) for answers in own)
        group = next((members for known, members in groups if _behave_alike(outcomes, known)), None)
        if group is None:
            groups.append((outcomes, group := []))
        group.append((weight, candidate))
    totals = [sum(weight for weight, _ in members) for _, members in groups]
    best = groups[totals.index(max(totals))][1]
    order = list(RepairMethod)
    _, winner = min(best, key=lambda pair: (order.index(pair[1].method), -pair[0]))
    if trial.is_fully_specified:
        return Choice(winner, 1.0)
    unseen = UNSEEN_REPAIR * _room_for_luck(trial, by_property=undisputed.applies)
    return Choice(winner, max(totals) / (sum(totals) + unseen))


def _behave_alike(left: Outcomes, right: Outcomes) -> bool:
    shared = [i for i in left if i in right and has_answer(left[i]) and has_answer(right[i])]
    is_comparable = len(shared) >= 0.5 * min(len(left), len(right))
    return bool(shared) and is_comparable and all(agree(left[i], right[i]) for i in shared)


def _runs_well(trial: Trial, code: Outline, outcomes: Outcomes) -> float:
    """Authors do not write code that never runs, or results of a type that no example has."""
    subject, runner = trial.subject, trial.runner
    stated = runner.run_checks(subject.with_code(code), subject.stated_checks(trial.sample))
    before = [
        *trial.behaviour(subject.code).values(),
        *runner.run_checks(subject, subject.examples),
    ]
    inputs = [*trial.sample, *trial.edges * trial.is_fully_specified]
    newly_dead = newly_dead_statements(subject, code, inputs, runner)
    factor = 0.1 if newly_dead > 0 else 1.5 if newly_dead < 0 else 1.0
    values = {outcome.value for outcome in outcomes.values() if outcome.status is Status.RETURNED}
    if len(values) == 1 < len({outcome.value for outcome in before}) and len(outcomes) > 20:
        factor *= 0.02
    # "None if empty" implies that other inputs give something else.
    if any(rule.expected == "None" for rule in subject.statement.edge_rules):
        claimed = {check.call for check in trial.checks}
        is_leaky = any(o.value == "None" and i.call not in claimed for i, o in outcomes.items())
        factor *= 0.1 if is_leaky else 1.5
    usual = {type(parse(outcome.value)) for outcome in (*stated, *before) if outcome.value}
    return factor * (1.0 if {type(parse(value)) for value in values} <= usual else 0.2)


def _room_for_luck(trial: Trial, *, by_property: bool) -> float:
    """How easily a wrong edit meets the checks: easily if they are few, or only True and False."""
    bits = sum(
        1 if expected in ("True", "False", "None") else 2 + min(len(expected), 6)
        for check in trial.subject.examples
        for expected in [check.doctest_output or check.expected]
    )
    bits += 30 + len(trial.broken) if by_property else min(trial.preserved, 30)
    bits += 6 * len(trial.subject.statement.edge_rules)
    return 40 / math.pow(1 + bits, 1.3)

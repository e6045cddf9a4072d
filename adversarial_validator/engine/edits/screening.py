"""Runs edits of the code against a list of demands, as repairs or as mutants."""

from collections.abc import Sequence
from itertools import accumulate

from adversarial_validator.engine.arguments.vocabulary import code_vocabulary
from adversarial_validator.engine.edits import Edit, small_edits
from adversarial_validator.engine.edits.scope import EditScope
from adversarial_validator.engine.edits.statements import guard_edits
from adversarial_validator.engine.run.checks import Demand
from adversarial_validator.engine.run.outcomes import has_answer
from adversarial_validator.engine.run.runner import Runner
from adversarial_validator.engine.run.subject import Subject
from adversarial_validator.sandbox import Outcome
from adversarial_validator.source.outline import Outline, statement_starts

TIME_SHARE = 0.35
TIME_SHARE_OF_MUTANTS = 0.05
QUICK_CALL_SECONDS = 0.002
MAX_DEMAND_CHARS = 30_000
"""A mutant that survives is run on every call, and a call costs as much as it is long."""


def edits_to_try(subject: Subject, donors: Sequence[Outline] = ()) -> list[Edit]:
    code, references = subject.code, subject.references.written
    words = sum(map(code_vocabulary, references), subject.stated_words + code_vocabulary(code))
    guards = guard_edits(EditScope(code, code.function, words), subject.statement.edge_rules)
    return [*guards, *small_edits(code, words, donors)]


def edits_meeting(
    subject: Subject, edits: Sequence[Edit], demands: Sequence[Demand], runner: Runner
) -> list[Edit]:
    """Return the edits that meet every demand. For speed, list first those that the code breaks."""
    overlays = [edit.overlay(subject.code) for edit in edits]
    verdicts = runner.screen(subject.program, overlays, demands, TIME_SHARE)
    return [edit for edit, broken in zip(edits, verdicts, strict=True) if broken is None]


def killing_calls(
    subject: Subject, mutants: Sequence[Edit], demands: Sequence[Demand], runner: Runner
) -> list[str | None]:
    """Return, for each mutant, the first call that kills it, or None."""
    lengths = accumulate(len(call) for call, _ in demands)
    demands = demands[: max(1, sum(length <= MAX_DEMAND_CHARS for length in lengths))]
    found = killers_of(subject, mutants, demands, runner, TIME_SHARE_OF_MUTANTS)
    return [None if index is None else demands[index][0] for index in found]


def killers_of(
    subject: Subject,
    mutants: Sequence[Edit],
    demands: Sequence[Demand],
    runner: Runner,
    time_share: float,
) -> list[int | None]:
    """Return, for each mutant, the index of the first demand that it breaks, or None."""
    if not demands:
        return [None] * len(mutants)
    overlays = [mutant.overlay(subject.code) for mutant in mutants]
    starts = statement_starts(subject.code.function)
    lines = [starts.get(mutant.line) for mutant in mutants]
    verdicts = runner.screen(subject.program, overlays, demands, time_share, lines)
    return [None if index == -1 else index for index in verdicts]


def is_quick_answer(outcome: Outcome) -> bool:
    """Tell whether a call is fit to run on mutants. A slow one would kill them by timing out."""
    return has_answer(outcome) and outcome.seconds < QUICK_CALL_SECONDS

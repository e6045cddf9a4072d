"""The figures of `bench write`: a single pass against the loop, with their spread over seeds."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean, stdev
from typing import Any

from adversarial_validator.commands.bench.report.formats import print_tables
from adversarial_validator.commands.bench.report.study import Table
from adversarial_validator.errors import InputError
from adversarial_validator.records.workflows import RunKind
from adversarial_validator.records.writing import Approval, Decision, WriteResult
from adversarial_validator.reports.run_log import read_document, read_log
from adversarial_validator.reports.text import counted


@dataclass(frozen=True)
class WritingRow:
    setup: str
    """Everything that runs must share before they may be pooled."""
    task: str
    tier: int
    seed: int
    single_passes: bool
    loop_passes: bool
    is_approved: bool
    was_objected_to: bool
    """Something was held against the first draft."""
    was_changed: bool
    critic_was_fooled: bool
    """The Critic said APPROVE of a draft that fails the hidden test."""
    stop_reason: str
    rounds: int
    single_tokens: int
    loop_tokens: int
    single_seconds: float
    loop_seconds: float


@dataclass(frozen=True)
class Figure:
    """A mean over runs. For a rate, each run counts 0 or 1."""

    total: float
    runs: int
    by_seed: dict[str, float]

    @property
    def mean(self) -> float | None:
        return self.total / self.runs if self.runs else None


# For each figure: its title, the runs that it is over, and what each of them counts.
_Reading = Callable[[WritingRow], float]
_RATES: dict[str, tuple[str, _Reading, _Reading]] = {
    "single_pass_rate": ("pass rate, single pass", lambda _: True, lambda r: r.single_passes),
    "loop_pass_rate": ("pass rate, loop", lambda _: True, lambda r: r.loop_passes),
    "catch_rate": ("catch rate", lambda r: not r.single_passes, lambda r: r.was_objected_to),
    "revision_success": (
        "revision success",
        lambda r: not r.single_passes and r.was_changed,
        lambda r: r.loop_passes,
    ),
    "spoiled": ("right drafts spoiled", lambda r: r.single_passes, lambda r: not r.loop_passes),
    "false_approvals": ("false approvals", lambda r: r.is_approved, lambda r: not r.loop_passes),
    "false_rejections": ("false rejections", lambda r: r.loop_passes, lambda r: not r.is_approved),
    "critic_fooled": ("Critic alone fooled", lambda _: True, lambda r: r.critic_was_fooled),
}
_COSTS: dict[str, tuple[str, _Reading]] = {
    "rounds": ("rounds, loop", lambda r: r.rounds),
    "single_tokens": ("tokens, single pass", lambda r: r.single_tokens),
    "loop_tokens": ("tokens, loop", lambda r: r.loop_tokens),
    "single_seconds": ("seconds, single pass", lambda r: r.single_seconds),
    "loop_seconds": ("seconds, loop", lambda r: r.loop_seconds),
}
_NOTE = (
    "The single pass is the loop's first draft. Catch rate is of the wrong first drafts, and "
    "revision success of those that were then changed. False approvals are of the approved "
    "results, and false rejections of the right ones. Costs are means for a task; a cached reply "
    "counts at the time that it first took."
)


def read_writing_rows(paths: Iterable[Path]) -> list[WritingRow]:
    """Other logs, and damaged ones, are passed over."""
    rows: dict[str, WritingRow] = {}
    for path in paths:
        with suppress(InputError, LookupError, TypeError, ValueError):
            log = read_document(path)
            if log["kind"] == RunKind.WRITE and isinstance(
                result := read_log(path).result, WriteResult
            ):
                rows.setdefault(log["experiment"]["identity"], _row(log, result))
    return sorted(rows.values(), key=lambda row: (row.setup, row.tier, row.task, row.seed))


def figures_of(rows: Sequence[WritingRow]) -> dict[str, Figure]:
    rates = {
        name: _figure([row for row in rows if applies(row)], reading)
        for name, (_, applies, reading) in _RATES.items()
    }
    return rates | {name: _figure(rows, reading) for name, (_, reading) in _COSTS.items()}


def print_writing_tables(rows: Sequence[WritingRow]) -> None:
    for title, tables in writing_tables(rows):
        print_tables(title, tables)


def writing_tables(rows: Sequence[WritingRow]) -> Iterator[tuple[str, list[Table]]]:
    """A title and its tables, for each setup."""
    for setup in dict.fromkeys(row.setup for row in rows):
        own = [row for row in rows if row.setup == setup]
        tasks, seeds = len({row.task for row in own}), len({row.seed for row in own})
        title = f"{counted(tasks, 'task')}, {counted(seeds, 'seed')}, {setup}"
        header = ("task", "tier", "seed", "single pass", "loop", "verdict", "stopped", "rounds")
        yield (
            title,
            [
                Table("By task", header, [*map(_task_line, own)]),
                Table(
                    "Single pass and loop",
                    ("figure", "all runs", "over seeds"),
                    [*_lines(own)],
                    _NOTE,
                ),
            ],
        )


def _row(log: dict[str, Any], result: WriteResult) -> WritingRow:
    experiment, drafts = log["experiment"], result.drafts
    models = dict.fromkeys(f"{m.name} ({m.digest[:12]})" for m in result.models.values())
    choices = [log["settings"][name] for name in ("preset", "guided", "threshold", "time_budget")]
    first = drafts[0] if drafts else None
    return WritingRow(
        f"{' + '.join(models)}, at most {counted(experiment['rounds'], 'round')}, "
        f"code {experiment['code_hash']}, settings {'/'.join(map(str, choices))}",
        str(experiment["case"]),
        int(experiment["tier"]),
        int(log["seed"]),
        bool(experiment["single_pass_passes"]),
        bool(experiment["passes_hidden_test"]),
        result.verdict is Approval.APPROVED,
        first is not None and bool(first.is_disputed or first.mended),
        first is not None and any(draft.source != first.written for draft in drafts),
        any(
            draft.critique and draft.critique.decision is Decision.APPROVE and not passes
            for draft, passes in zip(drafts, experiment["passes_after_round"], strict=True)
        ),
        result.stop_reason,
        len(drafts),
        first.tokens if first else result.tokens_generated,
        result.tokens_generated,
        first.seconds if first else float(experiment["seconds"]),
        float(experiment["seconds"]),
    )


def _figure(rows: Sequence[WritingRow], reading: _Reading) -> Figure:
    seeds = sorted({row.seed for row in rows})
    by_seed = {str(seed): fmean(reading(row) for row in rows if row.seed == seed) for seed in seeds}
    return Figure(sum(map(reading, rows)), len(rows), by_seed)


def _lines(rows: Sequence[WritingRow]) -> Iterator[tuple[str, ...]]:
    for name, figure in figures_of(rows).items():
        is_rate = name in _RATES
        shown = ("{:.0%}" if is_rate else "{:,.1f}").format
        whole = "no case" if figure.mean is None else shown(figure.mean)
        if is_rate and figure.runs:
            whole = f"{figure.total:g} of {figure.runs} ({whole})"
        values, spread = list(figure.by_seed.values()), "-"
        if len(values) > 1:
            spread = f"{shown(min(values))} to {shown(max(values))}, sd {shown(stdev(values))}"
        yield (_RATES[name] if is_rate else _COSTS[name])[0], whole, spread


def _task_line(row: WritingRow) -> tuple[str, ...]:
    passes = ("passes" if each else "fails" for each in (row.single_passes, row.loop_passes))
    verdict = Approval.APPROVED if row.is_approved else Approval.UNAPPROVED
    return (
        row.task,
        str(row.tier),
        str(row.seed),
        *passes,
        verdict,
        row.stop_reason,
        str(row.rounds),
    )

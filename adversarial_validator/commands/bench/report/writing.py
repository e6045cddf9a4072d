"""The figures of `bench write`: a single pass against the loop, with their spread over seeds."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean, stdev
from typing import Any

from adversarial_validator.commands.bench.report.formats import print_tables
from adversarial_validator.commands.bench.report.rows import (
    amount_at,
    passes_after_round,
    read_sweep_logs,
    value_at,
)
from adversarial_validator.commands.bench.report.study import ReportTable
from adversarial_validator.records.workflows import RunKind
from adversarial_validator.records.writing import Approval, Decision, WriteResult
from adversarial_validator.reports.run_log import read_log
from adversarial_validator.reports.text import counted
from adversarial_validator.sampling import grouped
from adversarial_validator.source.modules import digest_of


@dataclass(frozen=True)
class WritingRow:
    """What the reports need to know about one run of `bench write`."""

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
    tokens_read: int

    @property
    def arm_id(self) -> str:
        return digest_of(self.setup)[:12]

    @property
    def rates(self) -> tuple[str, ...]:
        """Return the names of the rates that are out of runs like this one."""
        return tuple(name for name, (_, applies, _) in _RATES.items() if applies(self))

    @property
    def outcome(self) -> str:
        """Say how the verdict fared against the hidden test."""
        if self.is_approved:
            return "approved_right" if self.loop_passes else "approved_wrong"
        return "rejected_right" if self.loop_passes else "rejected_wrong"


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
    "single_tokens": ("tokens written, single pass", lambda r: r.single_tokens),
    "loop_tokens": ("tokens written, loop", lambda r: r.loop_tokens),
    "loop_tokens_read": ("tokens read, loop", lambda r: r.tokens_read),
    "single_seconds": ("seconds, single pass", lambda r: r.single_seconds),
    "loop_seconds": ("seconds, loop", lambda r: r.loop_seconds),
}
_NOTE = (
    "The single pass is the loop's first draft. Catch rate is of the wrong first drafts, and "
    "revision success of those that were then changed. False approvals are of the approved "
    "results, and false rejections of the right ones. Costs are means for a task; a cached reply "
    "counts at the time that it first took."
)


def read_writing_rows(paths: Iterable[Path]) -> tuple[list[WritingRow], list[Path]]:
    """Return the rows of the `bench write` logs among `paths`, and the files that are damaged."""
    rows, damaged = read_sweep_logs(paths, RunKind.WRITE, writing_row_of)
    return sorted(rows, key=lambda row: (row.setup, row.tier, row.task, row.seed)), damaged


def figures_of(rows: Sequence[WritingRow]) -> dict[str, Figure]:
    rates = {
        name: _figure([row for row in rows if applies(row)], reading)
        for name, (_, applies, reading) in _RATES.items()
    }
    return rates | {name: _figure(rows, reading) for name, (_, reading) in _COSTS.items()}


def print_writing_tables(rows: Sequence[WritingRow]) -> None:
    for title, tables in writing_tables(rows):
        print_tables(title, tables)


def writing_tables(rows: Sequence[WritingRow]) -> Iterator[tuple[str, list[ReportTable]]]:
    """Yield each setup's title, with its table of tasks and its table of figures."""
    for setup, own in grouped(rows, lambda row: row.setup).items():
        tasks, seeds = len({row.task for row in own}), len({row.seed for row in own})
        title = f"{counted(tasks, 'task')}, {counted(seeds, 'seed')}, {setup}"
        yield title, [_task_table(own), _figure_table(own)]


def writing_row_of(path: Path, log: dict[str, Any]) -> WritingRow:
    """Read one run. A value of the wrong type or range raises, as it would skew the figures."""
    result = read_log(path).result
    if not isinstance(result, WriteResult):
        raise ValueError("it has no result")
    experiment, drafts = log["experiment"], result.drafts
    value_at(experiment, "identity", str)
    models = dict.fromkeys(f"{m.name} ({m.digest[:12]})" for m in result.models.values())
    choices = [log["settings"][name] for name in ("preset", "guided", "threshold", "time_budget")]
    rounds = counted(value_at(experiment, "rounds", int), "round")
    first = drafts[0] if drafts else None
    seconds = amount_at(experiment, "seconds")
    return WritingRow(
        setup=f"{' + '.join(models)}, at most {rounds}, "
        f"code {experiment['code_hash']}, settings {'/'.join(map(str, choices))}",
        task=value_at(experiment, "case", str),
        tier=value_at(experiment, "tier", int),
        seed=value_at(log, "seed", int),
        single_passes=value_at(experiment, "single_pass_passes", bool),
        loop_passes=value_at(experiment, "passes_hidden_test", bool),
        is_approved=result.verdict is Approval.APPROVED,
        was_objected_to=first is not None and bool(first.is_disputed or first.mended),
        was_changed=first is not None and any(draft.source != first.written for draft in drafts),
        critic_was_fooled=any(
            draft.critique and draft.critique.decision is Decision.APPROVE and not passes
            for draft, passes in zip(drafts, passes_after_round(experiment), strict=True)
        ),
        stop_reason=result.stop_reason,
        rounds=len(drafts),
        single_tokens=first.tokens if first else result.tokens_generated,
        loop_tokens=int(amount_at(log, "tokens_generated")),
        single_seconds=first.seconds if first else seconds,
        loop_seconds=seconds,
        tokens_read=result.tokens_read,
    )


def _figure(rows: Sequence[WritingRow], reading: _Reading) -> Figure:
    seeds = sorted({row.seed for row in rows})
    by_seed = {str(seed): fmean(reading(row) for row in rows if row.seed == seed) for seed in seeds}
    return Figure(sum(map(reading, rows)), len(rows), by_seed)


def _figure_table(rows: Sequence[WritingRow]) -> ReportTable:
    lines, links = [], []
    for name, figure in figures_of(rows).items():
        if name == "loop_tokens_read" and not figure.total:
            continue  # Older logs did not count them.
        is_rate = name in _RATES
        title = _RATES[name][0] if is_rate else _COSTS[name][0]
        shown = ("{:.0%}" if is_rate else "{:,.1f}").format
        whole, spread, link = "no case", "-", {}
        if figure.mean is not None:
            whole = shown(figure.mean)
        if is_rate and figure.runs:
            whole = f"{figure.total:g} of {figure.runs} ({whole})"
            about = f"The runs behind the figure for {title}"
            link["all runs"] = {"arm": rows[0].arm_id, "group": name, "title": about}
        if len(values := list(figure.by_seed.values())) > 1:
            spread = f"{shown(min(values))} to {shown(max(values))}, sd {shown(stdev(values))}"
        lines.append((title, whole, spread))
        links.append(link)
    header = ("figure", "all runs", "over seeds")
    return ReportTable("Single pass and loop", header, lines, _NOTE, links)


def _task_table(rows: Sequence[WritingRow]) -> ReportTable:
    header = ("task", "tier", "seed", "single pass", "loop", "verdict", "stopped", "rounds")
    lines = [
        (
            row.task,
            str(row.tier),
            str(row.seed),
            "passes" if row.single_passes else "fails",
            "passes" if row.loop_passes else "fails",
            Approval.APPROVED if row.is_approved else Approval.UNAPPROVED,
            row.stop_reason,
            str(row.rounds),
        )
        for row in rows
    ]
    links = [{"task": {"arm": row.arm_id, "case": row.task, "title": row.task}} for row in rows]
    return ReportTable("By task", header, lines, links=links)

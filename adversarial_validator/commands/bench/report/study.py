"""The figures of a set of runs, as tables that every format shows alike."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean, median

from adversarial_validator.commands.bench.plan import Side
from adversarial_validator.commands.bench.report.inference import clustered_rate, paired_difference
from adversarial_validator.commands.bench.report.rows import Row, Setup
from adversarial_validator.reports.grouping import grouped
from adversarial_validator.reports.text import percent

NONE = "-"
_CACHED_NOTE = "* Some replies came from the cache, so a fresh run takes longer."


@dataclass(frozen=True)
class Table:
    title: str
    header: Sequence[str]
    lines: Sequence[Sequence[str]]
    note: str = ""
    runs: Sequence[Mapping[str, str]] = ()
    """For each line, what the runs that it counts have in common."""


@dataclass(frozen=True)
class Arm:
    label: str
    setup: Setup
    guided: bool
    rows: list[Row]

    @property
    def id(self) -> str:
        return self.setup.arm_id(self.guided)

    @property
    def buggy(self) -> list[Row]:
        return [row for row in self.rows if row.side is Side.BUGGY]

    @property
    def coverage_by_round(self) -> list[float]:
        """Means. A run that has ended keeps its last value."""
        curves = [row.coverage_by_round for row in self.rows if row.coverage_by_round]
        rounds = range(max(map(len, curves), default=0))
        return [fmean(curve[min(n, len(curve) - 1)] for curve in curves) for n in rounds]

    @property
    def tokens_and_fixes(self) -> tuple[float, float] | None:
        """On the buggy sides: the median of the tokens, and the percentage that were fixed."""
        if not (rows := self.buggy):
            return None
        return median(row.tokens for row in rows), 100 * fmean(row.is_fixed for row in rows)


class Study:
    def __init__(self, rows: Sequence[Row]) -> None:
        self.rows = rows
        self.setups = _labelled(sorted({row.setup for row in rows}))
        by_arm = grouped(rows, lambda row: (row.setup, not row.guided))
        self.arms = [
            Arm(self._arm_label(setup, not unguided), setup, not unguided, by_arm[setup, unguided])
            for setup, unguided in sorted(by_arm)
        ]

    @property
    def description(self) -> str:
        suites = ", ".join(sorted({setup.suite for setup in self.setups}))
        models = ", ".join(sorted({setup.model for setup in self.setups}))
        return f"{len(self.rows):,} runs. Suite: {suites}. Model: {models}."

    @property
    def answers(self) -> list[str]:
        """To the sweep's question, for each setup that ran in both conditions."""
        answers = []
        for setup, label in self.setups.items():
            sides = [arm.buggy for arm in self.arms if arm.setup == setup and arm.buggy]
            if len(sides) == 2:
                guided, unguided = (
                    f"{sum(row.is_flagged for row in rows)} of {len(rows)}" for rows in sides
                )
                answers.append(
                    f"{label}: {guided} runs found the bug with guidance, and {unguided} without."
                )
        return answers

    @cached_property
    def headline_tables(self) -> list[Table]:
        return [t for t in (self._overall(), self._guidance(), self._equivalent()) if t.lines]

    @cached_property
    def function_tables(self) -> list[Table]:
        return [table for table in map(self._by_function, self.arms) if table.lines]

    def _arm_label(self, setup: Setup, guided: bool) -> str:
        return self.setups[setup] + (
            "" if setup.is_baseline else ", guided" if guided else ", unguided"
        )

    def _overall(self) -> Table:
        paired = [(arm, [row for row in arm.rows if row.has_buggy_side]) for arm in self.arms]
        lines = [[arm.label, *_figures(rows, with_intervals=True)] for arm, rows in paired if rows]
        runs = [{"arm": arm.id, "sides": "both"} for arm, rows in paired if rows]
        note = (
            "Intervals are 95%, with the function as the unit. "
            "Coverage and rounds are means; tokens and seconds are medians."
        )
        return Table(
            "Overall", ["arm", *_FIGURES], lines, f"{note} {self._cached_note}".strip(), runs
        )

    def _by_function(self, arm: Arm) -> Table:
        by_case = grouped((row for row in arm.rows if row.has_buggy_side), lambda row: row.case)
        lines = [[case, *_figures(rows, with_intervals=False)] for case, rows in by_case.items()]
        runs = [{"arm": arm.id, "case": case} for case in by_case]
        return Table(f"By function: {arm.label}", ["function", *_FIGURES], lines, runs=runs)

    def _equivalent(self) -> Table:
        groups = [
            (arm, case, rows)
            for arm in self.arms
            for case, rows in grouped(arm.rows, lambda row: row.case).items()
            if not rows[0].has_buggy_side
        ]
        lines = [
            [
                case,
                arm.label,
                _count(rows, lambda row: row.is_flagged),
                _count(rows, lambda row: row.is_wrongly_repaired),
            ]
            for arm, case, rows in groups
        ]
        return Table(
            "Cases with no buggy side",
            ["function", "arm", "false alarms", "broken"],
            lines,
            "These are left out of every other figure.",
            [{"arm": arm.id, "case": case} for arm, case, _ in groups],
        )

    def _guidance(self) -> Table:
        lines = [
            [label, *line]
            for setup, label in self.setups.items()
            for line in _guidance_lines([arm for arm in self.arms if arm.setup == setup])
        ]
        header = ["setup", "measure", "guided", "unguided", "difference (95%)", "p", "functions"]
        note = (
            "Buggy sides, paired by function and seed. p is from a sign-flip test over functions. "
            "At equal attacks, both runs of a pair are scored after the rounds of the shorter one. "
            "Inputs are counted where both found the bug."
        )
        return Table("What guidance did", header, lines, note)

    @property
    def _cached_note(self) -> str:
        return _CACHED_NOTE if any(row.is_cached for row in self.rows) else ""


def _labelled(setups: list[Setup]) -> dict[Setup, str]:
    """A label names only what differs between the setups."""
    labels = {setup: [setup.method] for setup in setups}
    aspects: list[Callable[[Setup], str]] = [
        lambda setup: f"{setup.suite} suite",
        lambda setup: setup.model,
        lambda setup: "twin as reference" * setup.twin_as_reference,
    ]
    for describe in aspects:
        if len({*map(describe, setups)}) > 1:
            for setup in setups:
                labels[setup].append(describe(setup))
    taken = list(labels.values())
    return {
        setup: ", ".join(filter(None, [*parts, setup.variant * (taken.count(parts) > 1)]))
        for setup, parts in labels.items()
    }


_FIGURES = (
    "found",
    "fixed",
    "wrong",
    "false alarms",
    "broken",
    "coverage",
    "rounds",
    "tokens",
    "seconds",
)


def _figures(rows: list[Row], *, with_intervals: bool) -> list[str]:
    buggy = [row for row in rows if row.side is Side.BUGGY]
    correct = [row for row in rows if row.side is Side.CORRECT]
    rate = _rate if with_intervals else _count
    is_loop = not rows[0].setup.is_baseline
    return [
        rate(buggy, lambda row: row.is_flagged),
        rate(buggy, lambda row: row.is_fixed),
        _count(buggy, lambda row: row.is_wrongly_repaired),
        rate(correct, lambda row: row.is_flagged),
        _count(correct, lambda row: row.is_wrongly_repaired),
        percent(fmean(row.coverage for row in rows)) if is_loop else NONE,
        f"{fmean(row.rounds for row in rows):.1f}" if is_loop else NONE,
        f"{median(row.tokens for row in rows):.0f}",
        f"{median(row.seconds for row in rows):.1f}" + "*" * any(row.is_cached for row in rows),
    ]


def _count(rows: list[Row], holds: Callable[[Row], bool]) -> str:
    return f"{sum(map(holds, rows))}/{len(rows)}" if rows else NONE


def _rate(rows: list[Row], holds: Callable[[Row], bool]) -> str:
    if not rows:
        return NONE
    rate = clustered_rate(
        [[*map(holds, group)] for group in grouped(rows, lambda r: r.case).values()]
    )
    return f"{rate.successes}/{rate.trials} ({rate.low * 100:.0f}-{rate.high:.0%})"


def _passes_at_equal_attacks(row: Row, other: Row) -> float:
    rounds = min(row.rounds, other.rounds)
    return 100.0 * (rounds > 0 and row.passes_after_round[rounds - 1])


_MEASURES: dict[str, Callable[[Row, Row], float | None]] = {
    "found, %": lambda row, _: 100.0 * row.is_flagged,
    "fixed, %": lambda row, _: 100.0 * row.is_fixed,
    "right at equal attacks, %": _passes_at_equal_attacks,
    "branch coverage, %": lambda row, _: row.coverage,
    "rounds": lambda row, _: row.rounds,
    "inputs until the bug shows": lambda row, other: (
        other.inputs_until_bug and row.inputs_until_bug
    ),
}


def _guidance_lines(arms: list[Arm]) -> Iterator[list[str]]:
    if len(arms) < 2:
        return
    partners = {(row.case, row.seed): row for row in arms[1].buggy}
    pairs = [
        (row, partners[key]) for row in arms[0].buggy if (key := (row.case, row.seed)) in partners
    ]
    for name, measure in _MEASURES.items():
        values: dict[str, list[tuple[float, float]]] = defaultdict(list)
        for guided, unguided in pairs:
            first, second = measure(guided, unguided), measure(unguided, guided)
            if first is not None and second is not None:
                values[guided.case].append((first, second))
        means = [[fmean(side) for side in zip(*found, strict=True)] for found in values.values()]
        if means:
            differences = [first - second for first, second in means]
            change = paired_difference(differences)
            limits = f"{change.low:+.1f} to {change.high:+.1f}" if means[1:] else "no interval"
            interval = f"{change.mean:+.1f} ({limits})"
            yield [
                name,
                *(f"{fmean(side):.1f}" for side in zip(*means, strict=True)),
                # A bootstrap of zeros would claim a certainty that so few functions cannot give.
                interval if any(differences) else "none in any function",
                f"{change.p_value:.3f}" if change.p_value >= 0.001 else "under 0.001",
                str(change.functions),
            ]

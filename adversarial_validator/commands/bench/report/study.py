"""The figures of a set of runs, as tables that every format shows alike."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean, median
from typing import TypeAlias

from adversarial_validator.commands.bench.plan import Side
from adversarial_validator.commands.bench.report.inference import (
    CONFIDENCE,
    PairedDifference,
    clustered_rate,
    paired_difference,
)
from adversarial_validator.commands.bench.report.rows import SweepRow, SweepSetup
from adversarial_validator.extras import MissingExtraError
from adversarial_validator.reports.text import percent
from adversarial_validator.sampling import grouped

NONE = "-"
_CACHED_NOTE = "* Some replies came from the cache, so a fresh run takes longer."
_SIDE_COUNTED = {
    "found": Side.BUGGY,
    "fixed": Side.BUGGY,
    "wrong": Side.BUGGY,
    "false alarms": Side.CORRECT,
    "broken": Side.CORRECT,
}
NO_BUGGY_SIDE = "no buggy side"
"""The group of the runs whose case has only a correct twin."""

Links: TypeAlias = Mapping[str, Mapping[str, str]]
"""By column, the studio's filters for the runs that a cell's count is out of, and their `title`."""


@dataclass(frozen=True)
class ReportTable:
    title: str
    header: Sequence[str]
    lines: Sequence[Sequence[str]]
    note: str = ""
    links: Sequence[Links] = ()
    """One for each line, or none at all."""


@dataclass(frozen=True)
class _GuidanceEffect:
    """The means of one measure with and without guidance."""

    guided: float
    unguided: float
    change: PairedDifference
    ever_differs: bool


@dataclass(frozen=True)
class Arm:
    """The runs of one setup, either with guidance or without."""

    label: str
    setup: SweepSetup
    guided: bool
    rows: list[SweepRow]

    @property
    def id(self) -> str:
        return self.setup.arm_id(self.guided)

    @property
    def buggy(self) -> list[SweepRow]:
        return [row for row in self.rows if row.side is Side.BUGGY]

    @property
    def coverage_by_round(self) -> list[float]:
        """Return the mean after each round. A run that has ended keeps its last value."""
        curves = [row.coverage_by_round for row in self.rows if row.coverage_by_round]
        rounds = range(max(map(len, curves), default=0))
        return [fmean(curve[min(n, len(curve) - 1)] for curve in curves) for n in rounds]

    @property
    def tokens_and_fixes(self) -> tuple[float, float] | None:
        """Return the median tokens on the buggy twins, and the percentage that were fixed."""
        if not (rows := self.buggy):
            return None
        return median(row.tokens for row in rows), 100 * fmean(row.is_fixed for row in rows)

    def runs(self, group: str, case: str = "") -> dict[str, str]:
        """Return the filters that list one group of this arm's runs in the studio."""
        twins = "cases with no buggy side" if group == NO_BUGGY_SIDE else f"{group} twins"
        title = f"{self.label}: {twins} of {case}" if case else f"{self.label}: {twins}"
        return {"arm": self.id, "group": group, "case": case, "title": title}

    def links(self, case: str = "") -> Links:
        return {column: self.runs(side, case) for column, side in _SIDE_COUNTED.items()}


class Study:
    """The runs of one or more sweeps, sorted into arms."""

    def __init__(self, rows: Sequence[SweepRow]) -> None:
        self.rows = rows
        self.setups = _labelled(sorted({row.setup for row in rows}))
        by_arm = grouped(rows, lambda row: (row.setup, not row.guided))
        self.arms = [
            Arm(self._arm_label(setup, not unguided), setup, not unguided, by_arm[setup, unguided])
            for setup, unguided in sorted(by_arm)
        ]
        self._has_tokens_read = any(row.tokens_read for row in rows)

    @property
    def description(self) -> str:
        suites = ", ".join(sorted({setup.suite for setup in self.setups}))
        models = ", ".join(sorted({setup.model for setup in self.setups}))
        return f"{len(self.rows):,} runs. Suite: {suites}. Model: {models}."

    @property
    def answers(self) -> list[str]:
        """Say whether guidance helped, for each setup that ran both with it and without."""
        answers = []
        for setup, label in self.setups.items():
            if pairs := self._pairs(setup):
                guided, unguided = zip(*pairs, strict=True)
                answers.append(
                    f"{label}: {self._whether_guidance_helped(setup)}. "
                    f"With guidance, {_finds_and_fixes(guided)}. "
                    f"Without it, {_finds_and_fixes(unguided)}."
                )
        return answers

    @cached_property
    def headline_tables(self) -> list[ReportTable]:
        return [t for t in (self._overall(), self._guidance(), self._equivalent()) if t.lines]

    @cached_property
    def function_tables(self) -> list[ReportTable]:
        return [table for table in map(self._by_function, self.arms) if table.lines]

    @cached_property
    def _comparisons(self) -> dict[SweepSetup, dict[str, _GuidanceEffect]]:
        return {setup: dict(_compared(self._pairs(setup))) for setup in self.setups}

    def _pairs(self, setup: SweepSetup) -> list[tuple[SweepRow, SweepRow]]:
        """Pair each guided run on a buggy twin with the unguided one of its function and seed."""
        arms = [arm for arm in self.arms if arm.setup == setup]
        if len(arms) < 2:
            return []
        guided, unguided = ({(row.case, row.seed): row for row in arm.buggy} for arm in arms)
        return [(row, unguided[key]) for key, row in guided.items() if key in unguided]

    def _whether_guidance_helped(self, setup: SweepSetup) -> str:
        try:
            changes = [self._comparisons[setup][name].change for name in ("found, %", "fixed, %")]
        except MissingExtraError:
            return "the test for chance needs the bench extra"
        clear = [change.mean for change in changes if change.p_value < 1 - CONFIDENCE]
        if not clear:
            return "no, not by more than chance"
        if max(clear) < 0:
            return "no, it did harm"
        return "yes" if min(change.mean for change in changes) >= 0 else "only in part"

    def _arm_label(self, setup: SweepSetup, guided: bool) -> str:
        if setup.is_baseline:
            return self.setups[setup]
        return f"{self.setups[setup]}, {'guided' if guided else 'unguided'}"

    def _overall(self) -> ReportTable:
        paired = [(arm, [row for row in arm.rows if row.has_buggy_side]) for arm in self.arms]
        paired = [(arm, rows) for arm, rows in paired if rows]
        lines = [[arm.label, *self._figures(rows, _rate)] for arm, rows in paired]
        note = (
            "Intervals are 95%, with the function as the unit. "
            "Coverage and rounds are means; tokens and seconds are medians."
        )
        if any(row.is_cached for row in self.rows):
            note += f" {_CACHED_NOTE}"
        links = [arm.links() for arm, _ in paired]
        return ReportTable("Overall", ["arm", *self._columns], lines, note, links)

    def _by_function(self, arm: Arm) -> ReportTable:
        by_case = grouped((row for row in arm.rows if row.has_buggy_side), lambda row: row.case)
        lines = [[case, *self._figures(rows, _count)] for case, rows in by_case.items()]
        links = [arm.links(case) for case in by_case]
        header = ["function", *self._columns]
        return ReportTable(f"By function: {arm.label}", header, lines, links=links)

    @property
    def _columns(self) -> list[str]:
        tokens = ["tokens read", "tokens written"] if self._has_tokens_read else ["tokens"]
        return [*_SIDE_COUNTED, "coverage", "rounds", *tokens, "seconds"]

    def _figures(
        self,
        rows: list[SweepRow],
        rate: Callable[[list[SweepRow], Callable[[SweepRow], bool]], str],
    ) -> list[str]:
        """Return a cell for each column. `rate` words the counts that may have an interval."""
        buggy = [row for row in rows if row.side is Side.BUGGY]
        correct = [row for row in rows if row.side is Side.CORRECT]
        is_loop = not rows[0].setup.is_baseline
        read = f"{median(row.tokens_read for row in rows):.0f}"
        if not any(row.tokens_read for row in rows):
            read = NONE
        cached_mark = "*" if any(row.is_cached for row in rows) else ""
        return [
            rate(buggy, lambda row: row.is_flagged),
            rate(buggy, lambda row: row.is_fixed),
            _count(buggy, lambda row: row.is_wrongly_repaired),
            rate(correct, lambda row: row.is_flagged),
            _count(correct, lambda row: row.is_wrongly_repaired),
            percent(fmean(row.coverage for row in rows)) if is_loop else NONE,
            f"{fmean(row.rounds for row in rows):.1f}" if is_loop else NONE,
            *([read] if self._has_tokens_read else []),
            f"{median(row.tokens for row in rows):.0f}",
            f"{median(row.seconds for row in rows):.1f}{cached_mark}",
        ]

    def _equivalent(self) -> ReportTable:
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
        counts = ["false alarms", "broken"]
        return ReportTable(
            "Cases with no buggy side",
            ["function", "arm", *counts],
            lines,
            "These are left out of every other figure.",
            [dict.fromkeys(counts, arm.runs(NO_BUGGY_SIDE, case)) for arm, case, _ in groups],
        )

    def _guidance(self) -> ReportTable:
        lines = [
            [label, measure, *_comparison_cells(comparison)]
            for setup, label in self.setups.items()
            for measure, comparison in self._comparisons[setup].items()
        ]
        header = ["setup", "measure", "guided", "unguided", "difference (95%)", "p", "functions"]
        note = (
            "Buggy sides, paired by function and seed. p is from a sign-flip test over functions. "
            "At equal attacks, both runs of a pair are scored after the rounds of the shorter one. "
            "Inputs are counted where both found the bug."
        )
        return ReportTable("What guidance did", header, lines, note)


def _labelled(setups: list[SweepSetup]) -> dict[SweepSetup, str]:
    """Label each setup with its method, and with whatever else differs between the setups."""
    labels = {setup: [setup.method] for setup in setups}
    aspects: list[Callable[[SweepSetup], str]] = [
        lambda setup: f"{setup.suite} suite",
        lambda setup: setup.model,
        lambda setup: "twin as reference" if setup.twin_as_reference else "",
    ]
    for describe in aspects:
        if len({*map(describe, setups)}) > 1:
            for setup in setups:
                labels[setup].append(describe(setup))
    taken = [list(parts) for parts in labels.values()]
    for setup, parts in labels.items():
        if taken.count(parts) > 1:
            parts.append(setup.variant)
    return {setup: ", ".join(filter(None, parts)) for setup, parts in labels.items()}


def _finds_and_fixes(rows: Sequence[SweepRow]) -> str:
    found, fixed = sum(row.is_flagged for row in rows), sum(row.is_fixed for row in rows)
    return f"{found} of {len(rows)} runs found the bug and {fixed} fixed it"


def _count(rows: list[SweepRow], holds: Callable[[SweepRow], bool]) -> str:
    return f"{sum(map(holds, rows))}/{len(rows)}" if rows else NONE


def _rate(rows: list[SweepRow], holds: Callable[[SweepRow], bool]) -> str:
    if not rows:
        return NONE
    by_case = grouped(rows, lambda row: row.case).values()
    rate = clustered_rate([[holds(row) for row in group] for group in by_case])
    return f"{rate.successes}/{rate.trials} ({rate.low * 100:.0f}-{rate.high:.0%})"


def _passes_at_equal_attacks(row: SweepRow, other: SweepRow) -> float:
    rounds = min(row.rounds, other.rounds)
    return 100.0 * (rounds > 0 and row.passes_after_round[rounds - 1])


# Each is given a run and its partner. None leaves the pair out.
_MEASURES: dict[str, Callable[[SweepRow, SweepRow], float | None]] = {
    "found, %": lambda row, _: 100.0 * row.is_flagged,
    "fixed, %": lambda row, _: 100.0 * row.is_fixed,
    "right at equal attacks, %": _passes_at_equal_attacks,
    "branch coverage, %": lambda row, _: row.coverage,
    "rounds": lambda row, _: row.rounds,
    "inputs until the bug shows": lambda row, other: (
        other.inputs_until_bug and row.inputs_until_bug
    ),
}


def _compared(pairs: list[tuple[SweepRow, SweepRow]]) -> Iterator[tuple[str, _GuidanceEffect]]:
    """Yield each measure that some pair has. A function counts once, whatever its seeds."""
    for name, measure in _MEASURES.items():
        values: dict[str, list[tuple[float, float]]] = defaultdict(list)
        for guided, unguided in pairs:
            first, second = measure(guided, unguided), measure(unguided, guided)
            if first is not None and second is not None:
                values[guided.case].append((first, second))
        means = [[fmean(side) for side in zip(*found, strict=True)] for found in values.values()]
        if means:
            differences = [first - second for first, second in means]
            with_it, without = (fmean(side) for side in zip(*means, strict=True))
            change = paired_difference(differences)
            yield name, _GuidanceEffect(with_it, without, change, any(differences))


def _comparison_cells(comparison: _GuidanceEffect) -> list[str]:
    change = comparison.change
    limits = f"{change.low:+.1f} to {change.high:+.1f}" if change.functions > 1 else "no interval"
    return [
        f"{comparison.guided:.1f}",
        f"{comparison.unguided:.1f}",
        # A bootstrap of zeros would claim a certainty that so few functions cannot give.
        f"{change.mean:+.1f} ({limits})" if comparison.ever_differs else "none in any function",
        f"{change.p_value:.3f}" if change.p_value >= 0.001 else "under 0.001",
        str(change.functions),
    ]

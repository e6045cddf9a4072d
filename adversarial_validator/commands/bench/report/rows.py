"""One small row for each log, so that a report over many thousands fits in memory."""

from collections.abc import Callable, Iterable
from dataclasses import astuple, dataclass
from pathlib import Path
from typing import Any, TypeVar

from adversarial_validator.commands.bench.plan import Baseline, Side
from adversarial_validator.errors import InputError
from adversarial_validator.records import Verdict
from adversarial_validator.records.workflows import RunKind
from adversarial_validator.reports.run_log import read_document
from adversarial_validator.reports.text import shortened
from adversarial_validator.source.modules import digest_of

Value = TypeVar("Value")
AnyRow = TypeVar("AnyRow")
DAMAGE = (InputError, LookupError, TypeError, ValueError, AttributeError, OverflowError)
"""What reading a damaged log may raise."""
_LARGEST_AMOUNT = 1e12
_SHARED_BUDGETS = ("threshold", "max_rounds", "time_budget")
_LONGEST_DETAIL = 400


@dataclass(frozen=True, order=True)
class SweepSetup:
    """Everything that runs must share before they may be pooled, except guidance."""

    suite: str
    method: str
    model: str
    twin_as_reference: bool
    variant: str
    """The code's hash, the model's digest and the budgets."""

    @property
    def is_baseline(self) -> bool:
        return self.method in list(Baseline)

    def arm_id(self, guided: bool) -> str:
        return digest_of(astuple(self), guided)[:12]


@dataclass(frozen=True, slots=True)
class SweepRow:
    """What the reports need to know about one run of a sweep."""

    log: Path
    setup: SweepSetup
    guided: bool
    case: str
    side: Side
    has_buggy_side: bool
    seed: int
    verdict: str
    passes_hidden_test: bool
    passes_after_round: tuple[bool, ...]
    coverage: float
    coverage_by_round: tuple[float, ...]
    inputs_until_bug: int | None
    tokens: int
    seconds: float
    is_cached: bool
    """Some replies came from the cache, so `seconds` is less than the run would take."""
    finding: str
    patch: str
    tokens_read: int = 0
    """Zero in older logs, which did not count them."""

    @property
    def rounds(self) -> int:
        return len(self.passes_after_round)

    @property
    def is_flagged(self) -> bool:
        return self.verdict in ("bug", "fixed")

    @property
    def is_fixed(self) -> bool:
        return self.verdict == "fixed" and self.passes_hidden_test

    @property
    def is_wrongly_repaired(self) -> bool:
        return self.verdict == "fixed" and not self.passes_hidden_test

    @property
    def outcome(self) -> str:
        """Say in one word how the verdict fared against the twin and the hidden test."""
        if self.side is Side.CORRECT:
            if self.is_wrongly_repaired:
                return "broken"
            return "alarm" if self.is_flagged else "quiet"
        if self.verdict == "fixed":
            return "fixed" if self.passes_hidden_test else "wrong"
        return "found" if self.is_flagged else "missed"


def read_rows(paths: Iterable[Path]) -> tuple[list[SweepRow], list[Path]]:
    """Return the rows of the sweep logs among `paths`, and the files that are damaged."""
    rows, damaged = read_sweep_logs(paths, RunKind.VALIDATION, row_of)
    return sorted(rows, key=lambda row: (row.setup, row.case, row.seed)), damaged


def read_sweep_logs(
    paths: Iterable[Path], kind: RunKind, read: Callable[[Path, dict[str, Any]], AnyRow]
) -> tuple[list[AnyRow], list[Path]]:
    """Return one row for each distinct run of this kind, and the files that are damaged."""
    rows: dict[str, AnyRow] = {}
    damaged = []
    for path in paths:
        try:
            log = read_document(path)
            if "experiment" in log and log["kind"] == kind:
                rows.setdefault(log["experiment"]["identity"], read(path, log))
        except DAMAGE:
            damaged.append(path)
    return list(rows.values()), damaged


def row_of(path: Path, log: dict[str, Any]) -> SweepRow:
    """Read one run. A value of the wrong type or range raises, as it would skew the figures."""
    experiment, models = log["experiment"], log["models"].values()
    budgets = [f"{name}={log['settings'][name]}" for name in _SHARED_BUDGETS]
    digests = sorted({model["digest"][:12] for model in models})
    setup = SweepSetup(
        suite=value_at(experiment, "suite", str),
        method=value_at(experiment, "method", str),
        model=" + ".join(sorted({model["name"] for model in models})) or "no model",
        twin_as_reference=value_at(experiment, "twin_as_reference", bool),
        variant=" ".join([experiment["code_hash"], *digests, *budgets]),
    )
    coverages = [
        [event["coverage"] for event in round_["events"] if "coverage" in event]
        for round_ in log["rounds"]
    ]
    findings = (
        f"{f['call']}: expected {f['expected']}, got {f['actual']}" for f in log["findings"]
    )
    value_at(experiment, "identity", str)
    has_count = log["inputs_until_bug"] is not None
    return SweepRow(
        log=path,
        setup=setup,
        guided=value_at(log, "guided", bool),
        case=value_at(experiment, "case", str),
        side=Side(experiment["side"]),
        has_buggy_side=value_at(experiment, "has_buggy_side", bool),
        seed=value_at(log, "seed", int),
        verdict=Verdict(log["verdict"]).value,
        passes_hidden_test=value_at(experiment, "passes_hidden_test", bool),
        passes_after_round=passes_after_round(experiment),
        coverage=amount_at(log, "branch_coverage", 100),
        coverage_by_round=tuple(amount_at(each[-1], "percent", 100) for each in coverages if each),
        inputs_until_bug=int(amount_at(log, "inputs_until_bug")) if has_count else None,
        tokens=int(amount_at(log, "tokens_generated")),
        seconds=amount_at(log, "seconds"),
        is_cached=amount_at(log, "cached_calls") > 0,
        finding=shortened(next(findings, ""), _LONGEST_DETAIL),
        patch=shortened(log["patch"] or "", 4 * _LONGEST_DETAIL),
        tokens_read=int(amount_at(log, "tokens_read")) if "tokens_read" in log else 0,
    )


def value_at(data: dict[str, Any], key: str, kind: type[Value]) -> Value:
    """Return a value that has exactly this type, so that "false" cannot count as true."""
    value = data[key]
    if type(value) is not kind:
        raise ValueError(f"{key} is {value!r}")
    return value


def amount_at(data: dict[str, Any], key: str, most: float = _LARGEST_AMOUNT) -> float:
    """Return a number that lies between 0 and `most`."""
    value = data[key]
    if type(value) not in (int, float) or not 0 <= value <= most:
        raise ValueError(f"{key} is {value!r}")
    return float(value)


def passes_after_round(experiment: dict[str, Any]) -> tuple[bool, ...]:
    passes = value_at(experiment, "passes_after_round", list)
    if not all(isinstance(each, bool) for each in passes):
        raise ValueError(f"passes_after_round is {passes!r}")
    return tuple(passes)

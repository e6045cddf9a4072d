"""One small row for each log, so that a report over many thousands fits in memory."""

from collections.abc import Iterable
from dataclasses import astuple, dataclass
from pathlib import Path
from typing import Any

from adversarial_validator.commands.bench.plan import Baseline, Side
from adversarial_validator.errors import InputError
from adversarial_validator.records.workflows import RunKind
from adversarial_validator.reports.run_log import read_document
from adversarial_validator.reports.text import shortened
from adversarial_validator.source.modules import digest_of

_SHARED_BUDGETS = ("threshold", "max_rounds", "time_budget")
_LONGEST_DETAIL = 400


@dataclass(frozen=True, order=True)
class Setup:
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
class Row:
    log: Path
    setup: Setup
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
        if self.side is Side.CORRECT:
            return "broken" if self.is_wrongly_repaired else "alarm" if self.is_flagged else "quiet"
        if self.verdict == "fixed":
            return "fixed" if self.passes_hidden_test else "wrong"
        return "found" if self.is_flagged else "missed"


def read_rows(paths: Iterable[Path]) -> tuple[list[Row], list[Path]]:
    """The rows of the sweep logs among `paths`, and the files that are damaged."""
    rows: dict[str, Row] = {}
    damaged = []
    for path in paths:
        try:
            document = read_document(path)
            if "experiment" in document and document["kind"] == RunKind.VALIDATION:
                rows.setdefault(document["experiment"]["identity"], row_of(path, document))
        except (InputError, LookupError, TypeError, ValueError, AttributeError):
            damaged.append(path)
    return sorted(rows.values(), key=lambda row: (row.setup, row.case, row.seed)), damaged


def row_of(path: Path, log: dict[str, Any]) -> Row:
    experiment, models = log["experiment"], log["models"].values()
    budgets = [f"{name}={log['settings'][name]}" for name in _SHARED_BUDGETS]
    digests = sorted({model["digest"][:12] for model in models})
    setup = Setup(
        str(experiment["suite"]),
        str(experiment["method"]),
        " + ".join(sorted({model["name"] for model in models})) or "no model",
        bool(experiment["twin_as_reference"]),
        " ".join([experiment["code_hash"], *digests, *budgets]),
    )
    coverages = [
        [event["coverage"]["percent"] for event in round_["events"] if "coverage" in event]
        for round_ in log["rounds"]
    ]
    findings = (
        f"{f['call']}: expected {f['expected']}, got {f['actual']}" for f in log["findings"]
    )
    return Row(
        path,
        setup,
        bool(log["guided"]),
        str(experiment["case"]),
        Side(experiment["side"]),
        bool(experiment["has_buggy_side"]),
        int(log["seed"]),
        str(log["verdict"]),
        bool(experiment["passes_hidden_test"]),
        tuple(experiment["passes_after_round"]),
        float(log["branch_coverage"]),
        tuple(float(found[-1]) for found in coverages if found),
        log["inputs_until_bug"],
        int(log["tokens_generated"]),
        float(log["seconds"]),
        log["cached_calls"] > 0,
        shortened(next(findings, ""), _LONGEST_DETAIL),
        shortened(log["patch"] or "", 4 * _LONGEST_DETAIL),
    )

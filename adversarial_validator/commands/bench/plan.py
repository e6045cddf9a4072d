"""Planning the runs of a sweep, and deciding when two runs are the same."""

import hashlib
import json
import re
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace
from enum import StrEnum
from functools import cache
from itertools import product
from pathlib import Path

from adversarial_validator.commands.bench.suites import Case, CaseSuite
from adversarial_validator.records import Role
from adversarial_validator.settings import Settings

_PACKAGE = Path(__file__).parents[2]
_DECIDES_NO_RESULT = (
    "cli",
    "studio",
    "mcp",
    "commands/bench/report",
    "commands/bench/packaged_suites",
)
_INCIDENTAL = ("host", "threads", "cache", "model", *(f"{role}_model" for role in Role))


class Side(StrEnum):
    BUGGY = "buggy"
    CORRECT = "correct"


class Baseline(StrEnum):
    FIX_ONCE = "fix-once"
    REWRITE_ONCE = "rewrite-once"


@cache
def code_hash() -> str:
    """Hash our code and prompts, so that a change to either makes every run a new one."""
    digest = hashlib.sha256()
    for file in sorted([*_PACKAGE.rglob("*.py"), *_PACKAGE.rglob("*.j2")]):
        if not any(file.is_relative_to(_PACKAGE / part) for part in _DECIDES_NO_RESULT):
            digest.update(file.read_text(encoding="utf-8").encode())
    return digest.hexdigest()[:12]


@dataclass(frozen=True)
class PlannedRun(ABC):
    """One run of a sweep of either kind. Its fields are all that decides its result."""

    settings: Settings
    model_digests: tuple[str, ...]
    code_hash: str = field(default_factory=code_hash, kw_only=True)

    @property
    def identity(self) -> str:
        """Hash the run, without the settings that cannot change its result, such as the host."""
        facts = asdict(self)
        facts["settings"] = {k: v for k, v in facts["settings"].items() if k not in _INCIDENTAL}
        return hashlib.sha256(json.dumps(facts, sort_keys=True).encode()).hexdigest()[:16]

    @property
    @abstractmethod
    def file_name(self) -> str: ...


@dataclass(frozen=True)
class SweepRun(PlannedRun):
    suite: str
    case: Case
    side: Side
    method: str
    """The name of a preset or a baseline."""
    twin_as_reference: bool

    @property
    def source(self) -> str:
        return (self.case.buggy if self.side is Side.BUGGY else self.case.correct) or ""

    @property
    def file_name(self) -> str:
        case = re.sub(r"[^A-Za-z0-9_]+", "-", self.case.id).strip("-")[:60]
        condition = "guided" if self.settings.guided else "unguided"
        method = self.method if self.method in list(Baseline) else f"{self.method}-{condition}"
        return f"{case}-{self.side}-{method}-seed{self.settings.seed}-{self.identity}.json"


@dataclass(frozen=True)
class Design:
    """The cases, methods, conditions and seeds that a sweep combines."""

    suite: CaseSuite
    methods: Sequence[str]
    conditions: Sequence[bool]
    seeds: int
    twin_seeds: int
    twin_as_reference: bool = False

    def runs(self, settings: Settings, model_digests: tuple[str, ...]) -> Iterator[SweepRun]:
        """Yield the runs seed by seed, so that a sweep that is cut short is still balanced.

        The runs of one function are adjacent, so that they share Ollama's prompt cache.
        """
        suite, trusts_twin = self.suite.name, self.twin_as_reference
        for offset, case in product(range(max(self.seeds, self.twin_seeds)), self.suite.cases):
            for method, chosen in self._arms(replace(settings, seed=settings.seed + offset)):
                for side in self._sides(case, offset):
                    yield SweepRun(chosen, model_digests, suite, case, side, method, trusts_twin)

    def _arms(self, settings: Settings) -> Iterator[tuple[str, Settings]]:
        for method in self.methods:
            if method in list(Baseline):
                yield method, replace(settings, guided=False, preset=Settings.preset)
            else:
                for guided in self.conditions:
                    yield method, replace(settings, guided=guided, preset=method)

    def _sides(self, case: Case, offset: int) -> Iterator[Side]:
        if case.buggy and offset < self.seeds and (case.correct or not self.twin_as_reference):
            yield Side.BUGGY
        if case.correct and offset < self.twin_seeds:
            yield Side.CORRECT

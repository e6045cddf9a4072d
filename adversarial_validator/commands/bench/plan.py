"""Planning the runs of a sweep, and deciding when two runs are the same."""

import hashlib
import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from enum import StrEnum
from functools import cache
from pathlib import Path
from typing import Any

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


class Side(StrEnum):
    BUGGY = "buggy"
    CORRECT = "correct"


class Baseline(StrEnum):
    FIX_ONCE = "fix-once"
    REWRITE_ONCE = "rewrite-once"


@dataclass(frozen=True)
class SweepRun:
    suite: str
    case: Case
    side: Side
    method: str
    """The name of a preset or a baseline."""
    settings: Settings
    model_digests: tuple[str, ...]
    twin_as_reference: bool
    code_hash: str

    @property
    def source(self) -> str:
        return (self.case.buggy if self.side is Side.BUGGY else self.case.correct) or ""

    @property
    def identity(self) -> str:
        return identity_of(asdict(self))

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
        for offset in range(max(self.seeds, self.twin_seeds)):
            for case in self.suite.cases:
                for method, chosen in self._arms(replace(settings, seed=settings.seed + offset)):
                    for side in self._sides(case, offset):
                        yield SweepRun(
                            self.suite.name,
                            case,
                            side,
                            method,
                            chosen,
                            model_digests,
                            self.twin_as_reference,
                            code_hash(),
                        )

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


def identity_of(run: dict[str, Any]) -> str:
    """Hash a run, without the settings that cannot change its result, such as the host."""
    incidental = ("host", "threads", "cache", "model", *(f"{role}_model" for role in Role))
    settings = {k: v for k, v in run["settings"].items() if k not in incidental}
    facts = json.dumps({**run, "settings": settings}, sort_keys=True)
    return hashlib.sha256(facts.encode()).hexdigest()[:16]


@cache
def code_hash() -> str:
    """Hash our code and prompts, so that a change to either makes every run a new one."""
    digest = hashlib.sha256()
    for file in sorted([*_PACKAGE.rglob("*.py"), *_PACKAGE.rglob("*.j2")]):
        if not any(file.is_relative_to(_PACKAGE / part) for part in _DECIDES_NO_RESULT):
            digest.update(file.read_text(encoding="utf-8").encode())
    return digest.hexdigest()[:12]

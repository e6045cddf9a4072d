"""Running a project's pytest tests in the sandbox, each file in a fresh process."""

import json
import time
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from enum import StrEnum
from pathlib import Path
from typing import Any

from adversarial_validator.commands.review.proof.project_tests.configuration import (
    Configuration,
    configuration_for,
)
from adversarial_validator.commands.review.proof.trees import text_of
from adversarial_validator.sandbox import Outcome, Program, Sandbox, Status
from adversarial_validator.sandbox.values import parse

_CPU_SECONDS = 10.0
_MOST_STALLS = 2


class Ending(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    SKIPPED = "skipped"
    """Also one that is marked as expected to fail."""
    NOT_RUN = "not_run"


@dataclass(frozen=True)
class TestOutcome:
    __test__ = False

    ending: Ending
    message: str = ""
    """The assertion that failed, or why it was skipped or could not run."""
    line: int | None = None
    """Of the failure, in the test's own file."""


NO_SUCH_TEST = TestOutcome(Ending.NOT_RUN, "pytest finds no such test")
OUT_OF_TIME = TestOutcome(Ending.NOT_RUN, "the time ran out")


def run_tests(
    root: Path, python: Path | None, node_ids: Sequence[str], deadline: float
) -> dict[str, TestOutcome]:
    """One outcome for each id. An id of a class or of several cases passes only if all do.

    A file's id gives way to the ids of its tests, unless it could not be collected.
    `deadline` is a `time.monotonic()` value.
    """
    root = root.resolve()
    outcomes: dict[str, TestOutcome] = {}
    wanted = defaultdict[str, list[str]](list)
    for node_id in dict.fromkeys(node_ids):
        file, _, name = node_id.partition("::")
        if _is_within(root, file):
            wanted[file].append(name)
        else:
            outcomes[node_id] = NO_SUCH_TEST
    if not wanted:
        return outcomes
    settings = {file: configuration_for(root, (root / file).parent) for file in wanted}
    # The sandbox does not look for code in a folder with a name such as `my-service`.
    readable = {path for each in settings.values() for path in each.paths}
    readable |= {(root / file).resolve().parent for file in wanted}
    with Sandbox(readable=sorted(readable), python=python) as sandbox:
        for file, names in wanted.items():
            for batch in _batches(names):
                found = _run_file(sandbox, settings[file], file, batch, deadline)
                outcomes |= {f"{file}::{n}" if n else file: each for n, each in found.items()}
    return outcomes


def _is_within(root: Path, file: str) -> bool:
    try:
        path = (root / file).resolve()
        return path.suffix == ".py" and path.is_file() and path.is_relative_to(root)
    except (OSError, ValueError):
        return False


def _batches(names: list[str]) -> list[list[str]]:
    """An empty one is the whole file. Pytest cannot run a test twice, so none overlap."""
    batches: list[list[str]] = []
    for name in sorted(filter(None, names), key=len):
        free = (b for b in batches if not name.startswith(tuple(n + c for n in b for c in "[:")))
        if (batch := next(free, None)) is None:
            batches.append([name])
        else:
            batch.append(name)
    return [[]] * ("" in names) + batches


def _run_file(
    sandbox: Sandbox, settings: Configuration, file: str, names: list[str], deadline: float
) -> dict[str, TestOutcome]:
    if time.monotonic() >= deadline:
        return dict.fromkeys(names or [""], OUT_OF_TIME)
    job = {
        "root": str(settings.root),
        "folder": str(settings.folder),
        "paths": list(map(str, settings.paths)),
        "settings": settings.text,
        "options": settings.options,
        "file": Path(file).as_posix(),
        "names": names,
    }
    harness = Path(__file__).with_name("harness.py").read_text(encoding="utf-8")
    source = f"{harness}\nJOB.update({job!a})\n"
    program = Program(source, "step", module="_advval_pytest", import_root=settings.root)
    # Inherited tests make more than the file shows, and a step past the end costs nothing.
    steps = len(names) or 4 * text_of(settings.root / file).count("def ") + 200
    # Pytest and plugins feel out their surroundings as they start, which would spoil one answer.
    calls = ["names()", "names()", *(f"step({index})" for index in range(steps))]
    first, listing, *results = sandbox.run(
        program,
        calls,
        limit=_CPU_SECONDS,
        max_stalls=_MOST_STALLS,
        keep_state=True,
        deadline=deadline,
    )
    match _answer(listing):
        case [list(collected), failure]:
            rest = _decoded(failure) if failure else NO_SUCH_TEST
        case _:
            collected, rest = [], _stopped(listing)
    if rest is not NO_SUCH_TEST and first.status is not Status.RETURNED:
        is_spoilt = first.status is not Status.FORBIDDEN or rest.ending is Ending.FAILED
        rest = _stopped(first) if is_spoilt else rest
    found = dict.fromkeys(names or ([] if collected else [""]), rest)
    found |= dict.fromkeys(map(str, collected), OUT_OF_TIME)
    for name, result in zip(collected, results, strict=False):
        is_answer = result.status is Status.RETURNED
        found[str(name)] = _decoded(_answer(result)) if is_answer else _stopped(result)
    return found


def _answer(outcome: Outcome) -> Any:
    try:
        return json.loads(str(parse(outcome.value)))
    except (ValueError, RecursionError):
        return None


def _decoded(row: object) -> TestOutcome:
    match row:
        case [str(ending), str(message), int(line)] if ending in tuple(Ending):
            return TestOutcome(Ending(ending), message, line or None)
    return TestOutcome(Ending.NOT_RUN, "pytest gave no answer that could be read")


def _stopped(outcome: Outcome) -> TestOutcome:
    if outcome.status is Status.NOT_RUN:
        return OUT_OF_TIME
    if outcome.status is Status.RAISED:
        return TestOutcome(Ending.NOT_RUN, f"pytest raised {outcome.exception}: {outcome.message}")
    return TestOutcome(Ending.NOT_RUN, f"the sandbox stopped it: it {outcome.message}")

"""Runs a project's tests in the sandbox."""

import json
import os
import re
import time
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field
from enum import StrEnum
from functools import cache, partial
from pathlib import Path
from types import MappingProxyType
from typing import Any

from adversarial_validator.project.testing.configuration import (
    PytestConfiguration,
    configuration_for,
)
from adversarial_validator.sampling import grouped
from adversarial_validator.sandbox import Outcome, Program, Sandbox, Status
from adversarial_validator.sandbox.values import parse
from adversarial_validator.source.imports import module_location
from adversarial_validator.source.pytest_settings import env_table_in
from adversarial_validator.source.targets import GivenTests

_CPU_SECONDS = 10.0
_MAX_STALLS = 2
_SANDBOX_CAUSES = re.compile(
    r"the sandbox |it (reached a limit|needs the env|failed without|ran out)"
)
INSIDE = Path(__file__).resolve().with_name("inside")


class PytestEnding(StrEnum):
    PASSED = "passed"
    FAILED = "failed"
    SKIPPED = "skipped"
    """This includes a test that is marked as expected to fail."""
    NOT_RUN = "not_run"


@dataclass(frozen=True)
class TestOutcome:
    __test__ = False

    ending: PytestEnding
    message: str = ""
    """The assertion that failed, or why it was skipped or could not run."""
    line: int | None = None
    """The line of the failure, in the test's own file."""
    seen: Any = field(default=None, compare=False, repr=False)
    """What the recorder reported, unchecked."""

    def reported(self, key: str) -> list[Any]:
        rows = self.seen.get(key) if isinstance(self.seen, dict) else None
        return rows if isinstance(rows, list) else []

    @property
    def reached(self) -> list[tuple[str, str]]:
        """The file and name of each watched function that the test ran."""
        pairs = (row for row in self.reported("reached") if isinstance(row, list) and len(row) == 2)
        return [(str(file), str(name)) for file, name in pairs]


NO_SUCH_TEST = TestOutcome(PytestEnding.NOT_RUN, "pytest finds no such test")
OUT_OF_TIME = TestOutcome(PytestEnding.NOT_RUN, "the time ran out")


@dataclass(frozen=True)
class PytestSession:
    """What one process is to run. File names are relative to the project's root."""

    files: Sequence[str] = ()
    doctests: Mapping[str, str] = field(default_factory=dict)
    """The module of each file whose doctests are to run."""
    ids: Sequence[str] = ()
    """The only tests to run. If it is empty, all are run."""
    done: Sequence[str] = ()
    """The tests to leave out."""
    words: Sequence[Sequence[str]] = ()
    """Lists of names. Tests that use a name in the first list run first, and so on."""
    watched: Mapping[str, Any] = field(default_factory=dict)
    """The functions whose calls are recorded, as `Recorder` takes them."""
    replaced: Mapping[str, str] = field(default_factory=dict)
    """Source text to import in place of a file, by the file's real path."""
    last_paths: Sequence[str] = ()
    """More folders to import from."""
    explains: bool = True
    """Whether a failed assertion shows its values, which makes pytest slower."""
    selects: bool = False
    """Whether to leave out the tests that a bare `pytest` would."""
    text: str | None = None
    """The text of the session's one file, if that is not in the project."""
    paste: str = ""
    """The module whose names that file may use without importing them."""

    @property
    def all_files(self) -> list[str]:
        return [*self.files, *self.doctests]


def file_of(test: str) -> str:
    """Return the file in a test's id: `a.py` for `a.py::test_b`."""
    return test.partition("::")[0]


def run_tests(
    root: Path,
    python: Path | None,
    node_ids: Sequence[str],
    deadline: float,
    env: Mapping[str, str] | None = None,
) -> dict[str, TestOutcome]:
    """Return one outcome for each id. An id of a class or of several cases passes only if all do.

    A file's id is replaced by the ids of its tests, unless it could not be collected. Each file
    starts afresh. `deadline` is a `time.monotonic()` value.
    """
    root = root.resolve()
    by_file = grouped(dict.fromkeys(node_ids), file_of)
    files = [file for file in by_file if _is_within(root, file)]
    outcomes = {test: NO_SUCH_TEST for test in node_ids if file_of(test) not in files}
    if not files:
        return outcomes
    with sandbox_for(root, files, python, env) as sandbox:
        for file in files:
            ids, settings = by_file[file], configuration_for(root, (root / file).parent)
            session = PytestSession([file], ids=[] if file in ids else ids)
            found, rest = run_session(sandbox, settings, session, deadline)
            outcomes |= dict.fromkeys(ids, rest) | found
            if found:
                outcomes.pop(file, None)
    return outcomes


def sessions_for(
    root: Path,
    files: Sequence[str],
    import_roots: Collection[Path],
    given: Mapping[str, GivenTests] = MappingProxyType({}),
) -> Iterator[tuple[PytestConfiguration, PytestSession]]:
    """Group the files into as few sessions as possible.

    A file that holds no tests is run for its doctests, without pytest. Each `given` file has a
    session of its own, in which no test is deselected.
    """
    settings_in = cache(partial(configuration_for, root))
    groups = defaultdict[tuple[Path, bool], list[str]](list)
    for file in files:
        if tests := given.get(file):
            paths = [*sorted(map(str, import_roots)), *map(str, tests.folders)]
            text = None if tests.path else tests.text
            session = PytestSession(
                [file], last_paths=paths, explains=False, text=text, paste=tests.paste
            )
            yield settings_in(tests.path.parent if tests.path else min(import_roots)), session
        else:
            settings = settings_in((root / file).parent)
            groups[settings.folder, settings.holds_tests(root / file)].append(file)
    for (folder, holds_tests), own in groups.items():
        modules = {} if holds_tests else {f: module_location(root / f)[1] for f in own}
        paths = sorted(
            {*map(str, import_roots), *(str(module_location(root / f)[0]) for f in modules)}
        )
        to_run = own if holds_tests else []
        session = PytestSession(to_run, modules, last_paths=paths, explains=False, selects=True)
        yield settings_in(folder), session


def sandbox_for(
    root: Path,
    files: Iterable[str],
    python: Path | None,
    env: Mapping[str, str] | None,
    also: Collection[Path] = (),
    given: Iterable[GivenTests] = (),
) -> Sandbox:
    # The sandbox does not look for code in a folder with a name such as `my-service`.
    folders = {(root / file).resolve().parent for file in files}
    folders |= {folder for tests in given for folder in tests.folders}
    return Sandbox(readable=readable_for(root, folders, also), python=python, env=env)


def readable_for(root: Path, folders: Collection[Path], also: Collection[Path]) -> tuple[Path, ...]:
    """Return what the sandbox must be able to read, to run the tests in these folders."""
    paths = {path for folder in folders for path in configuration_for(root, folder).paths}
    return tuple(sorted({*folders, *paths, *also, INSIDE}))


def _is_within(root: Path, file: str) -> bool:
    try:
        path = (root / file).resolve()
        return path.suffix == ".py" and path.is_file() and path.is_relative_to(root)
    except (OSError, ValueError):
        return False


def mounted(module: str, settings: PytestConfiguration, session: PytestSession) -> str:
    """Return the source of a package that exposes one module of `inside` and gives it its job."""
    options = settings.options(session.selects)
    if not session.explains:
        options.append("--assert=plain")
    job = asdict(session) | {
        "root": str(settings.root),
        "folder": str(settings.folder),
        "paths": list(map(str, settings.paths)),
        "settings": {"pytest.ini": settings.text, "pyproject.toml": env_table_in(settings.folder)},
        "options": options,
        "public_files": settings.public_files,
        "variables": settings.variables,
        "setup_module": settings.setup_module,
        "manage_script": str(settings.manage_script or ""),
    }
    return "\n".join(
        [
            f"__path__ = [{str(INSIDE)!a}]",
            "from _advval_pytest.job import JOB",
            f"JOB.update({job!a})",
            f"from _advval_pytest.{module} import *",
        ]
    )


def run_session(
    sandbox: Sandbox, settings: PytestConfiguration, session: PytestSession, deadline: float
) -> tuple[dict[str, TestOutcome], TestOutcome]:
    """Return the outcome of each collected test, and the outcome that applies to any other."""
    if time.monotonic() >= deadline:
        return {}, OUT_OF_TIME
    source = mounted("harness", settings, session)
    program = Program(source, "step", module="_advval_pytest", import_root=settings.root)
    # With inheritance a file has more tests than it shows, and a step past the end costs nothing.
    files = (settings.root / file for file in session.all_files)
    steps = len(session.ids) or 4 * sum(map(_definitions_in, files)) + 200
    steps += 4 * (session.text or "").count("def ")
    # pytest and its plugins probe their surroundings as they start, which can spoil the first call.
    calls = ["names()", "names()", *(f"step({index})" for index in range(steps))]
    first, listing, *results = sandbox.run(
        program,
        calls,
        limit=_CPU_SECONDS,
        max_stalls=_MAX_STALLS,
        keep_state=True,
        deadline=deadline,
    )
    match _answer(listing):
        case [list(collected), failure]:
            rest = _decoded(failure) if failure else NO_SUCH_TEST
        case _:
            collected, rest = [], _stopped(listing)
    if rest is not NO_SUCH_TEST and first.status is not Status.RETURNED:
        is_spoilt = first.status is not Status.FORBIDDEN or rest.ending is PytestEnding.FAILED
        rest = _stopped(first) if is_spoilt else rest
    found = dict.fromkeys(map(str, collected), OUT_OF_TIME)
    for name, result in zip(collected, results, strict=False):
        is_answer = result.status is Status.RETURNED
        found[str(name)] = _decoded(_answer(result)) if is_answer else _stopped(result)
    return found, rest


def cause_for(file: str, rest: TestOutcome) -> str | None:
    """Return why a session collected no test of `file`. None if it has none, or skips them all."""
    if isinstance(rest.seen, dict):  # The session started, and each file has its own cause.
        rest = _decoded(rest.seen[file]) if file in rest.seen else NO_SUCH_TEST
    is_silent = rest in (NO_SUCH_TEST, OUT_OF_TIME) or rest.ending is PytestEnding.SKIPPED
    return None if is_silent else rest.message


def is_due_to_sandbox(cause: str) -> bool:
    """Tell whether a test that could not run for this cause may well run for the user."""
    return bool(_SANDBOX_CAUSES.match(cause))


def _definitions_in(file: Path) -> int:
    with suppress(OSError):
        return file.read_bytes().count(b"def ")
    return 0


def _answer(outcome: Outcome) -> Any:
    try:
        return json.loads(str(parse(outcome.value)))
    except (ValueError, RecursionError):
        return None


def _decoded(row: Any) -> TestOutcome:
    match row:
        case ["failed", _, _, {"missed": [*names]}] if own := [n for n in os.environ if n in names]:
            why = f"it failed without your variable {own[0]}, which --env can set"
            return TestOutcome(PytestEnding.NOT_RUN, why, seen=row[3])
        case [str(ending), str(message), int(line), *seen] if ending in tuple(PytestEnding):
            return TestOutcome(PytestEnding(ending), message, line or None, *seen[:1])
    return TestOutcome(PytestEnding.NOT_RUN, "pytest gave no answer that could be read")


def _stopped(outcome: Outcome) -> TestOutcome:
    if outcome.status is Status.NOT_RUN:
        return OUT_OF_TIME
    if outcome.status is Status.RAISED:
        return TestOutcome(
            PytestEnding.NOT_RUN, f"pytest raised {outcome.exception}: {outcome.message}"
        )
    return TestOutcome(PytestEnding.NOT_RUN, f"the sandbox stopped it: it {outcome.message}")

"""Gathers what the tests show of one module, and keeps it in the user's cache folder."""

from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from adversarial_validator.errors import LoadError
from adversarial_validator.models.locations import cache_root
from adversarial_validator.project.spec.examples import Example
from adversarial_validator.project.testing.replaying import SeenCall, merged, replayed
from adversarial_validator.project.testing.running import (
    NO_SUCH_TEST,
    OUT_OF_TIME,
    PytestEnding,
    PytestSession,
    TestOutcome,
    cause_for,
    file_of,
)
from adversarial_validator.project.testing.setup import needed_setup, setup_for
from adversarial_validator.reports.json_data import reader_of, to_json
from adversarial_validator.sandbox import Program, Sandbox
from adversarial_validator.source.modules import Module, digest_of
from adversarial_validator.source.outline import called_name
from adversarial_validator.source.project import Project
from adversarial_validator.source.pytest_settings import pythonpath_for
from adversarial_validator.storage import write_atomically


@dataclass
class Progress:
    """A module's recording so far, from which a later check goes on."""

    key: str
    calls: dict[str, tuple[Example, ...]] = field(default_factory=dict)
    passing: dict[str, list[str]] = field(default_factory=dict)
    """The tests that reach each function and pass."""
    failing: dict[str, list[str]] = field(default_factory=dict)
    obstacles: dict[str, str] = field(default_factory=dict)
    """Why each test, or file of tests, could not run."""
    done: list[str] = field(default_factory=list)
    """The tests and whole files that a later run need not come back to."""
    is_whole: bool = False


def load_progress(path: Path, key: str) -> Progress:
    """Return the recording of the module at `path`, or an empty one if its key differs."""
    with suppress(OSError, ValueError):
        if key.encode() in (content := _cache_file(path).read_bytes()):
            progress: Progress = reader_of(Progress).validate_json(content)
            return progress
    return Progress(key)


@dataclass
class WatchedModule:
    module: Module
    name: str
    """Its file, from the project's root."""
    files: dict[str, int]
    """The test and doctest files that may reach it, each with its distance in imports."""
    progress: Progress
    seen: list[SeenCall] = field(default_factory=list)
    """The calls that this run saw, which count only once they have been replayed."""

    @property
    def for_recorder(self) -> dict[str, object]:
        functions = {str(each.first_line): name for name, each in self.module.functions.items()}
        return {"module": self.module.name, "functions": functions}

    def note_files(
        self, session: PytestSession, found: dict[str, TestOutcome], rest: TestOutcome
    ) -> None:
        """Note what a session finished, and why it collected nothing from some of its files."""
        unfinished = {file_of(test) for test in found if found[test] is OUT_OF_TIME}
        if found or rest is NO_SUCH_TEST or rest.ending is PytestEnding.SKIPPED:
            self.progress.done += [file for file in session.all_files if file not in unfinished]
        self.progress.done += [test for test in found if found[test] is not OUT_OF_TIME]
        collected = {file_of(test) for test in (*found, *session.done)}
        for file in self.files.keys() & session.all_files:
            self.progress.obstacles.pop(file, None)
            if file not in collected and (cause := cause_for(file, rest)):
                self.progress.obstacles[file] = cause

    def note_reached(self, function: str, test: str, *, has_failed: bool) -> None:
        tests = self.progress.failing if has_failed else self.progress.passing
        tests[function] = sorted({*tests.get(function, ()), test})

    def replay(self, sandbox: Sandbox, project: Project, deadline: float) -> bool:
        """Turn the calls that were seen into examples. Return False if the time ran out."""
        seen = [
            each
            for each in self.seen
            # Another function may have left the state wrong.
            if not (each.is_broken and each.follows_others and self._uses_state(project, each))
        ]
        if (found := _examples_from(sandbox, self.module, seen, deadline) if seen else {}) is None:
            return False
        progress = self.progress
        for name, examples in sorted(found.items()):
            progress.calls[name] = merged(progress.calls.get(name, ()), examples)
        if self.files.keys() <= set(progress.done):
            progress.is_whole, progress.done = True, []
        return True

    def save(self) -> None:
        file = _cache_file(self.module.path)
        with suppress(OSError):
            file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)  # It quotes the tests' data.
            write_atomically(file, to_json(self.progress))

    def _uses_state(self, project: Project, seen: SeenCall) -> bool:
        reached = project.reach(self.module, [called_name(seen.function).partition(".")[0]])
        return any(name in owner.state for owner, name in reached)


def _examples_from(
    sandbox: Sandbox, module: Module, seen: list[SeenCall], deadline: float
) -> dict[str, list[Example]] | None:
    """Replay the calls, under the project's own set-up if a plain import will not do."""
    paths = pythonpath_for(module.path.parent)
    plain = Program(module.file.text, "", module.path, module.name, module.root, search_path=paths)
    if not (setup := needed_setup(plain, ())):
        with suppress(LoadError):
            return replayed(sandbox, plain, seen, deadline)
    try:
        return replayed(sandbox, replace(plain, setup=setup or setup_for(plain)), seen, deadline)
    except LoadError:  # The check of each function will say why.
        return {}


def _cache_file(path: Path) -> Path:
    return cache_root() / "recordings" / f"{digest_of(path)}.json"

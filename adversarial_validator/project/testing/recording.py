"""Runs the tests that reach some functions, once, and records the calls that they make."""

import ast
import time
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from pathlib import Path
from typing import TypeAlias

from adversarial_validator.errors import InputError, LoadError
from adversarial_validator.project.spec.examples import Example, Recorded
from adversarial_validator.project.testing import store
from adversarial_validator.project.testing.configuration import PytestConfiguration
from adversarial_validator.project.testing.given import given_in, on_disk
from adversarial_validator.project.testing.replaying import SeenCall, merged, replayed, seen_calls
from adversarial_validator.project.testing.running import (
    NO_SUCH_TEST,
    OUT_OF_TIME,
    PytestEnding,
    PytestSession,
    TestOutcome,
    cause_for,
    file_of,
    is_due_to_sandbox,
    run_session,
    sandbox_for,
    sessions_for,
)
from adversarial_validator.project.testing.setup import needed_setup, setup_for
from adversarial_validator.project.testing.survey import Survey
from adversarial_validator.sandbox import Program, Sandbox
from adversarial_validator.sandbox.package_data import data_files
from adversarial_validator.settings import SECONDS_WITHOUT_MODEL, Preset, Settings
from adversarial_validator.source.environments import file_digest, own_code_digest
from adversarial_validator.source.files import parse_module
from adversarial_validator.source.graphs import reachable
from adversarial_validator.source.imports import module_location
from adversarial_validator.source.interpreter import interpreter_for
from adversarial_validator.source.layout import project_root
from adversarial_validator.source.modules import Module, digest_of
from adversarial_validator.source.outline import called_name, functions_in, last_name
from adversarial_validator.source.project import Project
from adversarial_validator.source.pytest_settings import pythonpath_for
from adversarial_validator.source.targets import Target

MAX_SECONDS = 120.0
_FILES_AT_FIRST = 12
Say: TypeAlias = Callable[[str], None] | None


@dataclass(frozen=True)
class Recording:
    """What the project's tests show of one function's module."""

    calls: Recorded = field(default_factory=dict)
    passing: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """The tests that reach each function and pass."""
    failing: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """The tests that reach each function and fail, and the test files that cannot run at all.

    Failures that we can trace to the sandbox are left out.
    """
    notes: tuple[str, ...] = ()


def record(
    targets: Sequence[Target], project: Project, settings: Settings, say: Say = None
) -> dict[str, Recording]:
    """Return a recording, by label, for each target whose module a test or doctest may reach.

    `say` is told before a run that may be long.
    """
    if settings.preset == Preset.CLASSIC:
        if any(target.tests for target in targets):
            raise InputError("The classic preset runs no tests of yours. Drop --tests or --preset.")
        return {}
    root_of, by_root = cache(project_root), defaultdict(list)
    for target in targets:
        if target.path and (settings.project_tests or target.tests):
            by_root[root_of(target.path.parent)].append(target)
    found: dict[str, Recording] = {}
    if pasted := [target for target in targets if target.tests and not target.path]:
        with on_disk(pasted[0], settings) as (saved, its_settings):
            found = record([replace(saved, name=t.name) for t in pasted], project, its_settings)
    for root, own in by_root.items():
        seconds = settings.time_budget or SECONDS_WITHOUT_MODEL
        seconds = max(seconds, min(seconds + len(own) - 1, MAX_SECONDS))
        found |= _ProjectRecorder(root, own, project, settings, seconds).recordings(say)
    return found


class _ProjectRecorder:
    """Records the tests of one project, resuming from the cache where it can."""

    def __init__(
        self,
        root: Path,
        targets: Sequence[Target],
        project: Project,
        settings: Settings,
        seconds: float,
    ) -> None:
        self._root, self._project, self._settings = root, project, settings
        self._seconds = seconds
        self._targets = [(t, project.read(t.path)) for t in targets if t.path]
        self._words = sorted({_word_for(target.name) for target in targets})
        self._callers = _callers_of(self._words, {module for _, module in self._targets})
        self._survey = Survey(root, {module.path for _, module in self._targets})
        self._given = given_in(root, targets[0])
        self._files = cache(self._files_reaching)
        self._entries: dict[Module, store.CachedRecording] = {}
        self._seen: dict[str, list[SeenCall]] = defaultdict(list)
        self._is_cut = False

    def recordings(self, say: Say) -> dict[str, Recording]:
        modules = [m for m in dict.fromkeys(m for _, m in self._targets) if self._files(m)]
        if not modules:
            return {}
        code_of, data = cache(self._survey.digest), cache(_data_digest)
        variables = sorted(self._settings.env.items())
        given = self._given and self._given_digest(modules)
        for module in modules:
            environment = self._project.environment(module).digest
            roots = {module_location(self._root / file)[0] for file in self._files(module)}
            files = [data(root) for root in sorted({module.root, *roots})]
            # A given test may lie outside the project, and so may load any of its code.
            own_tests = map(self._root.joinpath, self._files(module))
            tests = self._survey.files if self._given else own_tests
            code = code_of(frozenset([module.path, *tests]))
            key = digest_of(own_code_digest(), environment, code, files, variables, given)
            uses_cache = self._settings.cache
            self._entries[module] = (
                store.load(module.path, key) if uses_cache else store.CachedRecording(key)
            )
        if waiting := [module for module in modules if not self._entries[module].is_whole]:
            self._record(waiting, say)
        return {
            target.label: self._recording(target.name, module)
            for target, module in self._targets
            if module in self._entries
        }

    def _given_digest(self, modules: list[Module]) -> str:
        """Digest the given tests, and the modules, which decide whether they reach anything."""
        files = [self._project.read(t.path) for t in self._targets[0][0].tests if t.path]
        helpers = sorted({path for file in files for path in self._project.imported_files(file)})
        choices = self._settings.project_tests, [module.path for module in modules]
        return digest_of(self._given, list(map(file_digest, helpers)), choices)

    def _files_reaching(self, module: Module) -> dict[str, int]:
        """Map each test or doctest file that may reach `module` to its distance in imports."""
        survey = self._survey
        # A lone function's doctests are read as its examples, and can reach no other.
        doctests = survey.with_doctests - ({module.path} if len(module.functions) < 2 else set())
        given = dict.fromkeys(self._given, 1)
        has_own = self._settings.project_tests and (survey.tests or doctests)
        if not module.path.is_relative_to(self._root) or not has_own:
            return given
        return {
            self._name(file): distance
            for file, distance in survey.distances(module.path).items()
            if file in survey.tests or file in doctests
        } | given

    def _name(self, file: Path) -> str:
        return file.relative_to(self._root).as_posix()

    def _record(self, modules: list[Module], say: Say) -> None:
        deadline = time.monotonic() + self._seconds
        distances, given = dict[str, int](), self._given
        for module in modules:
            done = set(self._entries[module].done)
            for file, distance in self._files(module).items():
                if file not in done:
                    distances[file] = min(distance, distances.get(file, distance))
        mentions = {f: self._survey.mentions(self._root / f, self._words) for f in distances}
        files = sorted(distances, key=lambda f: (f not in given, not mentions[f], distances[f], f))
        if say and len(files) > _FILES_AT_FIRST:
            say(f"Recording the calls of {len(files)} test files, for up to {self._seconds:g} s.")
        python = interpreter_for(modules[0].path, self._settings.python)
        roots = {module.root for module in modules}
        with sandbox_for(
            self._root, files, python, self._settings.env, roots, given.values()
        ) as sandbox:
            for batch in _batches(files):
                for settings, session in sessions_for(self._root, batch, roots, given):
                    self._run(sandbox, settings, session, modules, deadline)
            deadline = time.monotonic() + self._seconds
            for module in modules:
                entry = self._entries[module]
                if not self._replay(sandbox, module, deadline):
                    self._is_cut = True
                    continue
                entry.is_whole = self._files(module).keys() <= set(entry.done)
                if entry.is_whole:
                    entry.done = []
                if self._settings.cache and self._project.is_as_read(module.path):
                    store.save(module.path, entry)

    def _run(
        self,
        sandbox: Sandbox,
        settings: PytestConfiguration,
        session: PytestSession,
        modules: list[Module],
        deadline: float,
    ) -> None:
        files = session.all_files
        entries = {self._name(module.path): self._entries[module] for module in modules}
        done = set.intersection(*(set(entry.done) for entry in entries.values()))
        watched = {
            self._name(module.path): {
                "module": module.name,
                "functions": {str(d.first_line): name for name, d in module.functions.items()},
            }
            for module in modules
        }
        session = replace(
            session,
            done=sorted(test for test in done if file_of(test) in files),
            words=[self._words, self._callers],
            watched=watched,
        )
        has_most_of_the_time = deadline - time.monotonic() > self._seconds / 2
        found, rest = run_session(sandbox, settings, session, deadline)
        # Tracing, or our order of the tests, may be the only cause of a failure, so retry without.
        for file in sorted({file_of(t) for t in found if self._has_failed(t, found[t])}):
            plain = replace(session, files=[file], done=(), words=(), watched={})
            for test, again in run_session(sandbox, settings, plain, deadline)[0].items():
                if again.ending is PytestEnding.PASSED and self._has_failed(
                    test, found.get(test, again)
                ):
                    found[test] = TestOutcome(PytestEnding.NOT_RUN, "it failed only while recorded")
        # A test that outlasts the whole limit would keep every later run from getting further.
        if has_most_of_the_time and set(found.values()) == {OUT_OF_TIME}:
            found[next(iter(found))] = TestOutcome(PytestEnding.NOT_RUN, "it is too slow")
        unfinished = {file_of(test) for test, o in found.items() if o is OUT_OF_TIME}
        if not found and rest is not NO_SUCH_TEST and rest.ending is not PytestEnding.SKIPPED:
            unfinished = set(files)
        self._is_cut |= rest is OUT_OF_TIME or OUT_OF_TIME in found.values()
        collected = {file_of(test) for test in (*found, *session.done)}
        for module in modules:
            entry, own = self._entries[module], self._files(module)
            entry.done += [file for file in files if file not in unfinished]
            entry.done += [test for test, outcome in found.items() if outcome is not OUT_OF_TIME]
            for file in own.keys() & files:
                entry.obstacles.pop(file, None)
                if file not in collected and (cause := cause_for(file, rest)):
                    entry.obstacles[file] = cause
            for test, outcome in found.items():
                is_stopped = outcome.ending is PytestEnding.NOT_RUN and outcome is not OUT_OF_TIME
                if (is_stopped or self._fails_early(test, outcome)) and file_of(test) in own:
                    entry.obstacles[test] = outcome.message
        for test, outcome in found.items():
            self._collect_calls(test, outcome, entries)

    def _has_failed(self, test: str, outcome: TestOutcome) -> bool:
        """Ignore failed doctests, which lack the project's flags here and are judged elsewhere."""
        is_test = self._is_given(test) or self._path_of(test) in self._survey.tests
        return outcome.ending is PytestEnding.FAILED and is_test

    def _fails_early(self, test: str, outcome: TestOutcome) -> bool:
        """Tell whether a given test failed before it reached any module that is checked."""
        has_reached = isinstance(outcome.seen, dict) and outcome.seen.get("reached")
        return self._is_given(test) and outcome.ending is PytestEnding.FAILED and not has_reached

    def _is_given(self, test: str) -> bool:
        return file_of(test) in self._given

    def _collect_calls(
        self, test: str, outcome: TestOutcome, entries: dict[str, store.CachedRecording]
    ) -> None:
        has_failed = self._has_failed(test, outcome)
        match outcome.seen:
            case {"calls": calls, "reached": list(reached)}:
                for seen in seen_calls(calls):
                    accuses = seen.is_broken or seen.ending[0] == "crashed"
                    if not accuses or outcome.ending is PytestEnding.FAILED:
                        self._seen[seen.file].append(seen)
            case _:
                return
        for pair in reached if has_failed or outcome.ending is PytestEnding.PASSED else ():
            match pair:
                case [str(file), str(name)] if entry := entries.get(file):
                    tests = entry.failing if has_failed else entry.passing
                    tests[name] = sorted({*tests.get(name, ()), test})

    def _replay(self, sandbox: Sandbox, module: Module, deadline: float) -> bool:
        seen = [
            each
            for each in self._seen[self._name(module.path)]
            # Another function may have left the state wrong.
            if not (each.is_broken and each.follows_others and self._uses_state(module, each))
        ]
        if not seen:
            return True
        paths = pythonpath_for(module.path.parent)
        program = Program(
            module.file.text, "", module.path, module.name, module.root, search_path=paths
        )
        try:
            found = self._replayed(sandbox, program, seen, deadline)
        except LoadError:  # The check of each function will say why.
            return True
        calls = self._entries[module].calls
        for name, examples in sorted((found or {}).items()):
            calls[name] = merged(calls.get(name, ()), examples)
        return found is not None

    def _replayed(
        self, sandbox: Sandbox, program: Program, seen: list[SeenCall], deadline: float
    ) -> dict[str, list[Example]] | None:
        if not (setup := needed_setup(program, ())):
            with suppress(LoadError):
                return replayed(sandbox, program, seen, deadline)
        program = replace(program, setup=setup or setup_for(program))
        return replayed(sandbox, program, seen, deadline)

    def _uses_state(self, module: Module, seen: SeenCall) -> bool:
        reached = self._project.reach(module, [called_name(seen.function).partition(".")[0]])
        return any(name in owner.state for owner, name in reached)

    def _recording(self, name: str, module: Module) -> Recording:
        entry, distances = self._entries[module], self._files(module)
        broken = [
            file
            for file, why in sorted(entry.obstacles.items())
            if (file in distances or self._is_given(file)) and not is_due_to_sandbox(why)
            if distances.get(file, 1) == 1
            or self._survey.mentions(self._root / file, [_word_for(name)])
        ]
        failing = {name: [*entry.failing.get(name, ()), *broken]} if broken else {}
        notes = self._notes(name, entry, broken)
        return Recording(entry.calls, entry.passing, entry.failing | failing, notes)

    def _notes(self, name: str, entry: store.CachedRecording, broken: list[str]) -> tuple[str, ...]:
        notes = []
        if self._is_cut and not entry.is_whole:
            goes_on = "The next check goes on from there. " if self._settings.cache else ""
            notes.append(
                f"The project's tests were cut off after {self._seconds:g} s. {goes_on}"
                "Raise --time-budget, or give --no-project-tests."
            )
        obstacles = [
            (test, why)
            for test, why in entry.obstacles.items()
            # A failure is always reported.
            if name not in entry.calls or test in broken or why.startswith("it failed")
            if "::" not in test or self._survey.mentions(self._path_of(test), [_word_for(name)])
            if not self._is_given(test)
        ]
        notes += _note_on(obstacles, broken)
        for file in self._given:
            own = [pair for pair in entry.obstacles.items() if file_of(pair[0]) == file]
            notes += _note_on(own, broken)
            if not own and entry.is_whole and file not in self._reaching:
                notes.append(
                    f"No test in {file} reaches a function that is checked. "
                    "See that its tests import this code, are named test_*, and are not skipped."
                )
        if failing := entry.failing.get(name):
            others = f" and {len(failing) - 1} more" if failing[1:] else ""
            notes.append(f"Of the tests that reach it, {failing[0]}{others} failed in the sandbox.")
        return tuple(notes)

    @cached_property
    def _reaching(self) -> set[str]:
        """The files of the tests that reached a target."""
        return {
            file_of(test)
            for target, module in self._targets
            for tests in (self._entries[module].passing, self._entries[module].failing)
            for test in tests.get(target.name, ())
        }

    def _path_of(self, test: str) -> Path:
        return self._root / file_of(test)


def _note_on(obstacles: list[tuple[str, str]], broken: list[str]) -> list[str]:
    if not obstacles:
        return []
    test, why = min(obstacles, key=lambda pair: (pair[0] not in broken, pair))
    others = f" and {len(obstacles) - 1} more" if obstacles[1:] else ""
    why = why.partition("\n")[0].rstrip(".")
    return [f"Learnt nothing from {test}{others}, which could not run: {why}."]


def _word_for(name: str) -> str:
    return called_name(name).rpartition(".")[2]


def _callers_of(words: Sequence[str], modules: Collection[Module]) -> list[str]:
    """Return the functions of these modules that lead to one of the names, through any others."""
    users = defaultdict(set)
    for module in modules:
        for function in functions_in(parse_module(module.file.text)).values():
            for node in ast.walk(function):
                users[last_name(node)].add(function.name)
    return sorted(reachable(words, lambda word: users[word]))


def _batches(files: list[str]) -> Iterator[list[str]]:
    """Yield growing batches, so that the nearest tests run before a large suite is collected."""
    size = _FILES_AT_FIRST
    while files:
        yield files[:size]
        files, size = files[size:], size * 3


def _data_digest(root: Path) -> str:
    return digest_of([(path, file_digest(path)) for path in data_files(root)])

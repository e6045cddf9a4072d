"""Runs the tests that reach some functions, once, and records the calls that they make."""

import ast
import time
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from pathlib import Path
from typing import TypeAlias

from adversarial_validator.errors import InputError
from adversarial_validator.project.spec.examples import Recorded
from adversarial_validator.project.testing.configuration import PytestConfiguration
from adversarial_validator.project.testing.given import given_in, on_disk
from adversarial_validator.project.testing.replaying import seen_calls
from adversarial_validator.project.testing.running import (
    OUT_OF_TIME,
    PytestEnding,
    PytestSession,
    TestOutcome,
    file_of,
    is_due_to_sandbox,
    run_session,
    sandbox_for,
    sessions_for,
)
from adversarial_validator.project.testing.survey import Survey
from adversarial_validator.project.testing.watched import Progress, WatchedModule, load_progress
from adversarial_validator.sandbox import Sandbox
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
        found |= _ProjectRecorder(root, own, project, settings).recordings(say)
    return found


class _ProjectRecorder:
    """Records the tests of one project, resuming from the cache where it can."""

    def __init__(
        self, root: Path, targets: Sequence[Target], project: Project, settings: Settings
    ) -> None:
        self._root, self._project, self._settings = root, project, settings
        budget = settings.time_budget or SECONDS_WITHOUT_MODEL
        self._seconds = max(budget, min(budget + len(targets) - 1, MAX_SECONDS))
        self._is_cut = False
        self._given = given_in(root, targets[0])
        self._given_paths = [tests.path for tests in targets[0].tests if tests.path]
        self._data_digest = cache(_data_digest)

        modules = [(target, project.read(target.path)) for target in targets if target.path]
        self._modules = list(dict.fromkeys(module for _, module in modules))
        self._survey = Survey(root, {module.path for module in self._modules})
        self._code_digest = cache(self._survey.digest)
        self._watched = {m: each for m in self._modules if (each := self._watch(m))}
        self._targets = [(t, self._watched[m]) for t, m in modules if m in self._watched]
        self._words = sorted({_word_for(target.name) for target in targets})

    def recordings(self, say: Say) -> dict[str, Recording]:
        if waiting := [each for each in self._watched.values() if not each.progress.is_whole]:
            self._record(waiting, say)
        return {target.label: self._recording(target.name, each) for target, each in self._targets}

    def _watch(self, module: Module) -> WatchedModule | None:
        """Start on a module, from what the cache has of it. Return None if no test reaches it."""
        if not (files := self._files_reaching(module)):
            return None
        key = self._cache_key(module, [self._root / file for file in files])
        progress = load_progress(module.path, key) if self._settings.cache else Progress(key)
        return WatchedModule(module, self._name(module.path), files, progress)

    def _files_reaching(self, module: Module) -> dict[str, int]:
        """Map each test or doctest file that may reach `module` to its distance in imports."""
        survey = self._survey
        # A lone function's doctests are read as its examples, and can reach no other.
        doctests = survey.with_doctests - ({module.path} if len(module.functions) < 2 else set())
        given = dict.fromkeys(self._given, 1)
        if not (self._settings.project_tests and (survey.tests or doctests)):
            return given
        return {
            self._name(file): distance
            for file, distance in survey.distances(module.path).items()
            if file in survey.tests or file in doctests
        } | given

    def _cache_key(self, module: Module, tests: list[Path]) -> str:
        roots = {module.root, *(module_location(file)[0] for file in tests)}
        # A given test may lie outside the project, and so may load any of its code.
        loaded = self._survey.files if self._given else tests
        return digest_of(
            own_code_digest(),
            self._project.environment(module).digest,
            self._code_digest(frozenset([module.path, *loaded])),
            [self._data_digest(root) for root in sorted(roots)],
            sorted(self._settings.env.items()),
            self._given and self._given_digest,
        )

    @cached_property
    def _given_digest(self) -> str:
        """A digest of the given tests, and of the modules, which decide if they reach anything."""
        files = map(self._project.read, self._given_paths)
        helpers = sorted({path for file in files for path in self._project.imported_files(file)})
        choices = self._settings.project_tests, [module.path for module in self._modules]
        return digest_of(self._given, list(map(file_digest, helpers)), choices)

    def _name(self, file: Path) -> str:
        return file.relative_to(self._root).as_posix()

    def _record(self, watched: list[WatchedModule], say: Say) -> None:
        root, given, deadline = self._root, self._given, time.monotonic() + self._seconds
        files = self._files_left(watched)
        if say and len(files) > _FILES_AT_FIRST:
            say(f"Recording the calls of {len(files)} test files, for up to {self._seconds:g} s.")
        python = interpreter_for(watched[0].module.path, self._settings.python)
        roots = {each.module.root for each in watched}
        words = [self._words, _callers_of(self._words, self._modules)]
        with sandbox_for(root, files, python, self._settings.env, roots, given.values()) as sandbox:
            for batch in _batches(files):
                for settings, session in sessions_for(root, batch, roots, given):
                    self._run(sandbox, settings, replace(session, words=words), watched, deadline)
            deadline = time.monotonic() + self._seconds
            for each in watched:
                if not each.replay(sandbox, self._project, deadline):
                    self._is_cut = True
                elif self._settings.cache and self._project.is_as_read(each.module.path):
                    each.save()

    def _files_left(self, watched: list[WatchedModule]) -> list[str]:
        """Return the files that are still to run, the likeliest to reach a target first."""
        distances: dict[str, int] = {}
        for each in watched:
            for file in each.files.keys() - each.progress.done:
                distances[file] = min(each.files[file], distances.get(file, each.files[file]))

        def rank(file: str) -> tuple[bool, bool, int, str]:
            names_a_target = self._survey.mentions(self._root / file, self._words)
            return file not in self._given, not names_a_target, distances[file], file

        return sorted(distances, key=rank)

    def _run(
        self,
        sandbox: Sandbox,
        settings: PytestConfiguration,
        session: PytestSession,
        watched: list[WatchedModule],
        deadline: float,
    ) -> None:
        done = set.intersection(*(set(each.progress.done) for each in watched))
        session = replace(
            session,
            done=sorted(test for test in done if file_of(test) in session.all_files),
            watched={each.name: each.for_recorder for each in watched},
        )
        has_most_of_the_time = deadline - time.monotonic() > self._seconds / 2
        found, rest = run_session(sandbox, settings, session, deadline)
        # Failed doctests are ignored. They lack the project's flags here, and are judged elsewhere.
        failed = {t for t in found if found[t].ending is PytestEnding.FAILED and self._is_test(t)}
        # Tracing, or our order of the tests, may be the only cause of a failure, so retry without.
        for file in sorted(set(map(file_of, failed))):
            plain = replace(session, files=[file], done=(), words=(), watched={})
            for test, again in run_session(sandbox, settings, plain, deadline)[0].items():
                if again.ending is PytestEnding.PASSED and test in failed:
                    found[test] = TestOutcome(PytestEnding.NOT_RUN, "it failed only while recorded")
                    failed.remove(test)
        # A test that outlasts the whole limit would keep every later run from getting further.
        if has_most_of_the_time and set(found.values()) == {OUT_OF_TIME}:
            found[next(iter(found))] = TestOutcome(PytestEnding.NOT_RUN, "it is too slow")
        self._is_cut |= rest is OUT_OF_TIME or OUT_OF_TIME in found.values()
        for each in watched:
            each.note_files(session, found, rest)
        self._note_tests(found, failed, {each.name: each for each in watched})

    def _note_tests(
        self, found: dict[str, TestOutcome], failed: set[str], watched: dict[str, WatchedModule]
    ) -> None:
        """Hand each module the calls that the tests made, and what stopped the others."""
        for test, outcome in found.items():
            reached = outcome.reached
            is_stopped = outcome.ending is PytestEnding.NOT_RUN and outcome is not OUT_OF_TIME
            fails_early = test in failed and file_of(test) in self._given and not reached
            for each in watched.values() if is_stopped or fails_early else ():
                if file_of(test) in each.files:
                    each.progress.obstacles[test] = outcome.message
            for call in seen_calls(outcome.reported("calls")):
                accuses = call.is_broken or call.ending[0] == "crashed"
                if call.file in watched and (not accuses or outcome.ending is PytestEnding.FAILED):
                    watched[call.file].seen.append(call)
            for file, name in reached:
                if file in watched and (test in failed or outcome.ending is PytestEnding.PASSED):
                    watched[file].note_reached(name, test, has_failed=test in failed)

    def _is_test(self, test: str) -> bool:
        """Tell a test from a doctest."""
        return file_of(test) in self._given or self._root / file_of(test) in self._survey.tests

    def _mentions(self, test: str, name: str) -> bool:
        return self._survey.mentions(self._root / file_of(test), [_word_for(name)])

    def _recording(self, name: str, watched: WatchedModule) -> Recording:
        progress = watched.progress
        broken = [
            test
            for test, why in sorted(progress.obstacles.items())
            if (test in watched.files or file_of(test) in self._given)
            if not is_due_to_sandbox(why)
            if watched.files.get(test, 1) == 1 or self._mentions(test, name)
        ]
        failing = {name: [*progress.failing.get(name, ()), *broken]} if broken else {}
        notes = tuple(self._notes(name, progress, broken))
        return Recording(progress.calls, progress.passing, progress.failing | failing, notes)

    def _notes(self, name: str, progress: Progress, broken: list[str]) -> Iterator[str]:
        if self._is_cut and not progress.is_whole:
            goes_on = "The next check goes on from there. " if self._settings.cache else ""
            yield (
                f"The project's tests were cut off after {self._seconds:g} s. {goes_on}"
                "Raise --time-budget, or give --no-project-tests."
            )
        obstacles = {
            test: why
            for test, why in progress.obstacles.items()
            # A failure is always reported.
            if name not in progress.calls or test in broken or why.startswith("it failed")
            if "::" not in test or self._mentions(test, name)
            if file_of(test) not in self._given
        }
        if obstacles:
            yield _note_on(obstacles, broken)
        for file in self._given:
            if own := {t: why for t, why in progress.obstacles.items() if file_of(t) == file}:
                yield _note_on(own, broken)
            elif progress.is_whole and file not in self._reaching:
                yield (
                    f"No test in {file} reaches a function that is checked. "
                    "See that its tests import this code, are named test_*, and are not skipped."
                )
        if failing := progress.failing.get(name):
            yield f"Of the tests that reach it, {_first_of(failing)} failed in the sandbox."

    @cached_property
    def _reaching(self) -> set[str]:
        """The files of the tests that reached a target."""
        return {
            file_of(test)
            for target, watched in self._targets
            for tests in (watched.progress.passing, watched.progress.failing)
            for test in tests.get(target.name, ())
        }


def _note_on(obstacles: dict[str, str], broken: list[str]) -> str:
    tests = sorted(obstacles, key=lambda test: (test not in broken, test))
    why = obstacles[tests[0]].partition("\n")[0].rstrip(".")
    return f"Learnt nothing from {_first_of(tests)}, which could not run: {why}."


def _first_of(tests: Sequence[str]) -> str:
    return f"{tests[0]} and {len(tests) - 1} more" if tests[1:] else tests[0]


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

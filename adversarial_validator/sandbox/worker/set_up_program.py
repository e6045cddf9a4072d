"""A program that is loaded as its project's tests load it, and called in the middle of them."""

import sys
import warnings
from contextlib import AbstractContextManager
from types import CodeType, FrameType, FunctionType, ModuleType
from typing import Any, NoReturn, Protocol, cast

from ..model import Outcome, Status
from ..protocol import TEST_SECONDS
from ..values import PAUSED_IN, Pause, pauses_in
from . import files
from .guard import Guard
from .loaded_program import LoadedProgram, MakeCall
from .pausing import pausing
from .swapping import Swapper

_MODULE = "_advval_pytest"


class SetupHooks(Protocol):
    """The functions that the source of a `Setup` defines."""

    def start(self) -> None:
        """Prepare the project, and run once each test that may be paused."""

    def rest(self) -> None:
        """Set up the fixtures that apply to every test, for calls that are made outside a test."""

    def wake(self) -> None:
        """Tear those fixtures down again."""

    def rerun(self, test: str, within: AbstractContextManager[None]) -> None:
        """Run a test again, with its body inside the context."""

    def stop_test(self) -> NoReturn: ...

    def is_plugin_code(self, frame: FrameType) -> bool: ...


class SetUpProgram(LoadedProgram):
    def __init__(self, guard: Guard, setup: str) -> None:
        super().__init__(guard)
        self._setup = setup
        self._hooks = cast(SetupHooks, ModuleType(_MODULE))
        self._is_resting = False
        self._swapper: Swapper | None = None
        self._swaps: list[tuple[CodeType, dict[FunctionType, CodeType]]] = []
        # The guard already tracks the databases, and searching the heap is slower than the call.
        files.open_databases = lambda: list(guard.folder.databases)

    def call(self, text: str, target: str, make: MakeCall) -> Outcome:
        pause, *others = pauses_in(text) or [None]
        if others:
            return Outcome(Status.INVALID, message="names two tests")
        should_rest = pause is None
        if self._is_resting != should_rest:
            self._change_fixtures(rests=should_rest)
        if not pause:
            return super().call(text, target, make)
        return self._refresh() or self._call_in_test(text, pause, target, make)

    def _call_in_test(self, text: str, pause: Pause, target: str, make: MakeCall) -> Outcome:
        guard, outcomes = self._guard, list[Outcome]()

        def act(live: Any) -> NoReturn:
            with warnings.catch_warnings():
                guard.note_warnings()
                outcomes.append(make(text, self.scope | {PAUSED_IN: lambda *_: live}))
            guard.clock.start(TEST_SECONDS)  # The fixtures' teardown needs time too.
            self._hooks.stop_test()

        within = pausing(self._namespace["__name__"], pause.inner or target, pause.number, act)
        guard.reset()
        guard.folder.begin_call(is_given_files=True, is_in_test=True)
        guard.run(lambda: self._hooks.rerun(pause.test, within), TEST_SECONDS)
        return next(iter(outcomes), Outcome(Status.INVALID, message="its test did not get there"))

    def _change_fixtures(self, *, rests: bool) -> None:
        """Call `rest` or `wake`, and make the result the state that each call starts from."""
        guard, self._is_resting = self._guard, rests
        self._undo_calls()
        guard.reset()
        guard.run(self._hooks.rest if rests else self._hooks.wake, TEST_SECONDS)
        guard.note_warnings()
        self._take_snapshot()

    def _prepare(self) -> None:
        sys.modules[_MODULE] = module = cast(ModuleType, self._hooks)
        exec(self._setup, vars(module))
        self._guard.is_plugin_code = self._hooks.is_plugin_code
        self._hooks.start()

    def _take_snapshot(self) -> None:
        super()._take_snapshot()
        self._guard.import_has_effects = False  # Any effects came from the project's own tests.

    def _load_again(self) -> None:
        """Do nothing, as a set-up cannot be repeated. Leftover state stays, as between tests."""

    def _undo_calls(self) -> None:
        if self._swapper:
            self._swapper.undo()
        super()._undo_calls()

    def _apply_overlays(self) -> None:
        assert self._loader is not None
        swapper = self._swapper = self._swapper or Swapper(self._guard.filename)
        if not self._compiled_overlays:
            compiled = self._loader.compile_overlay
            self._swaps = [swapper.prepare(each, compiled) for each in self._overlays]
            self._compiled_overlays = [rest for rest, _ in self._swaps]
        for rest, codes in self._swaps:
            exec(rest, self._namespace)
            swapper.swap(codes)

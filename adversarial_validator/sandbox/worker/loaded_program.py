"""Keeps a program loaded, and resets it before each call."""

import _thread
import functools
import gc
import sys
import threading
from collections.abc import Callable, Sequence
from dataclasses import replace
from types import CodeType
from typing import Any

from ..model import Outcome, Program, Status
from ..protocol import LOAD_SECONDS
from ..values import pauses_in
from .failures import describe_failure
from .guard import Guard
from .interpreter import InterpreterState
from .loader import Loader, filename_of
from .snapshot import Snapshot

# An overlay may build a table as it is defined, which a call's small limit is not meant for.
_OVERLAY_SECONDS = 0.5

MakeCall = Callable[[str, dict[str, Any]], Outcome]
"""Evaluates the text of a call in a namespace."""


class LoadFailedError(Exception):
    def __init__(self, outcome: Outcome) -> None:
        self.outcome = outcome


class LoadedProgram:
    def __init__(self, guard: Guard) -> None:
        self._guard = guard
        self._pristine = self._after_loading = InterpreterState()
        self._program: Program | None = None
        self._load_seconds = 0.0
        self._loader: Loader | None = None
        self._snapshot: Snapshot | None = None
        self._overlays: Sequence[str] = ()
        self._compiled_overlays: list[CodeType] = []
        self.overlay_failure: Outcome | None = None
        self._is_used = False
        self._threads = 0
        self._threads_of_import: set[threading.Thread] = set()
        self._namespace: dict[str, Any] = {}
        self._imports: Sequence[str] = ()
        self._imported: dict[str, Any] = {}
        self._modules: set[str] = set()
        self.loads = 0
        """How often the program was loaded. Each load creates new function objects."""

    @property
    def scope(self) -> dict[str, Any]:
        """The names that a call can use."""
        return self._namespace | self._imported if self._imported else self._namespace

    @property
    def is_fit(self) -> bool:
        """Whether more calls can be made: none has run out of memory or left a thread running."""
        return not (self._guard.has_run_out_of_memory or self._has_stray_threads)

    @property
    def _has_stray_threads(self) -> bool:
        return _thread._count() > self._threads

    @property
    def has_work_in_threads(self) -> bool:
        """Whether a thread that a call left running may still do something, as a timer does."""
        if not self._has_stray_threads:
            return False
        started = _working_threads(self._guard.is_project_module) - self._threads_of_import
        return bool(started - _idle_in_pools())

    def load(self, program: Program, seconds: float) -> None:
        """Load `program`, unless it is already loaded. Overlays are set with `use_overlays`."""
        if program != self._program or self._snapshot is None:
            self._program, self._load_seconds = program, seconds
            self._load()

    def use_imports(self, statements: Sequence[str]) -> None:
        """Run the imports that calls need. If one fails, only the calls that use its name fail."""
        if statements == self._imports:
            return
        self._imports, self._imported = statements, {}
        for statement in statements:
            self._guard.reset()
            self._guard.run(functools.partial(exec, statement, {}, self._imported), LOAD_SECONDS)
        self._modules = set(sys.modules)

    def use_overlays(self, *sources: str) -> None:
        self._overlays = [source for source in sources if source]
        self._compiled_overlays = []
        self.overlay_failure = None

    def call(self, text: str, target: str, make: MakeCall) -> Outcome:
        """Make the call `text` of the function `target`, on the program as it was loaded."""
        if pauses_in(text):
            return Outcome(Status.INVALID, message="needs the project's tests")
        return self._refresh() or make(text, self.scope)

    def _refresh(self) -> Outcome | None:
        """Undo earlier calls and apply the overlays. Return an outcome if an overlay fails."""
        if self.overlay_failure is not None:
            return self.overlay_failure
        self._undo_calls()
        self._is_used = True
        if self._overlays:
            self._guard.reset()
            if error := self._guard.run(self._apply_overlays, _OVERLAY_SECONDS):
                failure = describe_failure(error, self._guard)
                self.overlay_failure = replace(failure, status=Status.INVALID, deliberate=False)
        return self.overlay_failure

    def undo_sabotage(self) -> bool:
        """Restore what the runner itself depends on, and return whether a call had changed it."""
        return self._after_loading.restore_essentials()

    def _undo_calls(self) -> None:
        assert self._snapshot is not None
        if not self._is_used:
            return
        self._guard.folder.clean()
        self._restore(self._after_loading)
        if len(sys.modules) != len(self._modules):
            self._forget_late_imports(self._snapshot)
        if not self._snapshot.restore():
            self._load_again()

    def _load_again(self) -> None:
        self._load()

    def _prepare(self) -> None:
        """A plain program needs nothing before its import."""

    def _apply_overlays(self) -> None:
        assert self._loader is not None
        if not self._compiled_overlays:
            self._compiled_overlays = list(map(self._loader.compile_overlay, self._overlays))
        for code in self._compiled_overlays:
            exec(code, self._namespace)

    def _forget_late_imports(self, snapshot: Snapshot) -> None:
        """Drop the project's modules that a call imported, if they may have filled a registry.

        The registry is about to be reset, and only importing them again would refill it.
        """
        late = list(filter(self._guard.is_project_module, sys.modules.keys() - self._modules))
        if late and snapshot.has_changed_contents:
            for name in late:
                del sys.modules[name]
        self._modules = set(sys.modules)

    def _restore(self, state: InterpreterState, *, surroundings: bool = False) -> None:
        state.restore(surroundings=surroundings or self._guard.changed_surroundings)
        self._guard.changed_surroundings = False

    def _load(self) -> None:
        assert self._program is not None
        guard = self._guard
        if self._loader is not None:
            self._loader.unload()
            self._restore(self._pristine, surroundings=True)
            guard.folder.clean()
        self._snapshot = None
        self.loads += 1
        self._loader = loader = Loader(self._program)
        guard.filename = filename_of(self._program)
        guard.is_project_module = loader.is_project_module
        guard.import_has_effects = False
        guard.variables_missed.clear()
        guard.reset()
        known_folders = {*sys.path, *map(str, self._program.roots)}
        if (error := guard.run(lambda: loader.load(self._prepare), self._load_seconds)) is not None:
            failure, asked = describe_failure(error, guard), guard.variables_missed
            missed = tuple(name for name, is_own in asked if is_own or name in failure.message)
            added = [str(folder) for folder in sys.path if folder not in known_folders]
            if type(self) is not LoadedProgram:  # A set-up adds folders on purpose.
                added = []
            raise LoadFailedError(replace(failure, value=", ".join(added), variables=missed))
        self._threads_of_import = _working_threads(loader.is_project_module)
        guard.import_has_effects |= bool(self._threads_of_import)
        self._namespace = vars(loader.module)
        self._take_snapshot()
        statements, self._imports, self._imported = self._imports, (), {}
        self.use_imports(statements)

    def _take_snapshot(self) -> None:
        assert self._loader is not None
        self._snapshot = Snapshot(self._loader.module, self._loader.neighbours())
        self._after_loading = InterpreterState()
        self._guard.folder.keep_present_files()
        self._threads = _thread._count()
        self._is_used = False
        self._modules = set(sys.modules)


def _working_threads(is_project_module: Callable[[str], bool]) -> set[threading.Thread]:
    """Return the other live threads, except daemons of a library's class, such as tqdm's."""
    return {
        thread
        for thread in threading.enumerate()
        if not thread.daemon
        or (home := type(thread).__module__) == "threading"
        or is_project_module(home)
    } - {threading.current_thread()}


def _idle_in_pools() -> set[threading.Thread]:
    """Return the threads of thread pools if every future is done, and otherwise none."""
    if not (pools := sys.modules.get("concurrent.futures.thread")):
        return set()
    futures = (each for each in gc.get_objects() if type(each) is pools._base.Future)
    return set(pools._threads_queues) if all(each.done() for each in futures) else set()

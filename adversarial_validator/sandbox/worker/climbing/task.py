"""Connects the search to the loaded program, within the runner's limits."""

import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from ...climb import Climb, Nearest
from ...model import Outcome, Status
from ..calls import Caller
from ..coverage_runner import Arc
from ..loaded_program import LoadedProgram
from .instrumenting import Instrumented
from .search import BranchSearch, SearchHooks, StopError
from .tracing import ConditionEvent

MAX_STALLS = 12


class ClimbTask:
    def __init__(self, request: dict[str, Any], loaded: LoadedProgram, caller: Caller) -> None:
        """`caller` measures coverage, which most of the search's calls do without."""
        self._climb = Climb(**request["climb"])
        self._loaded = loaded
        self._measured, self._caller = caller, replace(caller, recorder=None)
        self._ends = time.monotonic() + request["seconds"]
        self._code = Instrumented(request["source"], caller.guard.filename, self._climb.lines)
        self._conditions = [compile(each, "<limit>", "eval") for each in self._climb.conditions]
        self._loads = self._stalls = 0

    def run(self, report: Callable[[str, bool], None]) -> list[Nearest]:
        hooks = SearchHooks(self._events, self._arcs, report)
        search = BranchSearch(self._climb, self._code, hooks)
        try:
            search.run()
        finally:
            self._code.remove()
        return list(search.nearest())

    def _arcs(self, call: str) -> frozenset[Arc]:
        return self._call(call, self._measured).arcs

    def _events(self, call: str, values: dict[str, Any]) -> list[ConditionEvent] | None:
        if not all(self._holds(condition, values) for condition in self._conditions):
            return None
        outcome = self._call(call, self._caller)
        if outcome.status in (Status.RETURNED, Status.RAISED, Status.INVALID):
            return self._code.tracer.events
        if outcome.status is not Status.EXITED:
            self._stalls += 1
        return None

    def _holds(self, condition: Any, values: dict[str, Any]) -> bool:
        """Return whether a precondition holds. One that raises passes, and is left to the host."""
        answers, scope = [], self._loaded.scope | values
        self._code.tracer.events = []
        guard, limit = self._caller.guard, self._caller.limit
        guard.run(lambda: answers.append(bool(eval(condition, scope))), limit)
        return False not in answers

    def _call(self, call: str, caller: Caller) -> Outcome:
        loaded = self._loaded
        if not loaded.is_fit or self._stalls > MAX_STALLS or time.monotonic() > self._ends:
            raise StopError
        events: list[ConditionEvent] = []

        def make(text: str, scope: dict[str, Any]) -> Outcome:
            if self._loads != loaded.loads:
                self._loads = loaded.loads
                self._code.install()
            self._code.tracer.events = events
            outcome = caller.make(text, scope)
            self._code.tracer.events = []  # A test's own calls of the function do not count.
            return outcome

        self._code.tracer.events = []
        outcome = loaded.call(call, caller.target, make)
        if loaded.overlay_failure:
            raise StopError
        self._code.tracer.events = events
        return outcome

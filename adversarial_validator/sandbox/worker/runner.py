"""The confined process that loads programs and calls them, one request at a time."""

import functools
import os
import sys
import threading
import traceback
from dataclasses import replace
from os import write as _write  # bound now, in case the code under test patches `os`
from pathlib import Path
from typing import Any, NoReturn

from .. import protocol
from ..confinement import Access, Mechanism
from ..model import FakeCall, Outcome, Program, Status, meets
from ..protocol import ReplyKind, RunnerSettings, RunnerTask
from ..values import pauses_in
from .branches import find_branches
from .calls import Caller
from .climbing.task import ClimbTask
from .coverage_runner import ArcRecorder
from .failures import describe_failure
from .guard import Guard
from .loaded_program import LoadedProgram, LoadFailedError
from .probes import probe
from .set_up_program import SetUpProgram

# Stacks count against the memory cap, and the usual 8 MB would allow few threads.
_THREAD_STACK_BYTES = 2 * 2**20

RunnerRequest = dict[str, Any]


def _expected(status: str, value: str, exception: str, calls: list[list[Any]]) -> Outcome:
    fake_calls = tuple(FakeCall(*call) for call in calls)
    return Outcome(Status(status), value, exception=exception, fake_calls=fake_calls)


class ConfinedRunner:
    """Serves the host's requests from inside the confined process."""

    def __init__(
        self, channel: int, settings: RunnerSettings, access: Access, failures: dict[Mechanism, str]
    ) -> None:
        """`failures` says why any mechanism of the confinement is off."""
        sys.dont_write_bytecode = True
        threading.stack_size(_THREAD_STACK_BYTES)
        self._channel = channel
        self._failures = failures
        self._project = tuple(map(Path, settings.project))
        self._token = 0
        self._guard = guard = Guard(access, settings.variables, lambda: self._give_up(None))
        setup = settings.setup
        self._loaded = SetUpProgram(guard, setup) if setup else LoadedProgram(guard)
        self._recorder = functools.lru_cache(maxsize=8)(ArcRecorder)

    def serve(self, request: RunnerRequest) -> None:
        self._token = request["token"]
        self._send(ReplyKind.ACCEPTED)
        tasks = {
            RunnerTask.RUN: self._run,
            RunnerTask.SCREEN: self._screen,
            RunnerTask.BRANCHES: self._branches,
            RunnerTask.CLIMB: self._climb,
            RunnerTask.PROBE: self._probe,
        }
        try:
            tasks[RunnerTask(request["task"])](request)
        except LoadFailedError as error:
            self._send(ReplyKind.LOAD_FAILED, protocol.encode_outcome(error.outcome))
        except MemoryError as error:  # the code's globals hold nearly all of it
            self._guard.release_reserve()
            self._give_up(error)
        except Exception as error:
            if self._loaded.undo_sabotage():
                self._end(Outcome(Status.EXITED, message="broke the interpreter that ran it"))
            self._send(ReplyKind.FAILED, traceback.format_exception_only(error)[-1].strip())
        else:
            self._guard.folder.clean()  # Otherwise the host must kill us to clean up.
            self._send(ReplyKind.DONE, self._loaded.is_fit)

    def _run(self, request: RunnerRequest) -> None:
        target = self._load(request)
        loaded, guard = self._loaded, self._guard
        recorder = self._recorder(request["source"], guard.filename) if request["measure"] else None
        make = Caller(guard, target, request["limit"], recorder, watches_arguments=True).make
        stalls_left = request["max_stalls"]
        loaded.use_overlays(request["overlay"])
        for index, text in enumerate(request["calls"]):
            goes_on = index and request["keep_state"] and not pauses_in(text)
            if goes_on and loaded.overlay_failure is None:
                outcome = make(text, loaded.scope)
            else:
                outcome = loaded.call(text, target, make)
            # A thread that the call started may touch files after the call has returned.
            is_late = guard.outside_use and not pauses_in(text)
            if (loaded.has_work_in_threads or is_late) and not outcome.outside_use:
                outcome = replace(outcome, outside_use="left work running")
            if guard.variables_read:
                outcome = replace(outcome, variables=tuple(sorted(guard.variables_read)))
            self._send(ReplyKind.RESULT, protocol.encode_outcome(outcome))
            if outcome.status in (Status.HUNG, Status.EXHAUSTED):
                stalls_left -= 1
            if stalls_left <= 0 or not (request["keep_state"] or loaded.is_fit):
                return

    def _screen(self, request: RunnerRequest) -> None:
        target = self._load(request)
        loaded, make = self._loaded, Caller(self._guard, target, request["limit"]).make
        expectations = [
            (text, row and _expected(*row), frozenset(lines))
            for text, row, lines in request["expectations"]
        ]
        remaining = expectations[request["already_held"] :]
        for overlay, line in request["overlays"]:
            loaded.use_overlays(request["overlay"], overlay)
            held, is_broken, is_fit = 0, False, True
            for text, expected, lines in remaining:
                if not line or not lines or line in lines:
                    outcome = loaded.call(text, target, make)
                    is_broken, is_fit = not meets(outcome, expected), loaded.is_fit
                if not is_broken:
                    held += 1
                if is_broken or not is_fit:
                    break
                if held == request["held_at_once"]:
                    self._send(ReplyKind.HELD, held)
                    held = 0
            if is_broken or held:
                self._send(ReplyKind.BROKEN if is_broken else ReplyKind.HELD, held)
            if not is_fit:
                return
            remaining = expectations

    def _branches(self, request: RunnerRequest) -> None:
        try:
            compile(request["source"].removeprefix("\ufeff"), "<subject>", "exec")
        except (SyntaxError, ValueError) as error:
            self._guard.reset()
            failure = describe_failure(error, self._guard)
            raise LoadFailedError(replace(failure, line=getattr(error, "lineno", None))) from error
        self._send(ReplyKind.LOADED)
        self._send(ReplyKind.RESULT, find_branches(request["source"], request["line"]))

    def _climb(self, request: RunnerRequest) -> None:
        target = self._load(request)
        self._loaded.use_overlays(request["overlay"])
        recorder = self._recorder(request["source"], self._guard.filename)
        caller = Caller(self._guard, target, request["limit"], recorder)
        task = ClimbTask(request, self._loaded, caller)
        self._send(ReplyKind.RESULT, task.run(lambda *row: self._send(ReplyKind.FOUND, row)))

    def _probe(self, request: RunnerRequest) -> None:
        self._send(ReplyKind.LOADED)
        self._send(ReplyKind.RESULT, probe(self._guard, self._failures, Path(request["decoy"])))

    def _load(self, request: RunnerRequest) -> str:
        """Load the request's program, and return the bare name of its function."""
        path = request["path"] and Path(request["path"])
        program = Program(request["source"], "", path, request["module"], search_path=self._project)
        program = replace(program, omitted=tuple(request["omitted"]))
        self._loaded.load(program, request["load_seconds"])
        self._loaded.use_imports(request["imports"])
        self._send(ReplyKind.LOADED)
        name: str = request["name"]
        name = name.removesuffix("[setter]")
        return "_" if name.endswith("]") else name.rpartition(".")[2]

    def _give_up(self, error: BaseException | None) -> NoReturn:
        self._end(describe_failure(error, self._guard))

    def _end(self, outcome: Outcome) -> NoReturn:
        self._send(ReplyKind.FATAL, protocol.encode_outcome(outcome))
        os._exit(1)

    def _send(self, kind: ReplyKind, payload: object = None) -> None:
        data = protocol.encode((self._token, kind, payload))
        if opened := self._guard.modules_opened:  # The host must learn their secrets first.
            data = (
                protocol.encode((self._token, ReplyKind.OPENED, [[name] for name in opened])) + data
            )
            opened.clear()
        while data:
            data = data[_write(self._channel, data) :]

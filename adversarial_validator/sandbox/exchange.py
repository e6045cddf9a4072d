"""Sends a request to a runner, and turns a lost runner into the outcome of a call."""

import signal
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any

from . import protocol
from .load_errors import load_error
from .masking import Mask
from .model import Outcome, Program, Status
from .process import Worker, check_deadline
from .protocol import ProtocolError, ReplyKind

_SLACK_SECONDS = protocol.IMPORT_SECONDS + protocol.RENDER_SECONDS


class RunnerExchange:
    """Sends requests about one program to one worker, until a deadline."""

    def __init__(
        self, worker: Worker, program: Program, mask: Mask, deadline: float | None
    ) -> None:
        self._worker = worker
        self._program = program
        self._load_error = partial(load_error, path=program.path, python=worker.python)
        self._deadline = deadline
        self._mask = mask
        mask.use(program)

    def decode(self, payload: object) -> Outcome:
        return self._mask.hide(protocol.decode_outcome(payload))

    def request(
        self,
        task: protocol.RunnerTask,
        fields: Mapping[str, object],
        limit: float,
        on_reply: Callable[[ReplyKind, Any], None],
    ) -> Outcome | None:
        """Pass each reply to `on_reply`. If the runner is lost, return the fatal call's outcome."""
        program = self._program
        roots = tuple(root.resolve() for root in program.roots)
        load_seconds = protocol.SETUP_SECONDS if program.setup else protocol.LOAD_SECONDS
        request = {
            "task": task,
            "source": program.source,
            "name": program.name,
            "path": program.path and str(program.path.absolute()),
            "module": program.module,
            "omitted": program.omitted,
            "imports": program.imports,
            "limit": limit,
            "load_seconds": load_seconds,
            **self._mask.reveal(fields),
        }
        if program.setup:
            limit += protocol.TEST_SECONDS
        check_deadline(self._deadline)
        try:
            self._worker.submit(request, roots, self._deadline)
            if failure := self._follow(ReplyKind.LOADED, load_seconds, _expect_nothing):
                raise self._load_error(failure)
            replies_owed = 0 if fields.get("calls") == [] else 1
            return self._follow(ReplyKind.DONE, limit, on_reply, replies_owed)
        except BaseException:
            self._worker.stop_runner()  # it may be in the middle of a call
            raise

    def _follow(
        self,
        until: ReplyKind,
        limit: float,
        on_reply: Callable[[ReplyKind, Any], None],
        replies_owed: int = 0,
    ) -> Outcome | None:
        # The runner keeps its own time. This is for code that has disabled those timers.
        patience = protocol.wall_seconds(limit) + _SLACK_SECONDS
        try:
            while True:
                kind, payload = self._worker.receive(patience, self._deadline)
                if kind is ReplyKind.OPENED:
                    self._mask.learn(_modules_in(payload))
                    continue
                if kind is until:
                    if replies_owed > 0:  # asking again would never end
                        raise ProtocolError("done with nothing done")
                    if payload is False:
                        self._worker.stop_runner()
                    return None
                if kind is ReplyKind.LOAD_FAILED:
                    raise self._load_error(self.decode(payload))
                if kind is ReplyKind.FATAL:
                    self._worker.stop_runner()
                    return self.decode(payload)
                on_reply(kind, payload)
                replies_owed -= 1
        except EOFError:
            return _ended(self._worker.stop_runner(), limit)
        except TimeoutError:
            self._worker.stop_runner()
            return _killed(limit)
        except ProtocolError:
            self._worker.stop_runner()
            return Outcome(Status.FORBIDDEN, message="tried to write to the sandbox's own channel")


def _modules_in(payload: object) -> list[Path]:
    paths = (Path(name) for [name] in protocol.decode_table(payload, [str]))
    return [path for path in paths if path.is_absolute() and path.is_file()]


def _expect_nothing(kind: ReplyKind, _payload: object) -> None:
    raise ProtocolError(f"an unexpected {kind} reply")


def _killed(limit: float) -> Outcome:
    message = f"ran past its limit of {limit:g} s and had to be killed"
    return Outcome(Status.HUNG, message=message, seconds=limit)


def _ended(exit_code: int | None, limit: float) -> Outcome:
    if exit_code == -signal.SIGVTALRM:
        return _killed(limit)
    if exit_code is None:
        message = "lost its process"
    elif exit_code < 0:
        message = f"ended its process with signal {-exit_code} ({signal.strsignal(-exit_code)})"
    else:
        message = f"ended its process with exit code {exit_code}"
    return Outcome(Status.EXITED, message=message)

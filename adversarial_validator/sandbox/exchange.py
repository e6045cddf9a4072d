"""Sends a request to a runner, and turns a failed load or a lost runner into a clear report."""

import re
import signal
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from ..errors import LoadError
from . import protocol
from .masking import Mask
from .model import Outcome, Program, Status
from .process import Worker, check_deadline
from .protocol import ProtocolError, ReplyKind

_SLACK_SECONDS = protocol.IMPORT_SECONDS + protocol.RENDER_SECONDS
_MOUNTS = Path("/proc/self/mounts")
_MISSING_FIELD = re.compile(r"^(\w+)\n +[Ff]ield required", re.MULTILINE)


class RunnerExchange:
    """Sends requests about one program to one worker, until a deadline."""

    def __init__(
        self, worker: Worker, python: Path, program: Program, mask: Mask, deadline: float | None
    ) -> None:
        self._worker = worker
        self._python = python
        self._program = program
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
        request = {
            "task": task,
            "source": program.source,
            "name": program.name,
            "path": program.path and str(program.path.absolute()),
            "module": program.module,
            "omitted": program.omitted,
            "imports": program.imports,
            "limit": limit,
            **self._mask.reveal(fields),
        }
        load_seconds = protocol.SETUP_SECONDS if program.setup else protocol.LOAD_SECONDS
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

    def _load_error(self, failure: Outcome) -> LoadError:
        return LoadError(self._load_failure(failure) + _variables_hint(failure))

    def _load_failure(self, failure: Outcome) -> str:
        subject = self._program.path or "The code"
        place = f"on import, line {failure.line}" if failure.line else "on import"
        remedy = 'Move work that is not a definition under `if __name__ == "__main__":`.'
        is_unread = failure.status is Status.FORBIDDEN or "ImportError" in failure.type_names
        if is_unread and (drive := _windows_drive_of(self._program.path)):
            return (
                f"{subject} cannot be imported: the sandbox cannot read {drive}, a Windows "
                "drive. Move the project into WSL's own files, such as your home folder."
            )
        if failure.status is Status.EXITED:
            return f"{subject} exits {place}: it {failure.message}. {remedy}"
        if failure.status is Status.FORBIDDEN:
            remedy = f"The sandbox lets a module read only code and package data. {remedy}"
        if failure.status is not Status.RAISED:
            return f"{subject} was stopped {place}: it {failure.message}. {remedy}"
        if "ImportError" in failure.type_names and failure.value:
            remedy = (
                f"It adds {failure.value} to sys.path, and the sandbox reads only the folders "
                "that are there from the start. List it in pytest's `pythonpath` or in PYTHONPATH."
            )
        elif "circular import" in failure.message:
            remedy = (
                "Its modules import each other, which works in one order only. "
                'Name the one that comes first under [tool.advval], as setup = "MODULE".'
            )
        elif "ImportError" in failure.type_names:
            remedy = (
                f"The interpreter in use is {self._python}. Install what is missing there, "
                "or name the project's own with --python."
            )
        else:
            remedy = (
                "Mend that first. If the project must be set up before this import, "
                'name a module that does so under [tool.advval], as setup = "MODULE".'
            )
        return f"{subject} fails {place}: {failure.exception}: {failure.message}. {remedy}"


def _windows_drive_of(path: Path | None) -> str:
    """Return the Windows drive that holds `path`, if any. Landlock fails on WSL's 9p mounts."""
    if not path or not _MOUNTS.exists():
        return ""
    rows = map(str.split, _MOUNTS.read_text(errors="replace").splitlines())
    above = [(place, kind) for _, place, kind, *_ in rows if path.is_relative_to(place)]
    place, kind = max(above, key=lambda each: len(each[0]), default=("", ""))
    return place if kind == "9p" else ""


def _variables_hint(failure: Outcome) -> str:
    asked = list(dict.fromkeys(failure.variables))
    # Pydantic reads all variables at once, so only its message says which are missing.
    fields = [name.upper() for name in _MISSING_FIELD.findall(failure.message)]
    names = fields or [name for name in asked if name in failure.message] or asked[-3:]
    flags = " ".join(f"--env {name}=VALUE" for name in names)
    if fields:
        flags += ", with any env_prefix before the name"
    if failure.exception == "ValidationError" or ".env'" in failure.message:
        flags = flags or "--env NAME=VALUE"
    if not flags or "ImportError" in failure.type_names:
        return ""
    return f" The sandbox has none of your variables: to set what it needs, give {flags}."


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

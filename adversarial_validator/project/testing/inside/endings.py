"""Works out how a test ended, and whether the code or the sandbox caused a failure."""

import errno
import os
import sys
import traceback
from pathlib import Path
from typing import Any, NamedTuple

from .job import GIVEN, JOB, test_paths

_LIMITS = (errno.ENOSYS, errno.ENOMEM, errno.EFBIG, errno.EMFILE, errno.EXDEV)
_ASK_FOR_OTHERS = ("os", "collections", "_collections_abc", "_advval_sandbox")
_WORST_FIRST = ["failed", "not_run", "skipped", "passed"]

lacking: list[str] = []
"""The project's options and plugins that pytest could not take here."""
missed_variables: list[str] = []
"""The absent variables that the project's code asked for, on import or in this test."""
skipped_changes: list[str] = sys.modules["_advval_sandbox.worker.allowances"].skipped_changes


class EndingReport(NamedTuple):
    kind: str
    message: str
    line: int


class WatchedEnvironment(dict[Any, Any]):
    """Backs `os.environ`, and notes in `missed_variables` each absent name that is asked for."""

    def __missing__(self, name: bytes) -> bytes:
        frame: Any = sys._getframe(1)
        while str(frame.f_globals.get("__name__")).partition(".")[0] in _ASK_FOR_OTHERS:
            frame = frame.f_back
        asker = frame.f_code.co_filename
        if asker.startswith(JOB["root"]) and "site-packages" not in asker:
            missed_variables.append(os.fsdecode(name))
        raise KeyError(name)


def ending(kind: str, message: str = "", line: int = 0) -> EndingReport:
    if kind == "failed" and lacking:
        kind, message = "not_run", f"it failed without {lacking[0]}"
    return EndingReport(kind, message.replace(JOB["root"] + os.sep, "")[:600], line)


def worst(endings: list[EndingReport]) -> EndingReport:
    unseen = ending("not_run", "a plugin or conftest.py kept it from running")
    return min(endings, key=lambda each: _WORST_FIRST.index(each.kind), default=unseen)


def ending_of(error: BaseException, suffix: str = "") -> EndingReport:
    cause: BaseException | None = error
    seen = set()
    while cause is not None and id(cause) not in seen:
        if reason := _obstacle(cause):
            return ending("not_run", reason)
        seen.add(id(cause))
        cause = cause.__cause__ or cause.__context__
    if skipped_changes:
        return ending("not_run", f"the sandbox skipped its call of os.{skipped_changes[0]}")
    lines = [frame.lineno for frame in own_frames(error) if frame.filename in test_paths()]
    return ending("failed", in_words(error)[:500] + suffix, (lines[0] or 0) if lines else 0)


def _obstacle(error: BaseException) -> str:
    """Explain how the environment, and not the code, caused the error. Return "" if it did not."""
    if isinstance(error, ImportError) and not (error.path or "").startswith(JOB["root"]):
        return f"an import is missing: {error}"
    if isinstance(error, PermissionError) and (error.errno in (1, 13) or "tried to" in str(error)):
        return f"the sandbox refused something: {error}"
    if isinstance(error, MemoryError) or (isinstance(error, OSError) and error.errno in _LIMITS):
        return "it reached a limit of the sandbox"
    if type(error).__name__ == "FixtureLookupError":
        return f"the fixture {getattr(error, 'argname', '')!r} is missing"
    files = [frame.filename for frame in traceback.extract_tb(error.__traceback__)]
    if isinstance(error, KeyError) and files and files[-1] in ("<frozen os>", os.__file__):
        return f"it needs the environment variable {error}"
    if isinstance(error, SyntaxError) and str(error.filename).endswith(".py"):
        return f"this Python cannot parse {Path(str(error.filename)).name}"
    if "async def functions are not natively supported" in in_words(error):
        return "no plugin for async tests is installed"
    if type(error).__name__ in ("Interrupted", "DeadlineExceeded", "FailedHealthCheck"):
        return "it ran out of time"
    return ""


def own_frames(error: BaseException) -> list[traceback.FrameSummary]:
    frames = traceback.extract_tb(error.__traceback__)
    return [frame for frame in frames if frame.filename.startswith((JOB["root"], str(GIVEN)))]


def in_words(error: BaseException) -> str:
    return "".join(traceback.format_exception_only(type(error), error)).strip()

"""Turns what stopped a piece of code into an outcome."""

import errno

from ..model import Outcome, Status
from ..protocol import MEMORY_BYTES, RENDER_SECONDS
from ..values.rendering import printable
from . import frames
from .fakes import Raises
from .guard import Guard

_MAX_MESSAGE = 300


def type_names(value: object) -> tuple[str, ...]:
    return tuple([base.__name__ for base in type(value).__mro__])


def describe_failure(error: BaseException | None, guard: Guard) -> Outcome:
    """Return the outcome of code that broke a rule of `guard`, or else raised `error`."""
    if breach := guard.breach:
        return Outcome(breach.status, message=_brief(breach.message), line=breach.line)
    assert error is not None
    entries = frames.entries(error)
    lines = [entry.tb_lineno for entry in entries if frames.file_of(entry) == guard.filename]
    line = lines[-1] if lines else None
    if isinstance(error, SyntaxError) and error.filename == guard.filename:
        line = error.lineno
    is_deliberate = bool(entries) and (
        _is_from_fake(error)
        or _reads_an_unconstructed_error(error)
        or (guard.is_project_code(entries[-1].tb_frame) and frames.is_raise_statement(entries[-1]))
    )
    message = _message(error, guard)
    if isinstance(error, SystemExit):
        return Outcome(Status.EXITED, message=f"raised SystemExit({message})", line=line)
    if entries and guard.is_plugin_code(entries[-1].tb_frame):
        return Outcome(Status.FORBIDDEN, message=f"was refused by a plugin ({message})", line=line)
    if not is_deliberate and (refusal := _refusal(error, message)):
        return Outcome(refusal[0], message=refusal[1], line=line)
    return Outcome(
        Status.RAISED,
        type_names=type_names(error),
        exception=type(error).__name__,
        message=message,
        deliberate=is_deliberate,
        line=line,
    )


def _is_from_fake(error: BaseException) -> bool:
    """Return whether a fake raised `error`, or an error that a library has wrapped in it."""
    grouped = error.args[-1] if "BaseExceptionGroup" in type_names(error) else ()
    return any(
        entry.tb_frame.f_code is Raises.throw.__code__
        for each in (error, error.__cause__, *grouped)
        if isinstance(each, BaseException)
        for entry in frames.entries(each)[-1:]
    )


def _reads_an_unconstructed_error(error: BaseException) -> bool:
    """Return whether the code missed an attribute on a fake's error, whose `__init__` never ran."""
    owner = error.obj if type(error) is AttributeError else None
    return issubclass(type(owner), BaseException) and "is_unconstructed" in vars(owner)


def _refusal(error: BaseException, message: str) -> tuple[Status, str] | None:
    """Recognise the errors that the confinement causes, which are no fault of the code's logic."""
    code = error.errno if isinstance(error, OSError) else None
    if isinstance(error, MemoryError) or code == errno.ENOMEM:
        return Status.EXHAUSTED, f"needed more than {MEMORY_BYTES // 2**20} MB of memory"
    if code in (errno.EFBIG, errno.EMFILE, errno.ENOSPC) or message == "can't start new thread":
        return Status.EXHAUSTED, f"reached a limit of the sandbox ({message})"
    if isinstance(error, PermissionError) or code in (errno.ENOSYS, errno.EXDEV):
        return Status.FORBIDDEN, f"was refused by the sandbox ({message})"
    return None


def _message(error: BaseException, guard: Guard) -> str:
    texts: list[str] = []
    # `__str__` is the code's own, and may fail or never return.
    guard.run(lambda: texts.append(str(error)), RENDER_SECONDS)
    return _brief(texts[0]) if texts else ""


def _brief(text: str) -> str:
    text = printable(text[: 10 * _MAX_MESSAGE])
    return text if len(text) <= _MAX_MESSAGE else text[: _MAX_MESSAGE - 3] + "..."

"""What stack frames and tracebacks say about the code under test."""

import dis
from collections.abc import Iterator
from types import CodeType, FrameType, TracebackType

OVERLAY_FILE = "<overlay>"

_IMPORT_MACHINERY = ("<frozen importlib", "<frozen zipimport")
_RAISE = dis.opmap["RAISE_VARARGS"]


def entries(error: BaseException) -> list[TracebackType]:
    """Return the entries of the traceback of `error`, outermost first."""
    found = []
    entry = error.__traceback__
    while entry is not None:
        found.append(entry)
        entry = entry.tb_next
    return found


def file_of(entry: TracebackType) -> str:
    return entry.tb_frame.f_code.co_filename


def is_raise_statement(entry: TracebackType) -> bool:
    """Return whether the frame stopped at a `raise` or a failed `assert`."""
    return entry.tb_frame.f_code.co_code[entry.tb_lasti] == _RAISE


def current_line(frame: FrameType | None, filename: str) -> int | None:
    """Return the innermost line of `filename` on the stack."""
    for outer in _outwards(frame):
        if outer.f_code.co_filename == filename:
            # The jump that closes a loop, where signals arrive, may belong to no line.
            return outer.f_lineno or _last_line_before(outer)
    return None


def line_in_module(frame: FrameType, module: str) -> int:
    """Return the innermost line of `module` on the stack, or 0."""
    inside = (each for each in _outwards(frame) if each.f_globals.get("__name__") == module)
    return next((each.f_lineno or 0 for each in inside), 0)


def is_importing(frame: FrameType | None, filename: str) -> bool:
    """Return whether `frame` is busy importing a module other than `filename`."""
    for outer in _outwards(frame):
        if outer.f_code.co_filename in (filename, OVERLAY_FILE):
            return False
        if is_import_machinery(outer):
            return True
    return False


def being_imported(frame: FrameType) -> FrameType | None:
    """Return the top-level frame of the innermost module that `frame` is helping to import."""
    for outer in _outwards(frame):
        if outer.f_code.co_name == "<module>" and outer.f_back:
            is_loaded = outer.f_back.f_code.co_name == "exec_module"
            if is_loaded or is_import_machinery(outer.f_back):
                return outer
    return None


def modules_running(frame: FrameType) -> list[FrameType]:
    """Return the top-level frames of the modules that are being imported, innermost first."""
    return [outer for outer in _outwards(frame) if outer.f_code.co_name == "<module>"]


def is_within(frame: FrameType, code: CodeType) -> bool:
    return any(outer.f_code is code for outer in _outwards(frame))


def is_import_machinery(frame: FrameType) -> bool:
    return frame.f_code.co_filename.startswith(_IMPORT_MACHINERY)


def _outwards(frame: FrameType | None) -> Iterator[FrameType]:
    while frame is not None:
        yield frame
        frame = frame.f_back


def _last_line_before(frame: FrameType) -> int:
    lines = [line for start, _, line in frame.f_code.co_lines() if line and start <= frame.f_lasti]
    return lines[-1] if lines else frame.f_code.co_firstlineno

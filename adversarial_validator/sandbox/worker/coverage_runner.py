"""Records the jumps between lines that one call makes, with coverage.py's tracer.

The tracer is driven directly, because going through a `Coverage` object and its database
would cost several times as much as a small call.
"""

import ast
import functools
import sys
from collections.abc import Callable
from types import FrameType
from typing import Any

from coverage.disposition import FileDisposition, disposition_init
from coverage.parser import PythonParser
from coverage.pytracer import PyTracer

from . import frames

try:
    from coverage.tracer import CFileDisposition, CTracer
except ImportError:  # the C tracer is built for the host's version of Python
    _TRACER: Any = PyTracer
    _DISPOSITION: Any = FileDisposition
    _ARCS_ARE_PACKED = False
else:
    _TRACER, _DISPOSITION, _ARCS_ARE_PACKED = CTracer, CFileDisposition, True

Arc = tuple[int, int]


@functools.lru_cache(maxsize=16)
def analyse(source: str) -> PythonParser:
    """Return coverage.py's analysis of `source`, in which no pragma excludes anything."""
    parser = PythonParser(text=source.removeprefix("\ufeff") or "\n")
    parser.parse_source()
    parser.arcs()  # also prepares the translation of jumps out of `with` blocks
    return parser


class ArcRecorder:
    def __init__(self, source: str, filename: str) -> None:
        self._source = source
        self._filename = filename
        self._parser = analyse(source)
        self._recorded: set[Any] = set()
        self._translate = functools.lru_cache(maxsize=1024)(self._translated)
        self._tracer = tracer = _TRACER()
        tracer.data = {filename: self._recorded}
        tracer.trace_arcs = True
        tracer.should_trace = self._disposition
        tracer.should_trace_cache = {}
        tracer.lock_data = tracer.unlock_data = tuple  # one thread: any cheap callable will do
        tracer.warn = lambda *_, **__: None
        # The C tracer reads these without checking that they were set.
        tracer.should_start_context = tracer.switch_context = tracer.concur_id_func = None
        tracer.check_include = tracer.disable_plugin = None
        tracer.file_tracers = {}

    def record(self, action: Callable[[], None]) -> None:
        self._recorded.clear()
        # Started afresh each time, since an error in the tracer, such as a RecursionError,
        # makes Python remove it.
        self._tracer.start()
        try:
            action()
        finally:
            self._tracer.stop()
            sys.settrace(None)

    def arcs(self, error: BaseException | None) -> frozenset[Arc]:
        """Return the arcs of the last action. `error` is what it raised, if anything."""
        return self._translate(frozenset(self._recorded), self._failed_lines(error))

    def _disposition(self, filename: str, _frame: FrameType) -> Any:
        disposition = disposition_init(_DISPOSITION, filename)
        disposition.trace = filename == self._filename
        disposition.source_filename = filename
        return disposition

    def _failed_lines(self, error: BaseException | None) -> frozenset[int]:
        if error is None:
            return frozenset()
        return frozenset(
            self._parser.first_line(entry.tb_lineno)
            for entry in frames.entries(error)
            if frames.file_of(entry) == self._filename
            and entry.tb_lineno
            and not frames.is_raise_statement(entry)
        )

    def _translated(self, recorded: frozenset[Any], failed_lines: frozenset[int]) -> frozenset[Arc]:
        first_line = self._parser.first_line
        raw = map(_unpacked, recorded) if _ARCS_ARE_PACKED else recorded
        taken = [
            (line, to_line)
            for line, to_line in raw
            if first_line(line) not in failed_lines or not self._is_way_out(line, to_line)
        ]
        # A jump out of a `with` block is known by the first lines of its statements.
        arcs = self._parser.translate_arcs(taken)
        arcs |= self._parser.translate_arcs(arcs)
        return frozenset(arc for arc in arcs if arc[0] != arc[1])

    def _is_way_out(self, line: int, to_line: int) -> bool:
        """Return whether an exception can make this jump, which looks like a false condition."""
        to_line = self._parser.first_line(to_line)
        return to_line < 0 or any(line in block for block in self._cleanups.get(to_line, ()))

    @functools.cached_property
    def _cleanups(self) -> dict[int, list[range]]:
        """The lines that a `with` or a `finally` guards, by the line at which it cleans up."""
        cleanups: dict[int, list[range]] = {}
        for node in ast.walk(ast.parse(self._source.removeprefix("\ufeff"))):
            if isinstance(node, ast.With | ast.AsyncWith):
                guarded = range(node.body[0].lineno, (node.end_lineno or 0) + 1)
                cleanups.setdefault(node.lineno, []).append(guarded)
            elif isinstance(node, ast.Try) and node.finalbody:
                start = node.finalbody[0].lineno
                cleanups.setdefault(start, []).append(range(node.lineno, start))
        return cleanups


def _unpacked(packed: int) -> Arc:
    """Unpack an arc from the C tracer's integer: two 28-bit lines, then their two signs."""
    line, to_line = packed & (2**28 - 1), (packed >> 28) & (2**28 - 1)
    return -line if packed >> 56 & 1 else line, -to_line if packed >> 57 & 1 else to_line

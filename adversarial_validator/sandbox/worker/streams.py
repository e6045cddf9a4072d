"""Standard streams for the code under test: output is captured, and input is refused."""

import io
import sys
from collections.abc import Callable
from typing import Any, NoReturn

MAX_OUTPUT_BYTES = 2**20
_KEPT_BYTES = 20_000


class Streams:
    def __init__(self, on_flood: Callable[[], NoReturn], on_read: Callable[[], NoReturn]) -> None:
        self._on_flood = on_flood
        self._on_read = on_read
        self._open()

    def _open(self) -> None:
        self._output = _Sink(1, self._on_flood)
        self._errors = _Sink(2, self._on_flood)
        self._stdin = _as_text(_Refusal(self._on_read))
        self._stdout = _as_text(self._output)
        self._stderr = _as_text(self._errors)

    def reset(self) -> None:
        """Forget what was written, and undo whatever the code did to the streams."""
        try:
            is_damaged = self._stdin.closed or self._stdout.closed or self._stderr.closed
        except ValueError:  # detached
            is_damaged = True
        if is_damaged:
            self._open()
        sys.stdin, sys.stdout, sys.stderr = self._stdin, self._stdout, self._stderr
        self._output.clear()
        self._errors.clear()

    def printed(self) -> str:
        """Return the beginning of what was written to standard output."""
        return self._output.kept.decode(errors="replace")


class _Sink(io.BufferedIOBase):
    def __init__(self, descriptor: int, on_flood: Callable[[], NoReturn]) -> None:
        self._descriptor = descriptor
        self._on_flood = on_flood
        self.clear()

    def clear(self) -> None:
        self.kept = bytearray()
        self._written = 0

    def fileno(self) -> int:
        return self._descriptor

    def writable(self) -> bool:
        return True

    def write(self, data: Any) -> int:
        self.kept += data[: _KEPT_BYTES - len(self.kept)]
        self._written += len(data)
        if self._written > MAX_OUTPUT_BYTES:
            self._on_flood()
        return len(data)


class _Refusal(io.BufferedIOBase):
    def __init__(self, on_read: Callable[[], NoReturn]) -> None:
        self._on_read = on_read

    def readable(self) -> bool:
        return True

    def read(self, _size: int | None = -1, /) -> NoReturn:
        self._on_read()

    read1 = read


def _as_text(stream: Any) -> io.TextIOWrapper:
    return io.TextIOWrapper(stream, "utf-8", errors="backslashreplace", write_through=True)

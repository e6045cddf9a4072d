"""Guards standard output and error, so that printing can neither fail nor command a CI runner."""

import errno
import io
import os
import re
import select
import sys
from typing import TYPE_CHECKING, TextIO

if TYPE_CHECKING:
    from _typeshed import ReadableBuffer

_MARGIN = rb"[\r\n](?:[ \t]|\x1b\[[0-9;?]*[A-Za-z])*+"
# GitHub Actions obeys a line that starts with two colons, however far it is indented.
_COMMAND_START = re.compile(rb"(" + _MARGIN + rb":)(?=:)")
_UNDECIDED_LINE = re.compile(_MARGIN + rb"(:?)\Z")
# GitHub Actions and Azure Pipelines obey `##[` and `##vso[` anywhere in a line.
_BRACKET_COMMAND = re.compile(rb"(##(?:vso)?)\[", re.I)
_UNDECIDED_HASHES = re.compile(rb"(?:##(?:v(?:so?)?)?|#)\Z", re.I)
_READER_HAS_GONE = (errno.EPIPE, errno.ECONNRESET, errno.EBADF)


def without_bracket_commands(text: bytes) -> bytes:
    """Escape the bracket in `##[` and `##vso[`, in a way that leaves JSON's meaning unchanged."""
    return _BRACKET_COMMAND.sub(rb"\1\\u005b", text)


class Outlet(io.FileIO):
    """A descriptor on which writing never raises, and nothing reads as a CI runner's command."""

    def __init__(self, descriptor: int) -> None:
        super().__init__(descriptor, "w", closefd=False)
        self.loss: str | None = None
        """Why output was lost, unless the reader merely went away."""
        self._line_so_far = b"\n"

    def write(self, data: "ReadableBuffer", /) -> int:
        content = bytes(data)
        waiting = memoryview(self._escaped(content))
        while waiting and not self.loss:
            try:
                waiting = waiting[os.write(self.fileno(), waiting) :]
            except BlockingIOError:
                select.select([], [self], [])
            except OSError as error:
                self.loss = None if error.errno in _READER_HAS_GONE else error.strerror
                break
        return len(content)

    def _escaped(self, content: bytes) -> bytes:
        """Escape CI commands. One may span two writes, so only its end is ever changed."""
        earlier = self._line_so_far
        text = without_bracket_commands(_COMMAND_START.sub(rb"\1\\", earlier + content))
        line, hashes = _UNDECIDED_LINE.search(text), _UNDECIDED_HASHES.search(text)
        if line:
            self._line_so_far = b"\n" + line[1]
        else:
            self._line_so_far = hashes[0] if hashes else b""
        return text[len(earlier) :]


def guard_streams() -> Outlet | None:
    """Guard each stream that a caller has not replaced, and return standard output's outlet."""
    output = None
    if sys.stdout is sys.__stdout__:
        output, sys.stdout = _guarded(1, sys.stdout)
    if sys.stderr is sys.__stderr__:
        _, sys.stderr = _guarded(2, sys.stderr)
    return output


def _guarded(descriptor: int, stream: TextIO | None) -> tuple[Outlet, TextIO]:
    if stream is None:  # It was closed, so the next file that we open would get its number.
        os.dup2(os.open(os.devnull, os.O_WRONLY), descriptor)
        os.set_inheritable(descriptor, True)
    outlet = Outlet(descriptor)
    encoding = stream.encoding if stream else "utf-8"
    buffer = io.BufferedWriter(outlet)
    return outlet, io.TextIOWrapper(buffer, encoding, "backslashreplace", line_buffering=True)

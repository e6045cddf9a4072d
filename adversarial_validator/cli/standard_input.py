"""Reads pasted or piped code."""

import sys

from adversarial_validator.cli.dialog import yes_or_no
from adversarial_validator.errors import InputError
from adversarial_validator.source.targets import MAX_PASTE_BYTES


def is_terminal() -> bool:
    return sys.stdin is not None and sys.stdin.isatty()


def read_all() -> bytes:
    return sys.stdin.buffer.read(MAX_PASTE_BYTES + 1) if sys.stdin else b""


def read_until_end() -> bytes:
    """Return the lines before END, or before the end of input."""
    paste = bytearray()
    while sys.stdin and (line := sys.stdin.buffer.readline(MAX_PASTE_BYTES + 1)):
        if _is_end(line, paste):
            break
        if len(paste) <= MAX_PASTE_BYTES:
            paste += line
        elif not is_terminal():  # Keep reading a terminal, or its shell would run the rest.
            break
    return bytes(paste)


def read_piped_answer() -> bool | None:
    """Return the y or n that may follow END in a pipe."""
    while sys.stdin and (line := sys.stdin.buffer.readline(100)):
        if answer := line.decode(errors="replace").strip():
            if (choice := yes_or_no(answer)) is None:
                raise InputError(
                    f"The line after END is {answer!r}. "
                    "Give y or n for coverage guidance, or end the input there."
                )
            return choice
    return None


def _is_end(line: bytes, paste: bytearray) -> bool:
    if line.strip() != b"END":
        return False
    # An indented END may belong to a string, such as a block of SQL.
    return line.startswith(b"END") or not (paste.count(b'"""') % 2 or paste.count(b"'''") % 2)

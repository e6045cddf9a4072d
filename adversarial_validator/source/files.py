"""Reads a Python file the way the interpreter does, and remembers how it was saved."""

import ast
import io
import math
import re
import stat
import tokenize
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from adversarial_validator.errors import InputError
from adversarial_validator.source.parsing import newest_python, parse_quietly

MAX_FILE_BYTES = 5_000_000
MAX_NESTING = 150
BYTE_ORDER_MARK = "\ufeff"
# Given every encoding to choose from, the library misreads text as short as a description.
_PROSE_ENCODINGS = ["utf_8", "utf_16", "cp1252", "latin_1"]


@dataclass(frozen=True)
class SourceFile:
    saved_text: str
    """The text with its own line ends, and its byte order mark if it has one."""
    encoding: str = "utf-8"

    @property
    def text(self) -> str:
        return re.sub(r"\r\n?", "\n", self.saved_text.removeprefix(BYTE_ORDER_MARK))


def read_source(path: Path) -> SourceFile:
    if path.suffix == ".ipynb":
        raise InputError(
            f"{path} is a notebook, and those are not read. Run `advval` and paste its cells."
        )
    try:
        status = path.stat()
        if not stat.S_ISREG(status.st_mode):  # Reading a pipe could wait for ever.
            raise InputError(f"{path} is not a plain file. To check piped code, give - instead.")
        if status.st_size > MAX_FILE_BYTES:
            raise InputError(
                f"{path} is over {MAX_FILE_BYTES:,} bytes. Move the function to a smaller file."
            )
        return decode_source(path.read_bytes(), str(path))
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Check the path.") from error


def content_of(path: Path) -> bytes:
    """Return a file's bytes, or nothing for anything but a readable file."""
    try:
        return path.read_bytes() if path.is_file() else b""
    except OSError:
        return b""


def decode_source(content: bytes, label: str) -> SourceFile:
    try:
        encoding = tokenize.detect_encoding(io.BytesIO(content).readline)[0].removesuffix("-sig")
        return SourceFile(content.decode(encoding), encoding)
    except (SyntaxError, UnicodeError, LookupError) as error:
        raise InputError(
            f"Python cannot decode {label}. Save it as UTF-8, or add a `# coding:` line."
        ) from error


def decode_prose(content: bytes) -> str:
    """Decode text that is never written back, from whichever usual encoding it was saved in."""
    from charset_normalizer import from_bytes

    # However odd the text, every reading that decodes is kept, and Latin-1 always does.
    readings = from_bytes(
        content, threshold=math.inf, cp_isolation=_PROSE_ENCODINGS, preemptive_behaviour=False
    )
    return SourceFile(str(max(readings, key=lambda reading: reading.encoding == "utf_8"))).text


def expression_in(text: str) -> ast.expr | None:
    try:
        tree = parse_quietly(text.strip(), "eval")
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None
    assert isinstance(tree, ast.Expression)
    return tree.body


def parse_module(
    text: str, label: str = "the code", shown_line: Callable[[int], int] = int
) -> ast.Module:
    """Parse or raise `InputError`. `shown_line` maps a line number to the one the user sees."""
    too_deep = InputError(f"{label} nests over {MAX_NESTING} levels deep. Split the expression.")
    try:
        tree = parse_quietly(text)
    except SyntaxError as error:
        place = f"{label}, line {shown_line(error.lineno)}" if error.lineno else label
        cause = re.sub(r"(?<=line )\d+", lambda line: str(shown_line(int(line[0]))), error.msg)
        raise InputError(
            f"Syntax error in {place}: {cause}. Mend it and run again. "
            f"It was read as Python {newest_python()}: if it needs a newer one, give --python that."
        ) from error
    except ValueError as error:
        raise InputError(f"{label} is not Python text ({error}). Save it as UTF-8.") from error
    except (RecursionError, MemoryError) as error:
        raise too_deep from error
    level: list[ast.AST] = [tree]
    for _ in range(MAX_NESTING):
        level = [child for node in level for child in ast.iter_child_nodes(node)]
    if level:
        raise too_deep
    assert isinstance(tree, ast.Module)
    return tree


def tree_of(text: str) -> ast.Module | None:
    """Parse a module, or return None."""
    try:
        return parse_module(text)
    except InputError:
        return None


def split_lines(text: str) -> list[str]:
    """Split into lines with their ends. Unlike `str.splitlines`, break only where Python does."""
    return re.findall(r"[^\r\n]*(?:\r\n?|\n)|[^\r\n]+", text)

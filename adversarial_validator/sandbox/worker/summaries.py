"""Plain data that stands for an object, so that a test can compare what has no literal.

The definitions here are also copied, as text, into the emitted test files that use them.
"""

import enum
import zlib
from collections.abc import Mapping
from contextlib import suppress
from typing import Any


def summary_of(value: Any, depth: int = 3) -> Any:
    """Return a value's items or public attributes, `depth` levels deep. Long texts are cut."""
    kind = type(value)
    if (kind is bytes and len(value) > 200) or (kind is int and value.bit_length() > 600):
        return summary_of(hex(value) if kind is int else value.hex())
    if kind is str and len(value) > 140:
        return f"{value[:80]}... (checksum {zlib.crc32(value.encode(errors='replace')):x})"
    if value is None or kind in (bool, int, float, str, bytes):
        return value
    if issubclass(kind, enum.Enum):
        return value.name
    if issubclass(kind, type) or hasattr(kind, "__code__") or hasattr(kind, "__func__"):
        return value.__name__
    if depth == 0:
        return kind.__name__
    if issubclass(kind, Mapping):
        return {
            str(summary_of(k, 0)): summary_of(v, depth - 1) for k, v in list(value.items())[:20]
        }
    if issubclass(kind, set | frozenset):
        return sorted((summary_of(item, depth - 1) for item in value), key=repr)[:20]
    if issubclass(kind, list | tuple):
        return [summary_of(item, depth - 1) for item in value[:20]]
    if hasattr(kind, "__array__"):
        return summary_of(value.__array__().tolist(), depth)
    public: dict[str, Any] = {}
    # It may have no attributes, or be a proxy that stands for nothing now.
    with suppress(Exception):
        public = {name: part for name, part in vars(value).items() if not name.startswith("_")}
    parts = {name: summary_of(public[name], depth - 1) for name in sorted(public)}
    with suppress(Exception):  # An object that is not yet whole may have no text.
        has_text = any("__str__" in vars(base) for base in kind.__mro__[:-1])
        if has_text and " at 0x" not in (text := str(value)):
            parts["__str__"] = summary_of(str.__str__(text))
    return {kind.__name__: parts}

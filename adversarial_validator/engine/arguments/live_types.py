"""What the sandbox has found out from the loaded module, which its text does not show."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple


class LiveField(NamedTuple):
    keyword: str
    attribute: str
    annotation: str
    """Empty where the class's own annotation stands."""
    is_optional: bool


@dataclass(frozen=True)
class LiveTypes:
    callee: str = ""
    """Where the function is, if a decorator has put something else under its name."""
    fields: Mapping[str, tuple[LiveField, ...]] = field(default_factory=dict)
    """By class, what a constructor takes that a library has written."""

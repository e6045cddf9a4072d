"""Holds what the sandbox learns from the loaded module and the source does not show."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import NamedTuple


class LiveField(NamedTuple):
    keyword: str
    attribute: str
    annotation: str
    """Empty if the annotation in the class's source is right."""
    is_optional: bool


@dataclass(frozen=True)
class LiveTypes:
    callee: str = ""
    """The expression that reaches the function, if a decorator has replaced it."""
    fields: Mapping[str, tuple[LiveField, ...]] = field(default_factory=dict)
    """For each class whose constructor a library generates, the fields that it takes."""

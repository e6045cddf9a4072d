"""What an expression can be known to stand for."""

import builtins
import enum
from dataclasses import dataclass
from enum import Enum, auto
from typing import TypeAlias

from adversarial_validator.commands.review.proof.interfaces.scopes import Scope

# These leave a function's parameters, or a class's members, as they are written.
PLAIN_DECORATORS = {
    *("staticmethod", "classmethod", "abstractmethod", "final", "override", "cache", "lru_cache"),
    *("contextmanager", "asynccontextmanager", "dataclass", "total_ordering", "unique"),
}
EMPTY_BASES = {"object", "ABC", "Generic", "Protocol"}
FOREIGN_BASES = {
    **{name: value for name, value in (vars(builtins) | vars(enum)).items() if name[0] != "_"},
    **dict.fromkeys(EMPTY_BASES, object),
    "NamedTuple": tuple,
}


class Vague(Enum):
    MISSING = auto()
    PRESENT = auto()
    """It exists, and no more is known."""
    UNKNOWN = auto()


@dataclass(frozen=True)
class Namespace:
    path: str


@dataclass(frozen=True)
class Class:
    scope: Scope
    is_exact: bool = True
    """If not, it may be a subclass."""


@dataclass(frozen=True)
class Instance:
    of: Class


@dataclass(frozen=True)
class Routine:
    scope: Scope
    through: Class | Instance | None = None
    """What it was looked up on, if it is a method."""


Meaning: TypeAlias = Vague | Namespace | Class | Instance | Routine


def class_of(meaning: Meaning | None) -> Class | None:
    if isinstance(meaning, Instance):
        return meaning.of
    return meaning if isinstance(meaning, Class) else None


def exists(meaning: Meaning) -> bool:
    return meaning not in (Vague.MISSING, Vague.UNKNOWN)

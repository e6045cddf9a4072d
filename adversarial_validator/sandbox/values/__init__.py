"""Values as canonical Python source text, the only form in which they leave the sandbox."""

from .comparing import same
from .parsing import parse
from .rendering import render
from .symbols import (
    KNOWN_CONSTRUCTORS,
    KNOWN_MODULES,
    Construct,
    Lambda,
    Name,
    Opaque,
    holds_code,
    is_opaque,
    names_in,
)

__all__ = [
    "KNOWN_CONSTRUCTORS",
    "KNOWN_MODULES",
    "Construct",
    "Lambda",
    "Name",
    "Opaque",
    "holds_code",
    "is_opaque",
    "names_in",
    "parse",
    "render",
    "same",
]

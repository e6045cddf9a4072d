"""Values as canonical Python source text, the only form in which they leave the sandbox."""

from .comparing import same
from .helpers import ATTEMPT, CALLS_TO, FAKE, GIVES, HELPERS, RAISES, helper_names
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
    "ATTEMPT",
    "CALLS_TO",
    "FAKE",
    "GIVES",
    "HELPERS",
    "KNOWN_CONSTRUCTORS",
    "KNOWN_MODULES",
    "RAISES",
    "Construct",
    "Lambda",
    "Name",
    "Opaque",
    "helper_names",
    "holds_code",
    "is_opaque",
    "names_in",
    "parse",
    "render",
    "same",
]

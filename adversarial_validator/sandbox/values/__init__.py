"""Values as canonical Python source text, the only form in which they leave the sandbox."""

from .comparing import same
from .helpers import (
    ATTEMPT,
    CALLS_TO,
    FAKE,
    GIVES,
    HELPERS,
    ON_DISK,
    RAISES,
    SUMMARY,
    WRITTEN_BY,
    helper_names,
)
from .parsing import parse, pauses_in
from .rendering import render
from .symbols import (
    KNOWN_CONSTRUCTORS,
    KNOWN_MODULES,
    LIVE,
    PAUSED_IN,
    Construct,
    Lambda,
    NamedValue,
    Opaque,
    Pause,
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
    "LIVE",
    "ON_DISK",
    "PAUSED_IN",
    "RAISES",
    "SUMMARY",
    "WRITTEN_BY",
    "Construct",
    "Lambda",
    "NamedValue",
    "Opaque",
    "Pause",
    "helper_names",
    "holds_code",
    "is_opaque",
    "names_in",
    "parse",
    "pauses_in",
    "render",
    "same",
]

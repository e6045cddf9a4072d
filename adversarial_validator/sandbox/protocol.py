"""The messages between the host and a runner, and the limits that both must know.

A request is one line of JSON. Each reply is a line `[token, kind, payload]` that repeats the
request's token, so that stray writes to the channel are recognised. Replies come from a
process that runs untrusted code: the `decode_*` functions check every part of them.
"""

import json
from collections.abc import Callable
from dataclasses import fields
from functools import lru_cache
from typing import Any, NamedTuple

from .model import FakeCall, Outcome, Status, StrEnum

MAX_REPLY_BYTES = 4_000_000
MEMORY_BYTES = 256 * 2**20
LOAD_SECONDS = 3.0
"""CPU time for the top level of a module, its imports aside."""
SETUP_SECONDS = 30.0
"""CPU time for loading a program with a set-up, which starts pytest and runs some tests."""
TEST_SECONDS = 5.0
"""CPU time for a project's test to reach the call at which it is paused."""
IMPORT_SECONDS = 10.0
"""Extra time for the first import of other modules."""
RENDER_SECONDS = 3.0
"""CPU time for turning a call's values into text."""
DOCTEST_RUNNER = "_advval_run_doctest"
"""The name under which a call finds `worker.doctests.run_doctest`."""
INTROSPECTION = "_advval_introspection"
"""The name under which a call finds the module `worker.introspection`."""

# Commands to the supervisor, one byte each.
FORK = b"f"
STOP = b"s"


class RunnerSettings(NamedTuple):
    """The first line that a new runner reads, before it is confined."""

    project: list[str]
    """The folders that go first on `sys.path`."""
    readable: list[str]
    """Further folders whose code may be read."""
    data_files: list[str]
    variables: dict[str, str]
    setup: str


class RunnerTask(StrEnum):
    """What a request asks the runner to do."""

    RUN = "run"
    SCREEN = "screen"
    BRANCHES = "branches"
    CLIMB = "climb"
    PROBE = "probe"


class ReplyKind(StrEnum):
    """What a reply says. Each member's docstring describes its payload."""

    ACCEPTED = "accepted"
    """None. The runner is confined and has the request, so any later crash is the code's fault."""
    OPENED = "opened"
    """A row for each of the project's modules that was read since the last reply."""
    LOADED = "loaded"
    LOAD_FAILED = "load_failed"
    """The outcome of loading."""
    HELD = "held"
    """How many more expectations the current overlay has met."""
    BROKEN = "broken"
    """Like HELD, but the overlay then broke one, and the runner goes on to the next overlay."""
    FOUND = "found"
    """The values of an input that a climb found, and whether it is a spare."""
    RESULT = "result"
    """An outcome, the branches, the nearest inputs or the probes, according to the task."""
    FATAL = "fatal"
    """The outcome of a call that has left the runner unable to go on."""
    DONE = "done"
    """Whether the runner is fit for another request. If not, it may have stopped early."""
    FAILED = "failed"
    """The description of a fault in the runner itself."""


class ProtocolError(ValueError):
    """A reply is not one that a runner would send."""


def wall_seconds(limit: float) -> float:
    """Return the wall-clock backstop for code that is allowed `limit` seconds of CPU."""
    return 2 + 4 * limit


_to_json = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode
_KINDS = {kind.value: kind for kind in ReplyKind}


def encode(message: object) -> bytes:
    return _to_json(message).encode() + b"\n"


def decode_reply(line: bytes, token: int) -> tuple[ReplyKind, Any]:
    try:
        echoed, kind, payload = json.loads(line.decode("ascii"))
        if echoed == token:
            return _KINDS[kind], payload
    except (ValueError, TypeError, KeyError, RecursionError) as error:
        raise ProtocolError("not a reply") from error
    raise ProtocolError("a reply to another request")


def encode_outcome(outcome: Outcome) -> dict[str, object]:
    """Return the fields that are set. The others have defaults that are false or empty."""
    found = {name: value for name, value in vars(outcome).items() if value}
    if outcome.arcs:
        found["arcs"] = _encode_arcs(outcome.arcs)
    return found


def decode_outcome(payload: Any) -> Outcome:
    try:
        return Outcome(**{name: _READERS[name](value) for name, value in payload.items()})
    except (AttributeError, LookupError, TypeError, ValueError, OverflowError) as error:
        raise ProtocolError("not an outcome") from error


# Most calls take a path that an earlier one took, so both ends remember the arcs' text.
@lru_cache(maxsize=1024)
def _encode_arcs(arcs: frozenset[tuple[int, int]]) -> str:
    return " ".join(f"{line} {to_line}" for line, to_line in arcs)


@lru_cache(maxsize=256)
def _decode_arcs(text: str) -> frozenset[tuple[int, int]]:
    lines = list(map(int, text.split()))
    return frozenset(zip(lines[::2], lines[1::2], strict=True))


def _text(value: Any) -> str:
    """Return `value`, or raise if it is no string or holds a lone surrogate."""
    return str.encode(value).decode()


def _fake_call(row: Any) -> FakeCall:
    name, arguments, answer, error, line = row
    return FakeCall(_text(name), _text(arguments), _text(answer), _text(error), int(line))


# For each field of an outcome, a function that returns a value of its type or raises.
_READERS: dict[str, Callable[[Any], Any]] = {
    **{field.name: field.type for field in fields(Outcome) if field.type in (bool, float)},
    **{field.name: _text for field in fields(Outcome) if field.type in (str, str | None)},
    "status": Status,
    "line": int,
    "type_names": lambda names: tuple(map(_text, names)),
    "variables": lambda names: tuple(filter(str.isidentifier, names)),
    "arcs": _decode_arcs,
    "fake_calls": lambda rows: tuple(map(_fake_call, rows)),
}


def decode_row(payload: object, types: list[type]) -> list[Any]:
    if not isinstance(payload, list) or list(map(type, payload)) != types:
        raise ProtocolError("fields of the wrong types")
    return payload


def decode_table(payload: object, types: list[type]) -> list[list[Any]]:
    if not isinstance(payload, list):
        raise ProtocolError("not a table")
    return [decode_row(row, types) for row in payload]

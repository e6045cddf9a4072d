"""The messages between the host and a runner, and the limits that both must know.

A request is one line of JSON. Each reply is a line `[token, kind, payload]` that repeats the
request's token, so that stray writes to the channel are recognised. Replies come from a
process that runs untrusted code: the `decode_*` functions check every part of them.
"""

import json
from dataclasses import fields
from itertools import chain
from operator import attrgetter
from typing import Any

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
_STATUSES = {status.value: status for status in Status}
# The fields that JSON carries as they are. They follow the seven that are converted.
_PLAIN_TYPES = {f.name: type(f.default) for f in fields(Outcome) if f.type in (str, bool, float)}
_plain_fields = attrgetter(*_PLAIN_TYPES)
_OUTCOME_TYPES = [str, list, int, str, list, str, list, *_PLAIN_TYPES.values()]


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


def encode_outcome(outcome: Outcome) -> list[object]:
    line, changed = outcome.line or 0, outcome.changed_arguments or ""
    lines = list(chain.from_iterable(outcome.arcs))
    converted = [
        outcome.status,
        outcome.type_names,
        line,
        changed,
        lines,
        " ".join(outcome.variables),
        outcome.fake_calls,
    ]
    return [*converted, *_plain_fields(outcome)]


def decode_outcome(payload: object) -> Outcome:
    status, type_names, line, changed, lines, names, *rest = decode_row(payload, _OUTCOME_TYPES)
    calls, *plain = rest
    fake_calls = [FakeCall(*row) for row in decode_table(calls, [str, str, str, str, int])]
    if (
        status not in _STATUSES
        or not set(map(type, type_names)) <= {str}
        or not set(map(type, lines)) <= {int}
        or len(lines) % 2
    ):
        raise ProtocolError("not an outcome")
    try:
        "".join([changed, *type_names, *(each for each in plain if type(each) is str)]).encode()
        "".join(text for call in fake_calls for text in call[:-1]).encode()
    except UnicodeEncodeError as error:
        raise ProtocolError("a lone surrogate") from error
    return Outcome(
        _STATUSES[status],
        type_names=tuple(type_names),
        line=line or None,
        changed_arguments=changed or None,
        arcs=frozenset(zip(lines[::2], lines[1::2], strict=True)),
        variables=tuple(name for name in names.split() if name.isidentifier()),
        fake_calls=tuple(fake_calls),
        **dict(zip(_PLAIN_TYPES, plain, strict=True)),
    )


def decode_row(payload: object, types: list[type]) -> list[Any]:
    if not isinstance(payload, list) or list(map(type, payload)) != types:
        raise ProtocolError("fields of the wrong types")
    return payload


def decode_table(payload: object, types: list[type]) -> list[list[Any]]:
    if not isinstance(payload, list):
        raise ProtocolError("not a table")
    return [decode_row(row, types) for row in payload]

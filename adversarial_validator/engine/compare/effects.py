"""Tells a call's effects on its collaborators from the queries that it makes of them."""

import re
from collections.abc import Iterable, Sequence

from adversarial_validator.sandbox import FakeCall, Outcome
from adversarial_validator.sandbox.values import CALLS_TO, parse, render

_LEAVES_ALONE = re.compile(
    r"(get|find|fetch|load|read|list|look|lookup|is|has|can|exists|count|search|query|peek"
    r"|log|debug|info|warn|warning|error|exception)(_|$)|__(getitem|contains|len|iter)__"
)


def is_effect(call: FakeCall) -> bool:
    """Return whether the call is an effect. Queries and logging are no part of behaviour."""
    is_plain_question = call.arguments == "{}" or call.method == "__call__"
    if is_plain_question and call.answer not in ("None", ""):
        return False
    return not _LEAVES_ALONE.match(call.method)


def effects_of(outcome: Outcome, among: Iterable[Outcome] = ()) -> list[FakeCall]:
    """Return the effects, in order for each fake, less methods that any outcome uses as a query."""
    asked = {c.name for each in (outcome, *among) for c in each.fake_calls if not is_effect(c)}
    effects = (call for call in outcome.fake_calls if call.name not in asked)
    return sorted(effects, key=lambda call: call.fake)


def as_value(calls: Iterable[FakeCall]) -> str:
    """Return the source of the value that the `calls_to` helper gives for these calls."""
    return f"[{', '.join(f'({call.name!r}, {call.arguments})' for call in calls)}]"


def calls_to(names: Iterable[str], call: str) -> str:
    """Return an expression that makes `call`, and gives its calls to the named methods."""
    return f"{CALLS_TO}({sorted(set(names))!r}, lambda: {call})"


def calls_in_words(calls: Sequence[FakeCall]) -> str:
    return f"calls {', '.join(map(call_in_words, calls))}" if calls else "makes no such call"


def call_in_words(call: FakeCall) -> str:
    arguments = parse(call.arguments)
    texts = map(render, arguments.values()) if isinstance(arguments, dict) else ["..."]
    return f"{call.name.removesuffix('.__call__')}({', '.join(texts)})"

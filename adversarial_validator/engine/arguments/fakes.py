"""Builds the shapes and values of fakes. `sandbox.worker.fakes` defines how they behave."""

from collections.abc import Mapping
from dataclasses import replace
from typing import TypeGuard

from adversarial_validator.engine.arguments import shapes
from adversarial_validator.engine.arguments.shapes import Enumerated, Shape, Structure
from adversarial_validator.sandbox.values import FAKE, GIVES, RAISES, Construct, NamedValue


def fake_shape(kind: str | None, members: Mapping[str, Shape]) -> Structure:
    passes_for = {"0": Enumerated((NamedValue(kind),))} if kind else {}
    return Structure(FAKE, tuple({**passes_for, **members}.items()))


def gives_shape(answer: Shape, *, is_awaited: bool = False) -> Structure:
    """Return the shape of the answers that a fake's method gives.

    A simple answer may be followed by a second one, which could end a loop. Floats and dates get
    none, since they may be the readings of a clock, which must not go back.
    """
    fields = [("0", answer)]
    if answer != shapes.NONE and all(
        isinstance(option, Enumerated) or option in (shapes.INT, shapes.STR, shapes.Scalar("bytes"))
        for option in shapes.options_of(answer)
    ):
        fields.append(("1", answer))
    optional = frozenset(key for key, _ in fields[1:])
    if is_awaited:
        fields.append(("awaited", Enumerated((True,))))
    return Structure(GIVES, tuple(fields), optional)


def is_call_of(value: object, name: str) -> TypeGuard[Construct]:
    return isinstance(value, Construct) and value.name == name


def failing(fake: Construct, method: str, place: int, error: object, *, once: bool) -> Construct:
    """Return a copy of `fake` whose `method` raises `error` after `place` calls."""
    gives = dict(fake.kwargs).get(method)
    gives = gives if is_call_of(gives, GIVES) else Construct(GIVES)
    answers = list(gives.args) or [None]
    answers += answers[-1:] * (place + 1 - len(answers))
    answers[place : place if once else None] = [Construct(RAISES, (error,))]
    members = {**dict(fake.kwargs), method: replace(gives, args=tuple(answers))}
    return replace(fake, kwargs=tuple(members.items()))

"""Calls of one function at growing sizes, in several styles."""

import ast
from collections.abc import Callable, Iterator, Mapping
from copy import copy
from dataclasses import dataclass
from functools import partial

from adversarial_validator.arguments import shapes
from adversarial_validator.arguments.domain import Domain
from adversarial_validator.arguments.signature import Passing
from adversarial_validator.inputs.growing import (
    Flavour,
    calls_in_series,
    grown_call,
    is_call,
    is_sized,
)
from adversarial_validator.revisions.changed_pair import ChangedPair
from adversarial_validator.sandbox import Status
from adversarial_validator.sandbox.values import render
from adversarial_validator.source.outline import walk_body

# Slowly at first, as the cost may be exponential.
_FIRST = (4, 8, 12, 16, 20, 24, 28, 32, 48, 64, 128, 256, 512, 1024)
LENGTHS = (*_FIRST, 2048, 4096, 8192)
NUMBERS = (*_FIRST, 2**12, 2**14, 2**16, 2**18, 2**20)
REPEATS = 256


@dataclass(frozen=True)
class Ladder:
    label: str
    """Follows a size: `1,024 items of distinct values`."""
    sizes: tuple[int, ...]
    call_at: Callable[[int], str | None]
    """None where no valid call can be written."""
    long_call_at: Callable[[int], str | None] | None = None
    """With each list repeated `REPEATS` times."""


def ladders_of(pair: ChangedPair, seed: int) -> Iterator[Ladder]:
    domain = _with_every_key(pair)
    working = [run for run in pair.plain_runs if run.before.status is Status.RETURNED]
    if not domain.shapes or (working and not is_call(working[0].call)):
        return
    has_size = any(map(is_sized, domain.shapes.values()))
    # A unit or a key must stay one that the function knows, while its collections grow.
    usual = working[len(working) // 2].scenario.values if working else {}
    small = {n: value for n, value in usual.items() if not _holds_collection(domain.shapes[n])}
    styles: list[tuple[Flavour, Mapping[str, object]]] = [(flavour, {}) for flavour in Flavour]
    if small and any(map(_holds_collection, domain.shapes.values())):
        styles += [(Flavour.DISTINCT, small), (Flavour.REPEATING, small)]
    for flavour, kept in styles if has_size else styles[:2]:
        grown = partial(grown_call, domain, flavour, seed=seed, kept=kept)
        label = f"items of {flavour}" if has_size else "as the number"
        long = partial(grown, repeats=REPEATS) if has_size else None
        yield Ladder(label, LENGTHS if has_size else NUMBERS, grown, long)
    receiver, *others = domain.signature.parameters
    if working and others and receiver.passing is Passing.RECEIVER:
        instance = render(working[0].scenario.values[receiver.name])
        in_series = partial(calls_in_series, domain, instance, seed=seed)
        yield Ladder("calls on one instance", LENGTHS, in_series)


def _with_every_key(pair: ChangedPair) -> Domain:
    """A record that is read by way of an index has keys that its guessed shape lacks."""
    domain = copy(pair.old.subject.domain)
    domain.bounds = [*domain.bounds, *pair.new.subject.domain.bounds]
    known, others = _fields_in(domain), _fields_in(pair.new.subject.domain)
    read = [
        node.slice.value
        for node in walk_body(pair.old.subject.original.function)
        if isinstance(node, ast.Subscript) and isinstance(node.ctx, ast.Load)
        if isinstance(node.slice, ast.Constant) and isinstance(node.slice.value, str)
    ]
    missing = {key: others.get(key, shapes.INT) for key in read if key not in known}

    def widened(shape: shapes.Shape) -> shapes.Shape:
        match shape:
            case shapes.Many(container, shapes.Record(None, fields)):
                return shapes.Many(container, shapes.Record(None, (*fields, *missing.items())))
        return shape

    domain.shapes = {name: widened(shape) for name, shape in domain.shapes.items()}
    return domain


def _fields_in(domain: Domain) -> dict[str, shapes.Shape]:
    parts = (part for shape in domain.shapes.values() for part in shapes.parts_of(shape))
    return dict(f for part in parts if isinstance(part, shapes.Record) for f in part.fields)


def _holds_collection(shape: shapes.Shape) -> bool:
    return any(isinstance(part, shapes.Many | shapes.Table) for part in shapes.parts_of(shape))

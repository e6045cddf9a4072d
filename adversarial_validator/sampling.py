"""Groups items, and takes varied samples of them when there are too many to use."""

from collections.abc import Callable, Hashable, Iterable, Sequence
from itertools import zip_longest
from typing import TypeVar

Item = TypeVar("Item")
Key = TypeVar("Key", bound=Hashable)


def grouped(items: Iterable[Item], key: Callable[[Item], Key]) -> dict[Key, list[Item]]:
    groups: dict[Key, list[Item]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return groups


def interleaved(groups: Iterable[Sequence[Item]]) -> list[Item]:
    """Return the first of each group, then the second of each, and so on."""
    return [each for row in zip_longest(*groups) for each in row if each is not None]


def spread(items: Sequence[Item], most: int) -> Sequence[Item]:
    """Return up to `most` of the items, evenly spaced."""
    count = min(len(items), most)
    return [items[step * len(items) // count] for step in range(count)]

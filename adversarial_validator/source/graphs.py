"""Follows links, such as imports or the uses of names, as far as they lead."""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

Node = TypeVar("Node")


def reachable(starts: Iterable[Node], links: Callable[[Node], Iterable[Node]]) -> Iterator[Node]:
    """Yield the starts and all that they lead to, once each, nearest first."""
    queue, seen = list(starts), set[Node]()
    for node in queue:
        if node not in seen:
            seen.add(node)
            yield node
            queue += links(node)

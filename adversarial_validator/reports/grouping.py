"""Sorting results into groups."""

from collections.abc import Callable, Hashable, Iterable
from typing import TypeVar

from adversarial_validator.records import Finding, Result

Item = TypeVar("Item")
Key = TypeVar("Key", bound=Hashable)


def grouped(items: Iterable[Item], key: Callable[[Item], Key]) -> dict[Key, list[Item]]:
    groups: dict[Key, list[Item]] = {}
    for item in items:
        groups.setdefault(key(item), []).append(item)
    return groups


def ranked_questions(results: Iterable[Result]) -> list[tuple[Result, Finding]]:
    """Of the functions with no bug, likeliest to be a bug first. Equals take turns by function."""
    places = [(r, *each) for r in results if not r.has_bug for each in enumerate(r.findings)]
    places.sort(key=lambda place: (-place[2].suspicion, place[1]))
    return [(result, finding) for result, _, finding in places]


def file_of(result: Result) -> str:
    """A file that was skipped whole has no function in its label."""
    return result.target.rpartition("::")[0] or result.target


def by_file(results: Iterable[Result]) -> dict[str, list[Result]]:
    return grouped(results, file_of)

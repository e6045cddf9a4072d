"""Where two lists of lines differ, in near-linear time.

difflib takes quadratic time on long files, and its shortcut counts common lines as changed.
"""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence

Pair = tuple[int, int]
"""The positions of one line in both lists."""

_EXACT_EDITS = 400
_EDITS_PER_STRETCH = 40


def differing(old: Sequence[str], new: Sequence[str]) -> Iterator[tuple[int, int, int, int]]:
    """The start and end, in `old` and then in `new`, of each run of lines that was replaced."""
    old_from = new_from = 0
    for old_to, new_to in (*_kept(old, new), (len(old), len(new))):
        if (old_from, new_from) != (old_to, new_to):
            yield old_from, old_to, new_from, new_to
        old_from, new_from = old_to + 1, new_to + 1


def _kept(old: Sequence[str], new: Sequence[str]) -> list[Pair]:
    shorter = min(len(old), len(new))
    head = next((i for i in range(shorter) if old[i] != new[i]), shorter)
    tail = next((i for i in range(shorter - head) if old[~i] != new[~i]), shorter - head)
    old_end, new_end = len(old) - tail, len(new) - tail
    # A line that only one side has cannot be kept, and need not be searched past.
    shared = set(old[head:old_end]) & set(new[head:new_end])
    old_at = [i for i in range(head, old_end) if old[i] in shared]
    new_at = [i for i in range(head, new_end) if new[i] in shared]
    middle = _matched([old[i] for i in old_at], [new[i] for i in new_at])
    return [
        *((i, i) for i in range(head)),
        *((old_at[x], new_at[y]) for x, y in middle),
        *((old_end + i, new_end + i) for i in range(tail)),
    ]


def _matched(old: list[str], new: list[str]) -> list[Pair]:
    ends = len(old), len(new)
    pairs, (x, y) = _stretch(old, new, (0, 0), ends, _EXACT_EDITS)
    if x == len(old) or y == len(new):
        return pairs
    pairs, (x, y) = [], (0, 0)
    for anchor in (*_anchors(old, new), ends):
        while x < anchor[0] and y < anchor[1]:
            found, (x, y) = _stretch(old, new, (x, y), anchor, _EDITS_PER_STRETCH)
            pairs += found
        pairs.append(anchor)
        x, y = anchor[0] + 1, anchor[1] + 1
    return pairs[:-1]


def _stretch(
    old: list[str], new: list[str], start: Pair, end: Pair, edits: int
) -> tuple[list[Pair], Pair]:
    """Myers's search, cut short: the lines kept on the furthest path, and where that stops."""
    old_end, new_end = end
    frontier = {start[0] - start[1]: start[0]}
    rounds: list[dict[int, tuple[int, int]]] = []
    while True:
        runs = {}
        for diagonal, first in frontier.items():
            x, y = first, first - diagonal
            while x < old_end and y < new_end and old[x] == new[y]:
                x, y = x + 1, y + 1
            runs[diagonal] = first, x
        rounds.append(runs)
        if len(rounds) > edits or runs.get(old_end - new_end, (0, -1))[1] == old_end:
            break
        frontier = {}
        for diagonal, (_, x) in runs.items():
            if x < old_end and frontier.get(diagonal + 1, -1) <= x:
                frontier[diagonal + 1] = x + 1
            if x - diagonal < new_end and frontier.get(diagonal - 1, -1) < x:
                frontier[diagonal - 1] = x
    diagonal = max(runs, key=lambda each: 2 * runs[each][1] - each)
    stop = runs[diagonal][1], runs[diagonal][1] - diagonal
    pairs: list[Pair] = []
    while rounds:
        first, last = rounds.pop()[diagonal]
        pairs += ((x, x - diagonal) for x in reversed(range(first, last)))
        was_added = rounds and rounds[-1].get(diagonal + 1, (0, -1))[1] == first
        diagonal += 1 if was_added else -1
    return pairs[::-1], stop


def _anchors(old: list[str], new: list[str]) -> list[Pair]:
    """The longest series of lines that each side has once, and in the same order."""
    in_old, in_new = Counter(old), Counter(new)
    places = {line: y for y, line in enumerate(new) if in_old[line] == in_new[line] == 1}
    lasts: list[Pair] = []
    before: dict[Pair, Pair | None] = {}
    for pair in ((x, places[line]) for x, line in enumerate(old) if line in places):
        length = bisect_left(lasts, pair[1], key=lambda last: last[1])
        before[pair] = lasts[length - 1] if length else None
        lasts[length : length + 1] = [pair]
    series = lasts[-1:]
    while series and (earlier := before[series[-1]]):
        series.append(earlier)
    return series[::-1]

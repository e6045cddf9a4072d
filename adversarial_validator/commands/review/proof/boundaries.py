"""Inputs that changed sides: a threshold that moved by one, or a zero that is taken for None."""

import re
from collections.abc import Iterator

from adversarial_validator.arguments import shapes
from adversarial_validator.commands.review.proof.blame import concern_about, high
from adversarial_validator.compare.differences import Aspect
from adversarial_validator.compare.pair import Run
from adversarial_validator.records.reviewing import Concern
from adversarial_validator.revisions.changed_pair import ChangedPair
from adversarial_validator.sandbox import agree

MOST_TRIED = 20
_NUMBER = r"(\d+)\b(?![.,]\d)"
_NEGATED = r"(?<!no )(?<!not )(?<!or )"
_LIKE_THE_NEXT = re.compile(
    rf"(?:\b(?:from|at least)|\b{_NEGATED}(?:under|below|less than|fewer than)|>=) {_NUMBER}"
    rf"|\b{_NUMBER}(?: \w+)? (?:or|and) (?:more|over|above|older|higher|up)\b",
    re.IGNORECASE,
)
_LIKE_THE_LAST = re.compile(
    rf"(?:\bat most|\bup to(?: and including)?|\b{_NEGATED}(?:over|above|more than)|<=) {_NUMBER}"
    rf"|\b{_NUMBER}(?: \w+)? (?:or|and) (?:less|fewer|under|below|younger|lower)\b",
    re.IGNORECASE,
)


def absence_concern(pair: ChangedPair) -> Concern | None:
    """A given zero or empty value had its own result, and now gets that of None."""
    domain = pair.old.subject.domain
    optional = [n for n, shape in domain.shapes.items() if shapes.NONE in shapes.options_of(shape)]

    def mistaken(run: Run) -> str:
        values = run.scenario.values
        for name in optional if Aspect.VALUE in run.differences else ():
            if values.get(name) is not None and not values[name]:
                absent = domain.signature.input({**values, name: None}, run.scenario.steps)
                if any(not r.differs and agree(r.after, run.after) for r in pair.run([absent])):
                    return name
        return ""

    if not (run := pair.smallest(mistaken, pair.runs)):
        return None
    return concern_about(
        pair,
        run,
        high(8, "It told the two apart, and its docstring and annotations are unchanged."),
        rule="taken-for-none",
        problem=f"now takes a given `{mistaken(run)}` for None.",
        fix="Test it with `is None`, or say in the docstring that this is meant.",
    )


def boundary_concern(pair: ChangedPair) -> Concern | None:
    """The stated number was treated like its neighbour on one side, and is now like the other."""
    differing = [run for run in pair.plain_runs if Aspect.VALUE in run.differences]
    for words, number, step in _stated_boundaries(pair.new.subject.original.docstring):
        at_it = [(r, n) for r in differing for n, v in r.scenario.values.items() if v == number]
        for run, name in at_it[:MOST_TRIED]:
            if _changed_sides(pair, run, name, number + step, number - step):
                return concern_about(
                    pair,
                    run,
                    high(8, f'The docstring still says "{words}".'),
                    rule="boundary-moved",
                    problem=f"now puts {number} on the wrong side of its threshold.",
                    fix=f"Treat {number} as {number + step} is treated, or correct the docstring.",
                )
    return None


def _stated_boundaries(docstring: str) -> Iterator[tuple[str, int, int]]:
    """The words, the number, and the way to the neighbour that it should be treated like."""
    prose = " ".join(docstring.split())
    found = [
        (match[0], int(match[1] or match[2]), step)
        for pattern, step in ((_LIKE_THE_NEXT, 1), (_LIKE_THE_LAST, -1))
        for match in pattern.finditer(prose)
    ]
    # "Up to 10, and from 10" leaves the number to both sides.
    said = {(number, step) for _, number, step in found}
    return (each for each in found if (each[1], -each[2]) not in said)


def _changed_sides(pair: ChangedPair, run: Run, name: str, friend: int, stranger: int) -> bool:
    signature = pair.old.subject.domain.signature
    beside = pair.run(
        signature.input(dict(run.scenario.values) | {name: n}) for n in (friend, stranger)
    )
    return (
        len(beside) == 2
        and all(agree(each.before, each.after) for each in beside)
        and agree(run.before, beside[0].before)
        and agree(run.after, beside[1].after)
    )

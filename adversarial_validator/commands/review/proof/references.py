"""Whether implementations written from the docstring alone side with the previous version.

A small model's mistakes are a programmer's mistakes, so it may repeat the very bug that a change
fixes. Hence the many ways in which this comes to nothing.
"""

import ast
import difflib
import re
from dataclasses import dataclass

from adversarial_validator.arguments.vocabulary import code_vocabulary
from adversarial_validator.commands.review.proof.behaviour import is_vouched_for
from adversarial_validator.compare.differences import Aspect
from adversarial_validator.compare.pair import Run
from adversarial_validator.oracles.references.vote import ReferenceVote
from adversarial_validator.revisions.changed_pair import ChangedPair
from adversarial_validator.run.subject import Subject
from adversarial_validator.sandbox import Status
from adversarial_validator.source.outline import Outline, body_of

MAX_REFERENCES = 3
NEEDED = 2
NEARLY_ALL = 0.95
MIN_INPUTS = 10
MIN_DOCSTRING_WORDS = 4
MAX_SLIP_TOKENS = 3


@dataclass(frozen=True)
class Tally:
    for_old: int = 0
    for_new: int = 0

    @property
    def convicts(self) -> bool:
        return self.for_old >= NEEDED and not self.for_new

    def could_convict(self, more: int) -> bool:
        return Tally(self.for_old + more, self.for_new).convicts


def can_be_put_to_references(pair: ChangedPair) -> bool:
    old, new = pair.old.subject.original, pair.new.subject.original
    return (
        pair.touched.is_changed
        and pair.keeps_contract
        and len(new.docstring.split()) >= MIN_DOCSTRING_WORDS
        and not pair.new.subject.domain.unclear
        and len(_answered(pair)) >= MIN_INPUTS
        and not is_vouched_for(pair)
        and not _only_adds(old, new)
        and not _follows_the_docstring(pair)
    )


def tally(pair: ChangedPair, subject: Subject, call: str) -> Tally:
    """`subject` holds the references, and `call` is the differing one that the concern shows."""
    runs = _answered(pair)
    differing = {run.call for run in runs if Aspect.VALUE in run.differences}
    votes = [
        ReferenceVote(subject, outcomes, pair.new.runner, excuses_refusals=False)
        for outcomes in ({r.scenario: r.before for r in runs}, {r.scenario: r.after for r in runs})
    ]
    for_old = for_new = 0
    for reference in subject.references.written:
        as_old, as_new = ({s.call for s in vote.group_of([reference]).agreed} for vote in votes)
        for_new += call in as_new or 2 * len(as_new & differing) >= len(differing)
        for_old += (
            call in as_old
            and len(as_old) >= NEARLY_ALL * len(runs)
            and len(as_old & differing) >= NEARLY_ALL * len(differing)
        )
    return Tally(for_old, for_new)


def _answered(pair: ChangedPair) -> list[Run]:
    return [run for run in pair.plain_runs if run.before.status is Status.RETURNED]


def _only_adds(old: Outline, new: Outline) -> bool:
    """A case that the old code left out is one that a model leaves out too."""
    before, after = (
        re.findall(r"\w+|\S", "\n".join(map(ast.unparse, body_of(code.function))))
        for code in (old, new)
    )
    blocks = difflib.SequenceMatcher(None, before, after, autojunk=False).get_matching_blocks()
    kept = sum(block.size for block in blocks)
    added, removed = len(after) - kept, len(before) - kept
    return added > MAX_SLIP_TOKENS and 4 * removed <= added


def _follows_the_docstring(pair: ChangedPair) -> bool:
    """The change brings in a number or a string that the docstring states."""
    stated = pair.new.subject.stated_words
    old, new = (code_vocabulary(side.subject.original) for side in (pair.old, pair.new))
    gained = {*new.numbers, *new.strings} - {*old.numbers, *old.strings, 0, 1}
    return bool(gained & {*stated.numbers, *stated.strings})

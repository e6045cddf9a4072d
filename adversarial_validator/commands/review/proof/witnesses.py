"""Whether implementations written from the docstring alone side with the previous version.

A small model's mistakes are a programmer's mistakes, so it may repeat the very bug that a change
fixes. Hence the many ways in which this comes to nothing.
"""

import ast
import difflib
import re
from collections.abc import Sequence
from dataclasses import dataclass

from adversarial_validator.arguments.vocabulary import code_vocabulary
from adversarial_validator.commands.review.proof.pair import Pair, Run
from adversarial_validator.commands.review.proof.values import has_other_value, is_vouched_for
from adversarial_validator.sandbox import Status, agree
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


def can_be_witnessed(pair: Pair) -> bool:
    old, new = pair.old.case.original, pair.new.case.original
    return (
        pair.touched.is_changed
        and pair.keeps_contract
        and len(new.docstring.split()) >= MIN_DOCSTRING_WORDS
        and not pair.new.case.domain.unclear
        and len(_answered(pair)) >= MIN_INPUTS
        and not is_vouched_for(pair)
        and not _only_adds(old, new)
        and not _follows_the_docstring(pair)
    )


def tally(pair: Pair, call: str, references: Sequence[str]) -> Tally:
    """`call` is the differing one that the concern shows."""
    runs, runner = _answered(pair), pair.new.case.runner
    differing = {run.call for run in runs if has_other_value(run)}
    for_old = for_new = 0
    for source in references:
        outcomes = runner.run(runner.version(source), [run.call for run in runs])
        said = list(zip(runs, outcomes, strict=True))
        as_old = {run.call for run, outcome in said if agree(outcome, run.before)}
        as_new = {run.call for run, outcome in said if agree(outcome, run.after)} & differing
        for_new += call in as_new or 2 * len(as_new) >= len(differing)
        for_old += (
            call in as_old
            and len(as_old) >= NEARLY_ALL * len(runs)
            and len(as_old & differing) >= NEARLY_ALL * len(differing)
        )
    return Tally(for_old, for_new)


def _answered(pair: Pair) -> list[Run]:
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


def _follows_the_docstring(pair: Pair) -> bool:
    """The change brings in a number or a string that the docstring states."""
    stated = pair.new.case.stated_words
    old, new = (code_vocabulary(side.case.original) for side in (pair.old, pair.new))
    gained = {*new.numbers, *new.strings} - {*old.numbers, *old.strings, 0, 1}
    return bool(gained & {*stated.numbers, *stated.strings})

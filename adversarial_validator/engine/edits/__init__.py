"""Makes small edits to a function, which are tried as repairs or run as mutants."""

import math
from collections.abc import Sequence
from itertools import islice

from adversarial_validator.engine.arguments.vocabulary import Vocabulary
from adversarial_validator.engine.edits.calls import call_edits
from adversarial_validator.engine.edits.operands import borrowed_edits, operand_edits
from adversarial_validator.engine.edits.operators import operator_edits
from adversarial_validator.engine.edits.scope import Edit, EditScope
from adversarial_validator.engine.edits.statements import aliasing_edits, statement_edits
from adversarial_validator.source.outline import Outline

__all__ = ["Edit", "copying_edits", "mutants_in", "mutants_of", "small_edits"]

MAX_EDITS = 5_000
MAX_EDITED_CHARS = 10_000_000
"""Each edit is run as a copy of the function, so a long one gets fewer."""
MAX_MUTANTS = 60


def small_edits(outline: Outline, words: Vocabulary, donors: Sequence[Outline] = ()) -> list[Edit]:
    """Return edits to the function and its helpers, likeliest first. `donors` lend expressions."""
    edits: dict[tuple[int, int, str], Edit] = {}
    limit = min(MAX_EDITS, MAX_EDITED_CHARS // len(outline.whole_lines(outline.holder)))
    for function in (outline.function, *outline.helpers):
        scope = EditScope(outline, function, words)
        for family in (
            operator_edits(scope),
            operand_edits(scope),
            call_edits(scope),
            statement_edits(scope),
            aliasing_edits(scope),
            borrowed_edits(scope, donors),
        ):
            for edit in islice(family, limit):
                if edit.text != outline.source[edit.start : edit.stop]:
                    edits.setdefault((edit.start, edit.stop, edit.text), edit)
    return sorted(edits.values(), key=lambda edit: edit.rank)[:limit]


def copying_edits(outline: Outline) -> list[Edit]:
    """Return the edits that stop a call from changing its arguments or a mutable default."""
    scopes = (EditScope(outline, f, Vocabulary()) for f in (outline.function, *outline.helpers))
    return [edit for scope in scopes for edit in aliasing_edits(scope)]


def mutants_of(outline: Outline) -> list[Edit]:
    """Return up to `MAX_MUTANTS` mutants, spread evenly over the function."""
    mutants = mutants_in(EditScope(outline, outline.function, Vocabulary()))
    stride = math.ceil(len(mutants) / MAX_MUTANTS) or 1
    return mutants[::stride]


def mutants_in(scope: EditScope) -> list[Edit]:
    """Return all that the classic mutation operators make, in the order of the source."""
    families = (operator_edits(scope), operand_edits(scope), statement_edits(scope))
    mutants = [edit for family in families for edit in islice(family, MAX_EDITS) if edit.is_mutant]
    return sorted(mutants, key=lambda edit: edit.start)

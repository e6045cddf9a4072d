"""Finding the small edits that meet a list of demands."""

from collections.abc import Sequence

from adversarial_validator.arguments.vocabulary import code_vocabulary
from adversarial_validator.edits import Edit, guarding_edits, small_edits
from adversarial_validator.run.casefile import Casefile
from adversarial_validator.run.runner import Demand
from adversarial_validator.source.outline import Outline

TIME_SHARE = 0.35


def edits_to_try(case: Casefile, donors: Sequence[Outline] = ()) -> list[Edit]:
    code = case.current
    words = sum(map(code_vocabulary, case.references), case.stated_words + code_vocabulary(code))
    return guarding_edits(code, case.statement.edge_rules) + small_edits(code, words, donors)


def edits_meeting(case: Casefile, edits: Sequence[Edit], demands: Sequence[Demand]) -> list[Edit]:
    """Put the demands that the code breaks first: most edits fail on them."""
    overlays = [edit.overlay(case.current) for edit in edits]
    verdicts = case.runner.screen(case.program, overlays, demands, TIME_SHARE)
    return [edit for edit, broken in zip(edits, verdicts, strict=True) if broken is None]

"""Finding the small edits that meet a list of demands."""

from collections.abc import Sequence

from adversarial_validator.evidence.casefile import Casefile
from adversarial_validator.evidence.edits import Edit, small_edits
from adversarial_validator.evidence.runner import Demand
from adversarial_validator.evidence.vocabulary import code_vocabulary

TIME_SHARE = 0.35


def edits_meeting(
    case: Casefile, demands: Sequence[Demand], lines: set[int] | None = None
) -> list[Edit]:
    """Likeliest first. Put the demands that the code breaks first: most edits fail on them."""
    code = case.current
    words = sum(map(code_vocabulary, case.references), case.stated_words + code_vocabulary(code))
    edits = [
        e for e in small_edits(code, words, case.references) if lines is None or e.line in lines
    ]
    overlays = [edit.overlay(code) for edit in edits]
    verdicts = case.runner.screen(case.program, overlays, demands, TIME_SHARE)
    return [edit for edit, broken in zip(edits, verdicts, strict=True) if broken is None]

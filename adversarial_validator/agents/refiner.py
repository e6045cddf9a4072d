"""The Refiner: small edits first, then the model's fix, and a whole rewrite as the last resort."""

from collections.abc import Callable, Iterator

from adversarial_validator.agents.conversation import Conversation
from adversarial_validator.agents.prompts import words
from adversarial_validator.agents.reading import graft_from
from adversarial_validator.oracles.grading import Assessment
from adversarial_validator.records import RepairMethod, Role
from adversarial_validator.records.reviewing import Concern
from adversarial_validator.repair.rivals import Candidate, choose, small_edit_candidates
from adversarial_validator.repair.trial import Trial
from adversarial_validator.run.asking import Asker
from adversarial_validator.run.casefile import Casefile
from adversarial_validator.source.graft import Graft
from adversarial_validator.source.outline import Outline

CLEAR_SHARE = 0.85
"""A repair this far ahead of its rivals needs no word from the model."""
TRUSTED_SHARE = 0.55
MAX_REFERENCES = 3
FIX_TEMPERATURES = (0.2, 0.7)
MODEL_FIX_WEIGHT = 0.5
REWRITE_WEIGHT = 0.1


class Refiner:
    def __init__(self, case: Casefile, asker: Asker, add_reference: Callable[[], bool]) -> None:
        self._case, self._asker, self._add_reference = case, asker, add_reference

    def repair(self, assessment: Assessment) -> Candidate | None:
        case, asker = self._case, self._asker
        asker.announce(Role.REFINER, "trying small edits")
        trial = Trial(case, assessment)
        edits = small_edit_candidates(trial)
        fixes: list[Candidate] = []

        def best(share: float) -> Candidate | None:
            choice = choose(trial, [*edits, *fixes])
            return choice.candidate if choice and choice.share >= share else None

        while not best(CLEAR_SHARE) and not trial.is_fully_specified:
            known = len(case.references)
            if case.references_asked >= MAX_REFERENCES or not self._add_reference():
                break
            if len(case.references) > known:
                edits = small_edit_candidates(trial)
        for attempt in range(len(FIX_TEMPERATURES)):
            if not best(CLEAR_SHARE) and asker.has_model:
                fixes += self._model_fix(trial, attempt)
        if not best(TRUSTED_SHARE):
            rewrites = filter(trial.admits, case.references)
            fixes += [Candidate(code, RepairMethod.REWRITE, REWRITE_WEIGHT) for code in rewrites]
        return best(TRUSTED_SHARE)

    def _model_fix(self, trial: Trial, attempt: int) -> list[Candidate]:
        case, asker = self._case, self._asker
        asker.announce(Role.REFINER, "asking for the smallest fix")
        request = words("repair", finding=trial.bugs[0].finding)
        talk = Conversation.about(case.current, case.spec, case.namespace)
        prompt = talk.revision(request, FIX_TEMPERATURES[attempt], asker.seed(attempt))
        fix = asker.ask(Role.REFINER, [prompt], lambda reply: graft_from(reply, case.current))
        if not fix or not fix.hunks or not trial.admits(self._outline(fix)):
            return []
        code = self._outline(self._trimmed(fix, trial))
        is_minimal = trial.keeps_untested_code(code)
        return [Candidate(code, RepairMethod.MODEL, MODEL_FIX_WEIGHT)] if is_minimal else []

    def _trimmed(self, fix: Graft, trial: Trial) -> Graft:
        """Without the changes that make no difference."""
        for hunk in fix.hunks:
            smaller = fix.without(hunk)
            if (
                smaller.hunks
                and smaller.parses
                and trial.is_equivalent(self._outline(smaller), self._outline(fix))
            ):
                fix = smaller
        return fix

    def _outline(self, fix: Graft) -> Outline:
        return Outline(fix.source, self._case.current.name)


def rewrite_for(asker: Asker, code: Outline, finding: Concern) -> Iterator[str]:
    """Versions of the module that may mend a fault which no call shows. None has been tried."""
    talk = Conversation.about(code, "")
    for attempt, temperature in enumerate(FIX_TEMPERATURES):
        asker.announce(Role.REFINER, f"asking for the smallest fix of {code.name}")
        prompt = talk.revision(words("mend", finding=finding), temperature, asker.seed(attempt))
        fix = asker.ask(Role.REFINER, [prompt], lambda reply: graft_from(reply, code))
        if fix and fix.hunks:
            yield fix.source

"""What the model's references say, and how far each has earned trust for this function."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from adversarial_validator.arguments.signature import Scenario
from adversarial_validator.arguments.validity import Validity
from adversarial_validator.records import Origin
from adversarial_validator.run.casefile import Casefile, Outcomes
from adversarial_validator.run.checks import Claim, claim_from
from adversarial_validator.run.runner import has_answer
from adversarial_validator.sandbox import Outcome, Status, agree
from adversarial_validator.source.outline import Outline

MIN_ANSWERED = 0.9
"""The share of the code's answers that a reference must also have, to stand for all of it."""


@dataclass(frozen=True)
class ReferenceGroup:
    """References that agree with each other on every plain input that they both answer."""

    members: tuple[Outline, ...]
    answers: Outcomes
    """Where all of the members answer."""
    disputes: tuple[Scenario, ...]
    """Where the code gives another answer, smallest first."""

    def claims(self, inputs: Sequence[Scenario] | None = None) -> list[Claim]:
        count = len(self.members)
        who = "An implementation" if count == 1 else f"{count} implementations"
        basis = f"{who} written from the docstring alone {'gives' if count == 1 else 'give'} this."
        return [
            claim_from(i.call, self.answers[i], basis, Origin.MODEL_REFERENCES)
            for i in (self.answers if inputs is None else inputs)
        ]


class Panel:
    """The references, compared with the current code on the plain inputs known so far."""

    def __init__(self, case: Casefile) -> None:
        self._case = case
        self._may_refuse = case.statement.mentions(r"raises?|raising|\w*error|exception")
        self.references = [] if case.variability else list(case.references)
        self.outcomes = case.observe(case.plain_inputs)

    def answers(self, reference: Outline, inputs: Sequence[Scenario]) -> dict[Scenario, Outcome]:
        """A reference that fails, or refuses where nothing says it may, has no opinion."""
        return {
            candidate: outcome
            for candidate, outcome in self._case.consult(reference, inputs).items()
            if outcome.status is Status.RETURNED or (has_answer(outcome) and self._may_refuse)
        }

    @cached_property
    def camps(self) -> list[ReferenceGroup]:
        """Largest first."""
        groups: list[tuple[list[Outline], dict[Scenario, Outcome]]] = []
        answered = [i for i, outcome in self.outcomes.items() if outcome.status is Status.RETURNED]
        for reference in self.references:
            own = self.answers(reference, self._case.plain_inputs)
            if not own or sum(i in own for i in answered) < MIN_ANSWERED * len(answered):
                continue
            for members, shared in groups:
                if all(agree(outcome, own[i]) for i, outcome in shared.items() if i in own):
                    members.append(reference)
                    for unanswered in shared.keys() - own.keys():
                        del shared[unanswered]
                    break
            else:
                groups.append(([reference], own))
        camps = [self._camp(members, shared) for members, shared in groups]
        return sorted(camps, key=lambda camp: (-len(camp.members), len(camp.disputes)))

    def _camp(self, members: Sequence[Outline], shared: Outcomes) -> ReferenceGroup:
        answers, disputes = {}, []
        for candidate, outcome in self._case.judged(list(shared)).items():
            is_refusal = outcome.status is Status.RAISED and outcome.deliberate
            differs = has_answer(outcome) and not agree(outcome, shared[candidate])
            if differs and is_refusal and not self._is_promised(candidate):
                continue  # The author may refuse what a lenient reference accepts.
            answers[candidate] = shared[candidate]
            disputes += [candidate] if differs else []
        return ReferenceGroup(tuple(members), answers, tuple(disputes))

    def _is_promised(self, candidate: Scenario) -> bool:
        """The docstring itself says that the function takes this input."""
        texts = [value for value in candidate.values.values() if isinstance(value, str)]
        is_named = bool(texts) and set(texts) <= set(self._case.stated_words.strings)
        is_inside = self._case.validity(candidate) >= Validity.FAMILIAR
        return is_named or (is_inside and not self._may_refuse)

    @property
    def support(self) -> ReferenceGroup | None:
        """References that match the code everywhere, though they never saw it."""
        return next((camp for camp in self.camps if not camp.disputes), None)

    def siding_with_code(self, camp: ReferenceGroup) -> int:
        """The other references that give the code's answer on most of the camp's disputes."""
        disputed = set(camp.disputes)
        return sum(
            len(other.members)
            for other in self.camps
            if len(disputed & (other.answers.keys() - set(other.disputes))) > len(disputed) / 2
        )

    def handles(self, failing: Sequence[Scenario]) -> bool:
        """References that otherwise match the code agree on a result where it fails."""
        camp = self.support
        if camp is None or len(camp.members) < 2 or not self._case.statement.text:
            return False
        return all(i in camp.answers and camp.answers[i].status is Status.RETURNED for i in failing)

    def view(self, camp: ReferenceGroup, inputs: Sequence[Scenario]) -> ReferenceGroup:
        """The same camp's view of other inputs."""
        first, *others = [self.answers(member, inputs) for member in camp.members]
        shared = {
            candidate: outcome
            for candidate, outcome in first.items()
            if all(candidate in other and agree(outcome, other[candidate]) for other in others)
        }
        return self._camp(camp.members, shared)

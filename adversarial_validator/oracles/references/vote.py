"""What the model's references say, counted against what one version of the code does."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from adversarial_validator.arguments.scenario import Scenario
from adversarial_validator.arguments.validity import Validity
from adversarial_validator.compare.changes import sure_changes
from adversarial_validator.compare.checks import check_of, followed_alike
from adversarial_validator.compare.differences import Aspect, differences
from adversarial_validator.compare.pair import ReferencePair, Run
from adversarial_validator.compare.sequel import Look
from adversarial_validator.records import Check, Origin
from adversarial_validator.run.checks import check_from
from adversarial_validator.run.outcomes import Outcomes, has_answer, is_telling
from adversarial_validator.run.runner import Runner
from adversarial_validator.run.subject import Subject
from adversarial_validator.sandbox import Outcome, Status
from adversarial_validator.source.outline import Outline

MIN_ANSWERED = 0.9
"""The share of the code's answers that a reference must also have, to stand for all of it."""


@dataclass(frozen=True)
class ReferenceGroup:
    """References that agree with each other on every scenario that they all answer."""

    members: tuple[Outline, ...]
    answers: Outcomes
    """Where all of the members answer."""
    disputes: tuple[Scenario, ...]
    """Where the code gives another answer, smallest first."""
    failures: tuple[Scenario, ...]
    """Where the code gives none."""
    source: str
    """What they were written from, in words."""
    outcomes: Outcomes
    """The code's."""

    @property
    def agreed(self) -> set[Scenario]:
        return self.answers.keys() - {*self.disputes, *self.failures}

    def checks(self, scenarios: Sequence[Scenario] | None = None) -> list[Check]:
        count = len(self.members)
        who = "An implementation" if count == 1 else f"{count} implementations"
        basis = f"{who} written {self.source} {'gives' if count == 1 else 'give'} this."
        origin, disputed = Origin.MODEL_REFERENCES, set(self.disputes)
        return [
            check_of(Run(each, self.answers[each], self.outcomes[each]), origin, basis)
            if each in disputed
            else check_from(each.call, self.answers[each], origin, basis)
            for each in (self.answers if scenarios is None else scenarios)
        ]


class ReferenceVote:
    def __init__(
        self, subject: Subject, outcomes: Outcomes, runner: Runner, *, excuses_refusals: bool = True
    ) -> None:
        """`outcomes` are the code's, on the scenarios to vote on.

        A person may refuse what a lenient reference accepts. A model's draft has no such right.
        """
        self._excuses_refusals = excuses_refusals
        self.outcomes = outcomes
        self.references = () if subject.variability else subject.references.written
        self._subject, self._runner = subject, runner
        self._may_refuse = subject.statement.mentions(r"raises?|raising|\w*error|exception")

    def answers(self, reference: Outline) -> dict[Scenario, Outcome]:
        """A reference that fails, or refuses where nothing says it may, has no opinion."""
        program = self._subject.with_code(reference).program
        outcomes = self._runner.consult(self._subject, program, list(self.outcomes))
        return {
            scenario: outcome
            for scenario, outcome in outcomes.items()
            if not outcome.touched_files
            and (outcome.status is Status.RETURNED or (has_answer(outcome) and self._may_refuse))
        }

    @cached_property
    def groups(self) -> list[ReferenceGroup]:
        """Largest first."""
        found: list[tuple[list[Outline], dict[Scenario, Outcome]]] = []
        answered = [each for each, o in self.outcomes.items() if o.status is Status.RETURNED]
        for reference in self.references:
            own = self.answers(reference)
            if not own or sum(each in own for each in answered) < MIN_ANSWERED * len(answered):
                continue
            for members, shared in found:
                if all(alike(o, own[each]) for each, o in shared.items() if each in own):
                    members.append(reference)
                    for unanswered in shared.keys() - own.keys():
                        del shared[unanswered]
                    break
            else:
                found.append(([reference], own))
        groups = [self._group(members, shared) for members, shared in found]
        return sorted(groups, key=lambda group: (-len(group.members), len(group.disputes)))

    def group_of(self, members: Sequence[Outline]) -> ReferenceGroup:
        """These references, on the scenarios where they are of one mind."""
        first, *others = map(self.answers, members)
        shared = {
            scenario: outcome
            for scenario, outcome in first.items()
            if all(scenario in other and alike(outcome, other[scenario]) for other in others)
        }
        return self._group(members, shared)

    def _group(self, members: Sequence[Outline], shared: Outcomes) -> ReferenceGroup:
        answers, disputes, failures = {}, list[Scenario](), list[Scenario]()
        for scenario, theirs in shared.items():
            outcome = self.outcomes[scenario]
            differs = not alike(theirs, outcome)
            is_excused = differs and outcome.deliberate and self._is_excused(scenario)
            if is_telling(scenario, outcome) and not is_excused:
                answers[scenario] = theirs
                if differs:
                    (disputes if has_answer(outcome) else failures).append(scenario)
        source = self._subject.blind_source
        return ReferenceGroup(
            tuple(members), answers, tuple(disputes), tuple(failures), source, self.outcomes
        )

    def _is_excused(self, scenario: Scenario) -> bool:
        """No refusal is, where the docstring itself says that the function takes the input."""
        texts = [value for value in scenario.values.values() if isinstance(value, str)]
        is_named = bool(texts) and set(texts) <= set(self._subject.stated_words.strings)
        is_inside = self._subject.validity(scenario) >= Validity.FAMILIAR
        is_limit = self.outcomes[scenario].exception == "AssertionError"
        may_refuse = self._may_refuse or is_limit or not is_inside
        return self._excuses_refusals and not is_named and may_refuse


def vote_on(subject: Subject, scenarios: Sequence[Scenario], runner: Runner) -> ReferenceVote:
    return ReferenceVote(subject, runner.observe(subject, scenarios), runner)


def with_follow_ups(
    subject: Subject, scenarios: Sequence[Scenario], runner: Runner
) -> list[Scenario]:
    """Add the follow-ups that show a reference to leave another state behind than the code."""
    followed = []
    for reference in () if subject.variability else subject.references.written:
        program = subject.with_code(reference).program
        quiet = [
            run.scenario
            for run in ReferencePair(program, subject, runner, scenarios).runs
            if run.differences.keys()
            <= ({Aspect.ARGUMENTS} if run.before.value == "None" else set())
        ]
        pair = ReferencePair(program, subject, runner, quiet)
        for change in sure_changes(pair):
            if change.look in (None, Look.OBJECT, Look.ITEMS):
                followed += followed_alike(pair, change, scenarios)
    return list(dict.fromkeys([*scenarios, *followed]))


def alike(one: Outcome, other: Outcome) -> bool:
    """References vote only on what a docstring can be expected to settle.

    That is the result, and the effects of a call that has none. Any other difference is a question.
    """
    open_to_choice = {Aspect.MESSAGE, Aspect.TYPE, Aspect.ARGUMENTS}
    if one.value != "None":
        open_to_choice.add(Aspect.OUTPUT)
    return differences(one, other).keys() <= open_to_choice

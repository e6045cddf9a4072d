"""Finds where each of the model's references agrees with one version of the code."""

from collections.abc import Sequence
from dataclasses import dataclass

from adversarial_validator.engine.arguments.scenario import Scenario
from adversarial_validator.engine.arguments.validity import Validity
from adversarial_validator.engine.compare.changes import sure_changes
from adversarial_validator.engine.compare.checks import followed_alike
from adversarial_validator.engine.compare.differences import Aspect, differences
from adversarial_validator.engine.compare.follow_ups import Inspection
from adversarial_validator.engine.compare.pair import ReferencePair
from adversarial_validator.engine.run.outcomes import Outcomes, has_answer, is_attributable
from adversarial_validator.engine.run.runner import Runner
from adversarial_validator.engine.run.subject import Subject
from adversarial_validator.engine.run.variability import is_repeatable
from adversarial_validator.sandbox import Outcome, Status
from adversarial_validator.source.outline import Outline


@dataclass(frozen=True)
class Ballot:
    """One reference's outcomes, sorted by how the code's compare with them."""

    answers: Outcomes
    """The reference's outcome on each scenario where it has an opinion."""
    disputes: tuple[Scenario, ...]
    """The scenarios on which the code gives another answer."""
    failures: tuple[Scenario, ...]
    """The scenarios on which the code gives no answer."""

    @property
    def differing(self) -> set[Scenario]:
        return {*self.disputes, *self.failures}

    @property
    def agreed(self) -> set[Scenario]:
        return self.answers.keys() - self.differing


class ReferenceVote:
    """Runs the references on the scenarios for which the code's outcomes are given."""

    def __init__(self, subject: Subject, outcomes: Outcomes, runner: Runner) -> None:
        self.references = subject.references.written if is_repeatable(subject, runner) else ()
        self._subject, self._outcomes, self._runner = subject, outcomes, runner
        self._may_refuse = subject.statement.mentions(r"raises?|raising|\w*error|exception")

    def ballot_of(self, reference: Outline) -> Ballot:
        answers, disputes, failures = {}, list[Scenario](), list[Scenario]()
        for scenario, theirs in self._answers(reference).items():
            outcome = self._outcomes[scenario]
            differs = not alike(theirs, outcome)
            refuses_alone = outcome.deliberate and outcome.exception != theirs.exception
            is_excused = refuses_alone and self._is_excused(scenario)
            if is_attributable(scenario, outcome) and not is_excused:
                answers[scenario] = theirs
                if differs:
                    (disputes if has_answer(outcome) else failures).append(scenario)
        return Ballot(answers, tuple(disputes), tuple(failures))

    def _answers(self, reference: Outline) -> Outcomes:
        """Return the reference's outcomes on the scenarios where it has an opinion."""
        program = self._subject.with_code(reference).program
        outcomes = self._runner.consult(self._subject, program, list(self._outcomes))
        return {each: seen for each, seen in outcomes.items() if self._is_opinion(each, seen)}

    def _is_opinion(self, scenario: Scenario, theirs: Outcome) -> bool:
        """Return whether a reference's outcome says what the code should do.

        A model adds checks that nobody asked for, so its refusal counts only if the docstring
        speaks of errors, or if the code raises the same one. What they did before may differ.
        """
        if theirs.outside_use or not has_answer(theirs):
            return False
        is_shared = theirs.exception == self._outcomes[scenario].exception
        return theirs.status is Status.RETURNED or self._may_refuse or is_shared

    def _is_excused(self, scenario: Scenario) -> bool:
        """Return whether the code may refuse this input, which a lenient reference accepts."""
        texts = [value for value in scenario.values.values() if isinstance(value, str)]
        is_named = bool(texts) and set(texts) <= set(self._subject.stated_words.strings)
        is_inside = self._subject.validity(scenario) >= Validity.FAMILIAR
        is_limit = self._outcomes[scenario].exception == "AssertionError"
        return not is_named and (self._may_refuse or is_limit or not is_inside)


def with_follow_ups(
    subject: Subject, scenarios: Sequence[Scenario], runner: Runner
) -> list[Scenario]:
    """Add the follow-ups which show that a reference and the code leave different state behind."""
    followed = []
    for reference in subject.references.written if is_repeatable(subject, runner) else ():
        program = subject.with_code(reference).program
        quiet = []
        for run in ReferencePair(program, subject, runner, scenarios).runs:
            allowed = {Aspect.ARGUMENTS} if run.before.value == "None" else set()
            if run.differences.keys() <= allowed:
                quiet.append(run.scenario)
        pair = ReferencePair(program, subject, runner, quiet)
        for change in sure_changes(pair):
            if change.inspection in (None, Inspection.OBJECT, Inspection.ITEMS, Inspection.WRITES):
                probed = followed_alike(pair, change, scenarios)
                differing = [run.scenario for run in pair.run(probed) if run.differs]
                # The vote reads one run of each, and would take a clock's jitter for a dispute.
                followed += differing if pair.has_variable_parts else probed
    return list(dict.fromkeys([*scenarios, *followed]))


def alike(one: Outcome, other: Outcome) -> bool:
    """Return whether two outcomes agree in all that a docstring can be expected to settle.

    That is the result and the calls to collaborators, and the output of a call that returns None.
    """
    open_to_choice = {Aspect.MESSAGE, Aspect.TYPE, Aspect.ARGUMENTS}
    if one.value != "None":
        open_to_choice.add(Aspect.OUTPUT)
    return differences(one, other).keys() <= open_to_choice

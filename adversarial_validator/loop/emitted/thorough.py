"""Chooses tests with more care, for a user who means to keep them. It takes a second or two."""

import ast
import re
from collections.abc import Hashable, Sequence, Sized
from functools import cache
from itertools import groupby

from adversarial_validator.engine.arguments.scenario import Scenario
from adversarial_validator.engine.edits import Edit
from adversarial_validator.engine.run.checks import holds
from adversarial_validator.engine.run.runner import Runner
from adversarial_validator.engine.run.subject import Subject
from adversarial_validator.loop.adequacy import kinds_of
from adversarial_validator.loop.emitted.cases import (
    CandidateCase,
    effect_names,
    recorded_cases,
    with_effects,
)
from adversarial_validator.loop.emitted.choosing import Chooser, Duty, killed_in, within
from adversarial_validator.loop.emitted.familiarity import Familiarity
from adversarial_validator.loop.emitted.mutants import likely_mutants, own_functions
from adversarial_validator.loop.emitted.state_checks import StateChecks
from adversarial_validator.records import Origin
from adversarial_validator.sampling import grouped, interleaved
from adversarial_validator.sandbox import Status
from adversarial_validator.sandbox.values import GIVES, pauses_in

FIRST_CASES = 40
MAX_PAUSED = 14
MAX_SURVIVORS = 50
MAX_CHARS = 120_000
REWORDINGS_TRIED = 12
LAST_REPEATS = 10
TIME_SHARE = 0.25
_BARE_RESULTS = ("None", "[]", "{}", "()", "set()")


class ThoroughChoice:
    def __init__(
        self, subject: Subject, runner: Runner, basic: Chooser, cases: Sequence[CandidateCase]
    ) -> None:
        self._subject, self._runner, self._basic = subject, runner, basic
        self._familiarity = Familiarity(subject)
        nodes = (node for function in own_functions(subject) for node in ast.walk(function))
        self._raises = {node.lineno for node in nodes if isinstance(node, ast.Raise | ast.Assert)}
        is_predicate = {case.outcome.value for case in cases} <= {"True", "False", ""}
        self._bare_results = ("True", "False") if is_predicate else _BARE_RESULTS
        self._cases = self._shortlist(cases)
        self._state_checks = StateChecks(subject, self._cases, runner)
        self._effects = effect_names([case.outcome for case in cases])
        self._chooser = Chooser(subject, runner, cache(self._facts_of), TIME_SHARE)
        constants = [
            n for n in subject.code.dependencies if isinstance(n, ast.Assign | ast.AnnAssign)
        ]
        own = " ".join(map(ast.unparse, (*own_functions(subject), *constants)))
        self._words = set(re.findall(r"\w+", own))

    def duties(
        self, fixed: Sequence[CandidateCase], mutants: Sequence[Edit]
    ) -> dict[CandidateCase, Duty]:
        """Return the chosen cases with their duties. The `fixed` cases are kept in any event."""
        chooser, pool = self._chooser, self._widened(self._cases)
        if mutants:
            mutants = list(dict.fromkeys([*mutants, *likely_mutants(self._subject)]))
        early = chooser.duties([*fixed, *pool[:FIRST_CASES]], mutants)
        killed = killed_in(early.values())
        survivors = [mutant for mutant in mutants if mutant not in killed][:MAX_SURVIVORS]
        late = chooser.duties([*fixed, *early, *pool[FIRST_CASES:]], ())
        hard = chooser.killers(pool[FIRST_CASES:], survivors)
        killed += [mutant for mutant, killer in zip(survivors, hard, strict=True) if killer]
        chosen = [case for case in pool if case in early or case in late or case in hard]
        # The later cases were the hardest to find, and often do the work of the earlier ones too.
        chosen.sort(key=lambda case: case.check.origin is not Origin.CURRENT_BEHAVIOUR)
        duties = chooser.duties([*fixed, *reversed(chosen)], killed)
        reworded = [self._reworded(case, duties[case]) for case in duties if case not in fixed]
        duties = chooser.duties([*fixed, *self._steady(reworded, LAST_REPEATS)], killed)
        return {self._narrowed(case, duty): duty for case, duty in reversed(duties.items())}

    def _shortlist(self, cases: Sequence[CandidateCase]) -> list[CandidateCase]:
        """Return as many cases as there is time for, taken from each path in turn, best first."""

        def rank(case: CandidateCase) -> tuple[object, ...]:
            scenario = case.scenario or self._subject.domain.signature.input_in(case.check.call)
            is_current = case.check.origin is Origin.CURRENT_BEHAVIOUR
            if not scenario:
                return is_current, 0, False
            texts, *rest = self._familiarity.rank(scenario)
            return is_current, texts, not self._subject.validity(scenario), *rest

        paths = grouped(sorted(cases, key=rank), lambda c: (c.outcome.arcs, self._ending(c)))
        in_turn = interleaved(paths.values())
        # Each probe of a call in a paused test costs a run of that test.
        too_many = [case for case in in_turn if pauses_in(case.check.call)][MAX_PAUSED:]
        in_turn = [case for case in in_turn if case not in too_many]
        return sorted(within(in_turn, MAX_CHARS), key=rank)

    def _widened(self, cases: Sequence[CandidateCase]) -> list[CandidateCase]:
        return self._with_effects(self._steady(self._state_checks.widened(cases), 2))

    def _steady(self, cases: Sequence[CandidateCase], repeats: int) -> list[CandidateCase]:
        """Drop the cases whose results vary, as when an input leaves out a fake clock."""
        own = [case for case in cases if case.scenario and case.check.expected] * repeats
        calls = [case.check.call for case in own]
        again = self._runner.run_again(self._subject.program, calls, other_hash_seed=True)
        unsteady = {
            case
            for case, outcome in zip(own, again, strict=True)
            if outcome.status is not Status.NOT_RUN and not holds(case.check, outcome)
        }
        return [case for case in cases if case not in unsteady]

    def _with_effects(self, cases: Sequence[CandidateCase]) -> list[CandidateCase]:
        return with_effects(self._subject, cases, self._effects, self._runner)

    def _facts_of(self, case: CandidateCase) -> dict[Hashable, str]:
        """Return what the case shows, each with the reason that it gives for keeping the case."""
        facts = {
            **self._basic.facts_of(case),
            ("ending", self._ending(case)): "ends in its own way",
        }
        if pauses_in(case.check.call):  # A run of a test is too slow to try each mutant on.
            facts["path", case.outcome.arcs] = "takes its own path"
        told = (call.name for call in case.outcome.fake_calls if call.name in self._effects)
        for name, calls in groupby(told) if case.effects else ():
            facts["tells", name, len(list(calls)) > 1] = f"calls {name}"
        if case.scenario and case.check.expected and not case.outcome.exception:
            facts |= {kind: f"takes {kind}" for kind in self._kinds(case.scenario)}
        return facts

    def _kinds(self, scenario: Scenario) -> list[str]:
        """Describe the scenario's collection sizes, and those of its cases that the code names."""
        kinds = [
            kind
            for kind in kinds_of(self._subject, scenario)
            if {kind.split("`")[1], *re.findall(r" as \w+\.(\w+)$", kind)} <= self._words
        ]
        for name, value in scenario.values.items():
            if isinstance(value, Sized) and not isinstance(value, str | bytes) and len(value) != 1:
                kinds.append(f"`{name}` with {'several items' if len(value) else 'none'}")
        return kinds

    def _reworded(self, case: CandidateCase, duty: Duty) -> CandidateCase:
        """Return the case with more familiar values, as far as it still does its duty."""
        tries = 0 if pauses_in(case.check.call) else REWORDINGS_TRIED
        familiarity, validity = self._familiarity, self._subject.validity
        while (scenario := case.scenario) and tries:
            plainer = [
                s for s in familiarity.plainer(scenario) if validity(s) or not validity(scenario)
            ]
            others = recorded_cases(self._subject, plainer, self._runner)
            alike = [
                other
                for other in others
                if other.outcome.arcs == case.outcome.arcs
                or (scenario.steps and self._ending(other) == self._ending(case))
            ]
            for other in self._widened(alike[:tries]):
                tries -= 1
                if duty.facts.keys() <= self._facts_of(other).keys() and all(
                    self._chooser.killers([other], duty.kills)
                ):
                    case = other
                    break
            else:
                break
        return case

    def _narrowed(self, case: CandidateCase, duty: Duty) -> CandidateCase:
        """Return the case without the probes that its duty does not need."""
        if not case.probes:
            return case
        bare, *singles = self._state_checks.singly(case)
        killers = self._chooser.killers([*self._with_effects([bare]), *singles], duty.kills)
        needed = [probe for killer in killers if killer for probe in killer.probes]
        if not all(killers):  # Some mutant shows only after several calls.
            needed += [probe for probe in case.probes if probe in self._state_checks.acts]
        return self._with_effects([self._state_checks.narrowed(case, needed)])[0]

    def _ending(self, case: CandidateCase) -> str:
        """Return a label for how the call ends, so that each way of ending gets a test."""
        outcome = case.outcome
        if outcome.exception:
            is_own = outcome.line in self._raises
            return outcome.exception if is_own else "an error that it passes on"
        is_handed_on = f"{GIVES}({outcome.value})" in case.check.call
        is_bare = outcome.value in self._bare_results and not is_handed_on
        return outcome.value if is_bare else "a value"

"""Putting a proposed repair on trial. Expected values are frozen when the trial opens."""

import ast
from collections.abc import Sequence
from dataclasses import replace

from adversarial_validator.arguments.scenario import Scenario
from adversarial_validator.arguments.validity import Validity
from adversarial_validator.inputs.ancestry import spread
from adversarial_validator.oracles.crashes import counts_as_failure
from adversarial_validator.oracles.examples import broken_checks
from adversarial_validator.oracles.judgement import Judgement
from adversarial_validator.records import Fault, Origin
from adversarial_validator.run.checks import Demand, demand_of, holds
from adversarial_validator.run.outcomes import Outcomes, has_answer, has_failed, lines_run
from adversarial_validator.run.runner import Runner
from adversarial_validator.run.subject import Subject
from adversarial_validator.sandbox import Outcome, Status, agree
from adversarial_validator.sandbox.values import parse, render
from adversarial_validator.source.outline import Outline, walk_body

SAMPLE_SIZE = 160


class Trial:
    def __init__(
        self, subject: Subject, scenarios: Sequence[Scenario], runner: Runner, judgement: Judgement
    ) -> None:
        self.subject, self.runner, self._scenarios = subject, runner, scenarios
        self.bugs, self.checks, self._rules = judgement.bugs, judgement.checks, judgement.rules
        self.broken = broken_checks(subject, self.checks, runner)
        reported = {bug.finding.call for bug in self.bugs}
        ran = subject.plain(scenarios)
        # A stuck loop or an undefined name is a bug even on a doubtful input.
        is_doubtful = any(s.call in reported and not subject.validity(s) for s in scenarios)
        self.before = runner.observe(subject, scenarios if is_doubtful and not self.broken else ran)
        self._faults = {failure.finding.fault for failure in self.bugs}
        self._failing = self._inputs_to_mend(reported)
        self.sample: list[Scenario] = [
            *self._failing[: SAMPLE_SIZE // 8],
            *ran[: SAMPLE_SIZE // 2],
            *ran[SAMPLE_SIZE // 2 :: len(ran) * 2 // SAMPLE_SIZE + 1],
        ]
        """Inputs on which to compare rival repairs."""
        doubtful = [each for each in scenarios if not subject.validity(each)]
        self.edges = list(spread(doubtful, SAMPLE_SIZE // 2))
        self.demands = self._demands()

    @property
    def is_fully_specified(self) -> bool:
        """Nearly every plain input has a required outcome, so rivals hardly differ."""
        required = {call for call, outcome in self.demands if outcome is not None}
        answered = [i for i in self.sample if i not in self.before or has_answer(self.before[i])]
        is_covered = sum(i.call in required for i in answered) >= 0.9 * len(answered) > 0
        return is_covered and all(scenario.call in required for scenario in self._failing)

    @property
    def is_about_state(self) -> bool:
        return self._faults <= {Fault.CHANGED_ARGUMENT, Fault.LEAKED_STATE}

    @property
    def preserved(self) -> int:
        """How many of the code's own results a repair has to keep."""
        return 0 if self.broken else sum(outcome is not None for _, outcome in self.demands)

    def failing_outcomes(self) -> list[Outcome]:
        return [*(outcome for _, outcome in self.broken), *(self.before[i] for i in self._failing)]

    def passing_outcomes(self) -> list[Outcome]:
        outcomes = self.runner.run_checks(self.subject, self.checks)
        return [o for check, o in zip(self.checks, outcomes, strict=True) if holds(check, o)]

    def _inputs_to_mend(self, reported: set[str]) -> list[Scenario]:
        """Every input that fails as a reported one does, so that a repair mends the kind."""
        kinds = {(o.status, o.exception) for i, o in self.before.items() if i.call in reported}
        level = min(
            (self.subject.validity(i) for i in self.before if i.call in reported), default=0
        )
        return [
            scenario
            for scenario, outcome in self.before.items()
            if not self.broken
            and (outcome.status, outcome.exception) in kinds
            and self.subject.validity(scenario) >= level
            and counts_as_failure(self.subject, scenario, outcome, self.runner)
        ]

    def _demands(self) -> list[Demand]:
        demands: dict[str, Outcome | None] = dict(demand_of(check) for check, _ in self.broken[:8])
        demands.update((i.call, None) for i in self._failing[:8])
        slow = {
            c.call
            for c, o in zip(
                self.checks, self.runner.run_checks(self.subject, self.checks), strict=True
            )
            if o.status is Status.RETURNED and o.seconds > 0.005
        }
        demands.update(demand_of(check) for check in self.checks if check.call not in slow)
        # Where no value is known to be wrong, every value that the code gives must stay.
        if not self.broken:
            may_change = Fault.WRONG_TYPE in self._faults
            for scenario, outcome in self.before.items():
                if has_answer(outcome) and outcome.seconds <= 0.005:
                    is_in_question = Fault.WRONG_CALLS in self._faults
                    kept = replace(outcome, fake_calls=()) if is_in_question else outcome
                    demands.setdefault(scenario.call, None if may_change else kept)
        for scenario in self._failing:
            demands.setdefault(scenario.call, None)
        return list(demands.items())

    def behaviour(self, code: Outline) -> Outcomes:
        return self.runner.observe(self.subject.with_code(code), self.sample)

    def crashes_on_edges(self, code: Outline) -> int:
        """On doubtful inputs, which a guard is better mended for than removed."""
        outcomes = self.runner.observe(self.subject.with_code(code), self.edges)
        return sum(map(has_failed, outcomes.values()))

    def admits(self, code: Outline) -> bool:
        repaired, runner = self.subject.with_code(code), self.runner
        if runner.screen(repaired.program, [""], self.demands, 0.1) != [None]:
            return False
        stated = [check for check in self.checks if check.origin is Origin.USER]
        outcomes = runner.run_patiently(repaired.program, [c.call for c in stated], measure=False)
        if not all(map(holds, stated, outcomes)) or self._guts(code) or self._special_cases(code):
            return False
        if self._is_refused_by_accident(code):
            return False
        return not any(
            rule(repaired, self._scenarios, runner, Judgement()).bugs for rule in self._rules
        )

    def keeps_untested_code(self, code: Outline) -> bool:
        """No evidence speaks for changing a statement that no input has run."""
        subject, runner = self.subject, self.runner
        searched = runner.observe(subject, self._scenarios).values()
        outcomes = [*searched, *runner.run_checks(subject, self.checks)]
        run = lines_run(outcomes)
        kept = {ast.dump(node) for node in walk_body(code.function) if isinstance(node, ast.stmt)}
        return all(
            node.lineno in run or ast.dump(node) in kept
            for node in walk_body(subject.code.function)
            if isinstance(node, ast.stmt)
        )

    def is_equivalent(self, code: Outline, admitted: Outline) -> bool:
        own, other = self.behaviour(code), self.behaviour(admitted)
        return all(i in own and agree(own[i], other[i]) for i in other) and self.admits(code)

    def _guts(self, code: Outline) -> bool:
        """Inputs that used to work now fail, or return None with no reason to."""
        required = {call for call, outcome in self.demands if outcome is not None}
        may_be_none = self.subject.statement.mentions("None") or any(
            c.expected == "None" for c in self.checks
        )
        for scenario, after in self.behaviour(code).items():
            before = self.before.get(scenario)
            if scenario.call in required or before is None or before.status is not Status.RETURNED:
                continue
            if has_failed(after) and self.subject.validity(scenario) is Validity.STATED:
                if counts_as_failure(self.subject, scenario, after, self.runner):
                    return True
            elif after.value == "None" != before.value and not may_be_none:
                return True
        return False

    def _is_refused_by_accident(self, code: Outline) -> bool:
        """A call that crashed now runs into a `raise` that was written for other inputs."""
        if _raises(code) > _raises(self.subject.code):
            return False
        reported = {bug.finding.call for bug in self.bugs}
        crashed = [scenario for scenario in self._failing if scenario.call in reported]
        after = self.runner.observe(self.subject.with_code(code), crashed)
        return any(
            outcome.status is Status.RAISED and "Fake(" not in scenario.call
            for scenario, outcome in after.items()
        )

    def _special_cases(self, code: Outline) -> bool:
        """The repair newly tests for the very argument of a failing call."""
        known = {
            *map(render, (*self.subject.words.numbers, *self.subject.words.strings)),
            "0",
            "1",
            "''",
            "[]",
            "None",
        }
        known |= _compared_values([self.subject.code, *self.subject.references.written])
        calls = [check.call for check, _ in self.broken] + [bug.finding.call for bug in self.bugs]
        failing = filter(None, map(self.subject.domain.signature.input_in, calls[:20]))
        arguments = {render(value) for found in failing for value in found.values.values()}
        return bool((_compared_values([code]) - known) & arguments)


def _raises(code: Outline) -> int:
    return sum(isinstance(node, ast.Raise) for node in walk_body(code.function))


def _compared_values(versions: Sequence[Outline]) -> set[str]:
    return {
        render(parse(ast.unparse(operand)))
        for version in versions
        for node in walk_body(version.function)
        if isinstance(node, ast.Compare) and isinstance(node.ops[0], ast.Eq | ast.NotEq)
        for operand in (node.left, *node.comparators)
    }

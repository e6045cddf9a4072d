"""Putting a proposed repair on trial. Expected values are frozen when the trial opens."""

import ast
from collections.abc import Sequence

from adversarial_validator.arguments.signature import Scenario
from adversarial_validator.arguments.validity import Validity
from adversarial_validator.oracles.conduct import conduct_exhibits
from adversarial_validator.oracles.contradictions import broken_claims
from adversarial_validator.oracles.crashes import counts_as_failure
from adversarial_validator.oracles.grading import Assessment
from adversarial_validator.records import Fault, Origin
from adversarial_validator.run.casefile import Casefile
from adversarial_validator.run.runner import Demand, has_answer, has_failed, lines_run
from adversarial_validator.sandbox import Outcome, Status, agree
from adversarial_validator.sandbox.values import parse, render
from adversarial_validator.source.outline import Outline, walk_body

SAMPLE_SIZE = 160
_CONDUCT = {Fault.WRONG_TYPE, Fault.CHANGED_ARGUMENT, Fault.LEAKED_STATE}


class Trial:
    def __init__(self, case: Casefile, assessment: Assessment) -> None:
        self.case = case
        self.bugs = assessment.bugs
        self.claims = list(assessment.claims)
        self.broken = broken_claims(case, self.claims)
        reported = {exhibit.finding.call for exhibit in self.bugs}
        # A stuck loop or an undefined name is a bug even on a doubtful input.
        is_doubtful = any(i.call in reported and not case.validity(i) for i in case.inputs)
        self.before = case.observe(
            case.inputs if is_doubtful and not self.broken else case.plain_inputs
        )
        self._faults = {exhibit.finding.fault for exhibit in self.bugs}
        self._failing = self._inputs_to_mend(reported)
        ran = case.plain_inputs
        self.sample: list[Scenario] = [
            *self._failing[: SAMPLE_SIZE // 8],
            *ran[: SAMPLE_SIZE // 2],
            *ran[SAMPLE_SIZE // 2 :: len(ran) * 2 // SAMPLE_SIZE + 1],
        ]
        """Inputs on which to compare rival repairs."""
        self.demands = self._demands()

    @property
    def is_fully_specified(self) -> bool:
        """Nearly every plain input has a required outcome, so rivals hardly differ."""
        required = {call for call, outcome in self.demands if outcome is not None}
        answered = [i for i in self.sample if i not in self.before or has_answer(self.before[i])]
        is_covered = sum(i.call in required for i in answered) >= 0.9 * len(answered) > 0
        return is_covered and all(candidate.call in required for candidate in self._failing)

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
        outcomes = self.case.claim_outcomes(self.claims)
        return [o for claim, o in zip(self.claims, outcomes, strict=True) if claim.is_met_by(o)]

    def _inputs_to_mend(self, reported: set[str]) -> list[Scenario]:
        """Every input that fails as a reported one does, so that a repair mends the kind."""
        kinds = {(o.status, o.exception) for i, o in self.before.items() if i.call in reported}
        level = min((self.case.validity(i) for i in self.before if i.call in reported), default=0)
        return [
            candidate
            for candidate, outcome in self.before.items()
            if not self.broken
            and (outcome.status, outcome.exception) in kinds
            and self.case.validity(candidate) >= level
            and counts_as_failure(self.case, candidate, outcome)
        ]

    def _demands(self) -> list[Demand]:
        demands: dict[str, Outcome | None] = dict(claim.demand for claim, _ in self.broken[:8])
        demands.update((i.call, None) for i in self._failing[:8])
        slow = {
            c.call
            for c, o in zip(self.claims, self.case.claim_outcomes(self.claims), strict=True)
            if o.status is Status.RETURNED and o.seconds > 0.005
        }
        demands.update(claim.demand for claim in self.claims if claim.call not in slow)
        # Where no value is known to be wrong, every value that the code gives must stay.
        if not self.broken:
            may_change = Fault.WRONG_TYPE in self._faults
            for candidate, outcome in self.before.items():
                if has_answer(outcome) and outcome.seconds <= 0.005:
                    demands.setdefault(candidate.call, None if may_change else outcome)
        for candidate in self._failing:
            demands.setdefault(candidate.call, None)
        return list(demands.items())

    def admits(self, code: Outline) -> bool:
        case = self.case
        program = case.runner.version(code.source)
        if case.runner.screen(program, [""], self.demands, 0.1) != [None]:
            return False
        stated = [claim for claim in self.claims if claim.origin is Origin.USER]
        outcomes = case.runner.run_patiently(program, [c.call for c in stated], measure=False)
        if not all(map(lambda claim, outcome: claim.is_met_by(outcome), stated, outcomes)):
            return False
        if self._guts(code) or self._special_cases(code):
            return False
        if self._faults & _CONDUCT or case.statement.keeps_arguments:
            return not any(exhibit.finding.is_bug for exhibit in conduct_exhibits(case, code))
        return True

    def keeps_untested_code(self, code: Outline) -> bool:
        """No evidence speaks for changing a statement that no input has run."""
        case = self.case
        outcomes = [*case.observe().values(), *case.claim_outcomes(self.claims)]
        run = lines_run(outcomes)
        kept = {ast.dump(node) for node in walk_body(code.function) if isinstance(node, ast.stmt)}
        return all(
            node.lineno in run or ast.dump(node) in kept
            for node in walk_body(case.current.function)
            if isinstance(node, ast.stmt)
        )

    def is_equivalent(self, code: Outline, admitted: Outline) -> bool:
        own, other = (self.case.observe(self.sample, version) for version in (code, admitted))
        return all(i in own and agree(own[i], other[i]) for i in other) and self.admits(code)

    def _guts(self, code: Outline) -> bool:
        """Inputs that used to work now fail, or return None with no reason to."""
        required = {call for call, outcome in self.demands if outcome is not None}
        may_be_none = self.case.statement.mentions("None") or any(
            c.expected == "None" for c in self.claims
        )
        for candidate, after in self.case.observe(self.sample, code).items():
            before = self.before.get(candidate)
            if candidate.call in required or before is None or before.status is not Status.RETURNED:
                continue
            if has_failed(after) and self.case.validity(candidate) is Validity.STATED:
                if counts_as_failure(self.case, candidate, after):
                    return True
            elif after.value == "None" != before.value and not may_be_none:
                return True
        return False

    def _special_cases(self, code: Outline) -> bool:
        """The repair newly tests for the very argument of a failing call."""
        known = {
            *map(render, (*self.case.words.numbers, *self.case.words.strings)),
            "0",
            "1",
            "''",
            "[]",
            "None",
        }
        known |= _compared_values([self.case.current, *self.case.references])
        calls = [claim.call for claim, _ in self.broken] + [bug.finding.call for bug in self.bugs]
        failing = filter(None, map(self.case.domain.signature.input_in, calls[:20]))
        arguments = {render(value) for found in failing for value in found.values.values()}
        return bool((_compared_values([code]) - known) & arguments)


def _compared_values(versions: Sequence[Outline]) -> set[str]:
    return {
        render(parse(ast.unparse(operand)))
        for version in versions
        for node in walk_body(version.function)
        if isinstance(node, ast.Compare) and isinstance(node.ops[0], ast.Eq | ast.NotEq)
        for operand in (node.left, *node.comparators)
    }

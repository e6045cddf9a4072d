"""The trial that a proposed repair must pass."""

import ast
from collections.abc import Collection, Sequence

from adversarial_validator.engine.arguments.scenario import Scenario
from adversarial_validator.engine.compare.changes import sure_changes
from adversarial_validator.engine.compare.differences import Aspect, differences
from adversarial_validator.engine.compare.pair import ReferencePair
from adversarial_validator.engine.compare.survivors import separating_call
from adversarial_validator.engine.oracles.examples import broken_checks
from adversarial_validator.engine.oracles.judgement import Judgement
from adversarial_validator.engine.run.checks import Demand, check_from, demand_of, holds
from adversarial_validator.engine.run.outcomes import has_answer, has_failed, lines_run
from adversarial_validator.engine.run.runner import Runner
from adversarial_validator.engine.run.subject import Subject
from adversarial_validator.records import Check, Expectation, Fault, Origin
from adversarial_validator.sampling import spread
from adversarial_validator.sandbox import Outcome, agree
from adversarial_validator.sandbox.values import parse, render
from adversarial_validator.source.files import expression_in
from adversarial_validator.source.outline import Outline, walk_body

MAX_EDGES = 80
SLOW_SECONDS = 0.005
_OF_STATE = (Fault.CHANGED_ARGUMENT, Fault.LEAKED_STATE)
_EFFECTS = {Aspect.ARGUMENTS, Aspect.OUTPUT, Aspect.CALLS}
_REFERENCES = (Origin.USER_REFERENCE, Origin.MODEL_REFERENCES)


class RepairTrial:
    """Tests repairs against one judgement. Expected values are frozen when the trial opens."""

    def __init__(
        self, subject: Subject, scenarios: Sequence[Scenario], runner: Runner, judgement: Judgement
    ) -> None:
        self.subject, self.runner, self.scenarios = subject, runner, scenarios
        self.bugs, self.checks, self._rules = judgement.bugs, judgement.checks, judgement.rules
        self.broken = broken_checks(subject, self.checks, runner)
        shown = [bug.scenario for bug in self.bugs if bug.scenario]
        self._disputed = list(dict.fromkeys([*shown, *judgement.disputed]))
        self.ordinary = list(dict.fromkeys([*shown, *subject.plain(scenarios)]))
        """The inputs on which repairs are compared."""
        self._before = runner.observe(subject, self.ordinary)
        self.is_about_state = all(bug.finding.fault in _OF_STATE for bug in self.bugs) and not (
            self.broken or subject.trusted
        )
        self._kept = self._undisputed()
        self.demands = self._demands()

    def _undisputed(self) -> list[Scenario]:
        """Return the calls that a repair must leave as they are.

        A property or a crash is judged on every call, so the calls that passed are sound. A broken
        example or reference casts doubt on calls that it does not name, so then none is returned.
        """
        if self.subject.trusted or any(
            check in self.subject.examples or check.origin in _REFERENCES
            for check, _ in self.broken
        ):
            return []
        disputed = {*(each.call for each in self._disputed), *(c.call for c, _ in self.broken)}
        return [
            scenario
            for scenario, outcome in self._before.items()
            if has_answer(outcome) and (self.is_about_state or scenario.call not in disputed)
        ]

    def _demands(self) -> list[Demand]:
        """Return what the quick screen asks of a repair.

        The checks that the code breaks come first, since most edits break those too.
        """
        wrong = [*(check for check, _ in self.broken[:8]), *(bug.check for bug in self.bugs)]
        demands = dict(map(demand_of, wrong))
        outcomes = self.runner.run_checks(self.subject, self.checks)
        for check, outcome in zip(self.checks, outcomes, strict=True):
            if not (holds(check, outcome) and outcome.seconds > SLOW_SECONDS):
                demands.update([demand_of(check)])
        for scenario in self._kept:
            if self._before[scenario].seconds <= SLOW_SECONDS and not self.subject.variability:
                demands[scenario.call] = self._before[scenario]
        for scenario in self._disputed:
            demands.setdefault(scenario.call, None)
        return list(demands.items())

    @property
    def donors(self) -> list[Outline]:
        """The references that a repair may borrow lines from: the user's, then the model's."""
        trusted = self.subject.trusted
        own = [Outline(trusted.source, trusted.name)] if trusted else []
        return [*own, *self.subject.references.written]

    @property
    def required(self) -> list[Check]:
        """The trusted values, and the code's own where nothing disputes them."""
        kept = (check_from(s.call, self._before[s], Origin.CURRENT_BEHAVIOUR) for s in self._kept)
        return [*self.checks, *kept]

    def failing_outcomes(self) -> list[Outcome]:
        shown = self.runner.observe(self.subject, self._disputed).values()
        return [*(outcome for _, outcome in self.broken), *shown]

    def admits(self, code: Outline) -> bool:
        """Return whether the repair meets every trusted value, and keeps undisputed behaviour."""
        repaired, runner = self.subject.with_code(code), self.runner
        if runner.screen(repaired.program, [""], self.demands, 0.1) != [None]:
            return False
        # The screen sees only results, and a check may be about output.
        broken = [check for check, _ in self.broken if check.origin is not Origin.USER]
        stated = [check for check in self.checks if check.origin is Origin.USER]
        outcomes = runner.run_patiently(repaired.program, [c.call for c in stated], measure=False)
        return (
            all(map(holds, stated, outcomes))
            and all(map(holds, broken, runner.run(repaired.program, [c.call for c in broken])))
            and not self._special_cases(code)
            and self._keeps_the_rest(repaired)
            and not any(
                rule(repaired, self.scenarios, runner, Judgement()).bugs for rule in self._rules
            )
        )

    def cuts_lines_off(self, code: Outline) -> bool:
        """Return whether more statements now go unrun, so that the edit may only hide the fault."""
        repaired = self.subject.with_code(code)
        return self._unrun_statements(repaired) > self._unrun_statements(self.subject)

    def _unrun_statements(self, version: Subject) -> int:
        """Count the statements that no input runs."""
        stated = self.runner.run_checks(version, version.examples)
        run = lines_run([*self.runner.observe(version, self.scenarios).values(), *stated])
        nodes = walk_body(version.code.function)
        return sum(isinstance(node, ast.stmt) and node.lineno not in run for node in nodes)

    def unvouched_change(self, code: Outline) -> str | None:
        """Return an ordinary call that the repair changes, and that has no trusted value."""
        if self.subject.trusted or self.is_about_state:
            return None  # `admits` has compared every call with the reference, or with the code.
        repaired, vouched = self.subject.with_code(code), {check.call for check in self.checks}
        others = [each for each in self.ordinary if each.call not in vouched]
        after = self.runner.observe(repaired, others)
        for scenario, outcome in after.items():
            if scenario in self._before and not agree(self._before[scenario], outcome):
                return scenario.call
        if all(bug.finding.fault is Fault.WRONG_TYPE for bug in self.bugs):
            return None
        return separating_call(repaired, self.subject.code, others, self.runner)

    def changed_by(self, code: Outline) -> list[Scenario]:
        """Return the ordinary calls that the repair changes. For a method, any call may be one."""
        after = self.runner.observe(self.subject.with_code(code), list(self._before))
        is_method = bool(self.subject.domain.signature.receiver)
        return [each for each in after if is_method or differences(self._before[each], after[each])]

    def values_that_run(self, code: Outline, lines: Collection[int]) -> int:
        """Count the trusted values whose calls run one of these lines of `code`."""
        outcomes = self.runner.run_checks(self.subject.with_code(code), self.checks)
        return sum(
            values_in(check)
            for check, outcome in zip(self.checks, outcomes, strict=True)
            if not lines_run([outcome]).isdisjoint(lines)
        )

    def crashes(self, code: Outline) -> tuple[int, int]:
        """Count the repair's crashes on ordinary inputs, and its crashes on doubtful ones."""
        repaired = self.subject.with_code(code)
        edges = [each for each in self.scenarios if not self.subject.validity(each)]
        ordinary = self.runner.observe(repaired, spread(self.ordinary, MAX_EDGES * 2))
        doubtful = self.runner.observe(repaired, spread(edges, MAX_EDGES))
        return sum(map(has_failed, ordinary.values())), sum(map(has_failed, doubtful.values()))

    def _keeps_the_rest(self, repaired: Subject) -> bool:
        """Return whether the repair leaves alone the results and effects that nothing disputes."""
        if self.subject.trusted or self.is_about_state:
            return True
        original = self.subject.program
        if self._kept:
            return not sure_changes(ReferencePair(original, repaired, self.runner, self._kept))
        # Only an example of several statements, or of output, can dispute an effect.
        if any(
            c.expectation is Expectation.PRINTS or ":=" in c.call or c.doctest_output
            for c, _ in self.broken
        ):
            return True
        sample = spread(self.ordinary, MAX_EDGES * 2)
        runs = ReferencePair(original, repaired, self.runner, sample).runs
        had_effects = any(
            o.changed_arguments or o.printed or o.fake_calls for o in self._before.values()
        )
        return not any(
            run.before.value != "None" and not (had_effects and Aspect.VALUE in run.differences)
            for run in runs
            if _EFFECTS & run.differences.keys()
        )

    def keeps_untested_code(self, code: Outline) -> bool:
        """Return whether the repair keeps the statements that no input ran, and so none blames."""
        subject, runner = self.subject, self.runner
        searched = runner.observe(subject, self.scenarios).values()
        outcomes = [*searched, *runner.run_checks(subject, self.checks)]
        run = lines_run(outcomes)
        kept = {ast.dump(node) for node in walk_body(code.function) if isinstance(node, ast.stmt)}
        return all(
            node.lineno in run or ast.dump(node) in kept
            for node in walk_body(subject.code.function)
            if isinstance(node, ast.stmt)
        )

    def is_equivalent(self, code: Outline, admitted: Outline) -> bool:
        """Return whether `code` passes the trial too, and behaves like an admitted repair."""
        version = self.subject.with_code(code)
        if not self.admits(code):
            return False
        return not separating_call(version, admitted, self.ordinary, self.runner)

    def _special_cases(self, code: Outline) -> bool:
        """Return whether the repair cheats, by testing for the very argument of a failing call."""
        words = self.subject.words
        known = {*map(render, (*words.numbers, *words.strings)), "0", "1", "''", "[]", "None"}
        known |= _compared_values([self.subject.code, *self.subject.references.written])
        calls = [check.call for check, _ in self.broken] + [bug.finding.call for bug in self.bugs]
        failing = filter(None, map(self.subject.domain.signature.input_in, calls[:20]))
        arguments = {render(value) for found in failing for value in found.values.values()}
        return bool((_compared_values([code]) - known) & arguments)


def values_in(check: Check) -> int:
    """Count the values that a check states. A doctest such as `f(1), f(2)` states two."""
    return len(getattr(expression_in(check.call), "elts", [check]))


def _compared_values(versions: Sequence[Outline]) -> set[str]:
    return {
        render(parse(ast.unparse(operand)))
        for version in versions
        for node in walk_body(version.function)
        if isinstance(node, ast.Compare) and isinstance(node.ops[0], ast.Eq | ast.NotEq)
        for operand in (node.left, *node.comparators)
    }

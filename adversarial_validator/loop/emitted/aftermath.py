"""Tests of what a call leaves behind: the instance as its callers see it, and the arguments."""

import ast
import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from adversarial_validator.engine.arguments import shapes
from adversarial_validator.engine.arguments.scenario import Scenario
from adversarial_validator.engine.arguments.signature import PAUSE, Passing
from adversarial_validator.engine.compare.follow_ups import (
    RESULT,
    FollowUp,
    Inspection,
    variable_for,
)
from adversarial_validator.engine.inputs.ancestry import spread
from adversarial_validator.engine.inputs.instances import Instances, has_state
from adversarial_validator.engine.run.checks import check_from
from adversarial_validator.engine.run.runner import Runner
from adversarial_validator.engine.run.subject import Subject
from adversarial_validator.loop.emitted.cases import MAX_EXPECTED_CHARS, Case, is_writable
from adversarial_validator.records import Check, Expectation, Origin
from adversarial_validator.sandbox import Status
from adversarial_validator.sandbox.values import FAKE, SUMMARY, Construct, names_in, render
from adversarial_validator.source.outline import CONSTRUCTORS, names_used

MAX_READINGS = 10
MAX_ACTS = 3
MAX_SHOWN = 3
STATES_TRIED = 6
MAX_WIDE_CHARS = 2_000
MAX_SUMMARY_CHARS = 900


class Aftermath:
    def __init__(self, subject: Subject, cases: Sequence[Case], runner: Runner) -> None:
        self._subject, self._runner = subject, runner
        self._signature = subject.domain.signature
        self._returning = [c.scenario for c in cases if c.scenario and self._applies_to(c)]
        self._gives_nothing = all(case.outcome.value in ("None", "") for case in cases)
        self._readable: dict[str, list[str]] = {}
        self._summaries: dict[str, list[str]] = {}

    def widened(self, cases: Sequence[Case]) -> list[Case]:
        """With a look at all that could show a slip."""
        found: dict[Case, Case | None] = {}
        readings = [probe for probe in self._probes if probe not in self.acts]
        # In some states a method refuses.
        for probes in (self._probes, readings, [each for each in readings if "(" not in each]):
            wanted = [
                (case, looks)
                for case in cases
                if case.scenario and self._applies_to(case) and not found.get(case)
                if (looks := (*self._attributes(case), *self._arguments(case.scenario), *probes))
            ]
            found |= zip((case for case, _ in wanted), self._looking(wanted), strict=True)
        return [found.get(case) or case for case in cases]

    def singly(self, case: Case) -> list[Case]:
        """The bare call, then its result as it is, undrawn, then each of its looks."""
        found = self._looking([(case, ()), *((case, (look,)) for look in (RESULT, *case.looks))])
        return [each for each in found if each]

    def narrowed(self, case: Case, needed: Sequence[str]) -> Case:
        """With the needed looks, and those at what the call changed."""
        assert case.scenario
        scenario, readings = case.scenario, [each for each in case.looks if each not in self.acts]
        before, after = (
            self._values(scenario, readings, makes_call=makes_call) for makes_call in (False, True)
        )
        changed = [look for look in readings if before[look] != after[look]]
        shown = {*needed, *changed[:MAX_SHOWN]}
        if PAUSE in scenario.values:  # Few mutants are tried on a test, so no look is ruled out.
            shown |= {look for look in readings if RESULT in look}
        if not shown and self._gives_nothing and not case.effects:
            # That nothing changed says more than the None does.
            code = self._subject.code
            words = re.findall(r"\w+", code.text(code.function))
            readings.sort(key=lambda look: (look.split(".")[-1] not in words, "(" not in look))
            shown = {*readings[:1]}
        [found] = self._looking([(case, tuple(look for look in case.looks if look in shown))])
        return replace(found, changed=tuple(changed)) if found else self.singly(case)[0]

    def _applies_to(self, case: Case) -> bool:
        code, outcome = self._subject.code, case.outcome
        is_deferred = isinstance(code.function, ast.AsyncFunctionDef) or code.is_context_manager
        return outcome.status is Status.RETURNED and not (outcome.is_iterator or is_deferred)

    def _attributes(self, case: Case) -> list[str]:
        """The public ones of a result that has no literal."""
        assert case.scenario
        kind = "".join(case.outcome.type_names[:1])
        if case.check.expectation is not Expectation.COMPLETES:
            return []
        if kind not in self._readable:
            names = dict.fromkeys(re.findall(r"\b([a-z]\w*)=", case.outcome.value))
            values = self._values(case.scenario, [f"{RESULT}.{name}" for name in names])
            self._readable[kind] = [look for look in values if values[look]][:MAX_READINGS]
        return self._readable[kind] or self._summary(case.scenario, RESULT)

    def _summary(self, scenario: Scenario, name: str) -> list[str]:
        """Return the deepest look at an object that is short, and the same in each run."""
        if name not in self._summaries:
            looks = [f"{SUMMARY}({name}{depth})" for depth in ("", ", 2", ", 1", ", 0")]
            values = self._values(scenario, looks, most=MAX_SUMMARY_CHARS)
            calls = [self._look_at(scenario, looks, look) for look in looks]
            again = self._runner.run_again(self._subject.program, calls)
            steady = [k for k, o in zip(looks, again, strict=True) if values[k] == o.value != ""]
            self._summaries[name] = steady[:1]
        return self._summaries[name]

    def _arguments(self, scenario: Scenario) -> list[str]:
        """Those that the call could change, and whose variable would hide no name."""
        single = (Passing.POSITION, Passing.EITHER, Passing.KEYWORD)
        changes = self._runner.outcome(self._subject, scenario).changed_arguments
        held = [
            parameter.name
            for parameter in self._signature.parameters
            if parameter.passing in single and parameter.name != RESULT
            if isinstance(value := scenario.values.get(parameter.name), list | dict | set)
            or (isinstance(value, Construct) and (changes or _holds_a_container(value)))
            if not {FAKE, "iter"} & names_in(value)
        ]
        taken = names_used(ast.parse(scenario.call)) if held else set()
        live = [render(v) for v in scenario.values.values() if changes and shapes.is_live(v)]
        if self._subject.code.function.name in CONSTRUCTORS and PAUSE not in scenario.values:
            live.append(self._signature.variable)
        return [
            *(n for n in held if n not in taken and n == variable_for(n, self._signature)),
            *(look for name in live for look in self._summary(scenario, name)),
        ]

    @cached_property
    def _instances(self) -> Instances | None:
        is_constructor = self._subject.code.function.name in CONSTRUCTORS
        is_stateful = has_state(self._subject) and not is_constructor
        return Instances(self._subject, self._runner) if is_stateful else None

    @cached_property
    def acts(self) -> list[str]:
        """Calls that may change the instance. They can show what no reading does."""
        instances = self._instances
        return list(map(instances.step, instances.changing_calls)) if instances else []

    @cached_property
    def _probes(self) -> list[str]:
        """Those that have a value which a test can hold, in each of several states."""
        probes = self._instances.probes if self._instances else []
        telling = set()
        for scenario in spread(self._returning, STATES_TRIED) if probes else ():
            values = self._values(scenario, probes)
            probes = [probe for probe in probes if values[probe]]
            telling |= {probe for probe in probes if values[probe] != "None"}
        readings = [probe for probe in probes if probe not in self.acts]
        acts = [probe for probe in probes if probe in self.acts and probe in telling]
        return [*readings[:MAX_READINGS], *spread(acts, MAX_ACTS)]

    def _values(
        self,
        scenario: Scenario,
        looks: Sequence[str],
        *,
        makes_call: bool = True,
        most: int = MAX_EXPECTED_CHARS,
    ) -> dict[str, str]:
        calls = [self._look_at(scenario, looks, look, makes_call) for look in looks]
        outcomes, values = self._runner.run(self._subject.program, calls), {}
        for look, outcome in zip(looks, outcomes, strict=True):
            check = check_from(scenario.call, outcome, Origin.CURRENT_BEHAVIOUR)
            is_value = outcome.status is Status.RETURNED and not outcome.is_iterator
            is_short = is_value and is_writable(self._subject, check, outcome, most)
            values[look] = outcome.value if is_short else ""
        return values

    def _look_at(
        self, scenario: Scenario, looks: Sequence[str], look: str, makes_call: bool = True
    ) -> str:
        follow_up = FollowUp(Inspection.OBJECT, (look,), (*looks, RESULT), makes_call=makes_call)
        return follow_up.after(scenario, self._signature)

    def _looking(self, wanted: Sequence[tuple[Case, tuple[str, ...]]]) -> list[Case | None]:
        calls = [self._call(case, looks) for case, looks in wanted]
        outcomes = self._runner.run(self._subject.program, calls)
        found: list[Case | None] = []
        for (case, looks), call, outcome in zip(wanted, calls, outcomes, strict=True):
            check = Check(call, Expectation.EQUALS, outcome.value, Origin.CURRENT_BEHAVIOUR)
            is_usable = outcome.status is Status.RETURNED and is_writable(
                self._subject, check, outcome, MAX_WIDE_CHARS
            )
            if not looks and not is_usable:
                check = replace(check, expectation=Expectation.COMPLETES, expected="")
            found.append(
                Case(check, case.outcome, case.scenario, looks) if is_usable or not looks else None
            )
        return found

    def _call(self, case: Case, looks: tuple[str, ...]) -> str:
        assert case.scenario
        if not looks:
            return case.scenario.call
        result = check_from(case.scenario.call, case.outcome, Origin.CURRENT_BEHAVIOUR)
        tells = result.expected != "None" and is_writable(self._subject, result, case.outcome)
        shown = tuple(dict.fromkeys((RESULT,) * tells + looks))
        held = tuple(look.removeprefix(f"{SUMMARY}(") for look in shown)
        held = tuple(re.split(r"\W", look)[0] for look in held)
        follow_up = FollowUp(Inspection.OBJECT, (f"({', '.join(shown)},)",), held)
        return follow_up.after(case.scenario, self._signature)


def _holds_a_container(value: object) -> bool:
    return any(isinstance(part, list | dict | set) for part in shapes.contents(value))

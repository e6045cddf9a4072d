"""Extends tests to what a call leaves behind: the instance's public state, and the arguments.

A probe is an expression that is evaluated after the call, such as `cart.total()`. It is either a
reading, or an act that may itself change the instance.
"""

import ast
import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from adversarial_validator.engine.arguments import shapes
from adversarial_validator.engine.arguments.parts import contents
from adversarial_validator.engine.arguments.scenario import Scenario
from adversarial_validator.engine.arguments.signature import PAUSE
from adversarial_validator.engine.compare.follow_ups import (
    RESULT,
    FollowUp,
    Inspection,
    ordinary_parameters,
    variable_for,
)
from adversarial_validator.engine.inputs.instances import Instances, has_state
from adversarial_validator.engine.run.checks import check_from
from adversarial_validator.engine.run.runner import Runner
from adversarial_validator.engine.run.subject import Subject
from adversarial_validator.loop.emitted.cases import MAX_EXPECTED_CHARS, CandidateCase, is_writable
from adversarial_validator.records import Check, Expectation, Origin
from adversarial_validator.sampling import spread
from adversarial_validator.sandbox import Status
from adversarial_validator.sandbox.values import FAKE, SUMMARY, Construct, names_in, render
from adversarial_validator.source.outline import CONSTRUCTORS, names_used

MAX_READINGS = 10
MAX_ACTS = 3
MAX_SHOWN = 3
STATES_TRIED = 6
MAX_WIDE_CHARS = 2_000
MAX_SUMMARY_CHARS = 900


class StateChecks:
    """Adds probes to cases, and later takes away those that prove to be of no use."""

    def __init__(self, subject: Subject, cases: Sequence[CandidateCase], runner: Runner) -> None:
        self._subject, self._runner = subject, runner
        self._signature = subject.domain.signature
        self._returning = [c.scenario for c in cases if c.scenario and self._applies_to(c)]
        self._gives_nothing = all(case.outcome.value in ("None", "") for case in cases)
        self._readable: dict[str, list[str]] = {}
        self._summaries: dict[str, list[str]] = {}

    def widened(self, cases: Sequence[CandidateCase]) -> list[CandidateCase]:
        """Return the cases with every probe that could kill a mutant."""
        found: dict[CandidateCase, CandidateCase | None] = {}
        readings = [probe for probe in self._instance_probes if probe not in self.acts]
        attributes = [each for each in readings if "(" not in each]
        # A method may raise in some states, so a case falls back on ever fewer probes.
        for shared in (self._instance_probes, readings, attributes):
            wanted = [
                (case, probes)
                for case in cases
                if case.scenario and self._applies_to(case) and not found.get(case)
                if (probes := (*self._attributes(case), *self._arguments(case.scenario), *shared))
            ]
            found |= zip((case for case, _ in wanted), self._with_probes(wanted), strict=True)
        return [found.get(case) or case for case in cases]

    def singly(self, case: CandidateCase) -> list[CandidateCase]:
        """Return cases for the bare call, for its raw result, and for each probe by itself."""
        singles = [(case, (probe,)) for probe in (RESULT, *case.probes)]
        found = self._with_probes([(case, ()), *singles])
        return [each for each in found if each]

    def narrowed(self, case: CandidateCase, needed: Sequence[str]) -> CandidateCase:
        """Return the case with the needed probes, and a few that show what the call changed."""
        assert case.scenario
        scenario, readings = case.scenario, [each for each in case.probes if each not in self.acts]
        before, after = (
            self._values(scenario, readings, makes_call=makes_call) for makes_call in (False, True)
        )
        changed = [probe for probe in readings if before[probe] != after[probe]]
        shown = {*needed, *changed[:MAX_SHOWN]}
        if PAUSE in scenario.values:  # Few mutants are tried on a paused test.
            shown |= {probe for probe in readings if RESULT in probe}
        if not shown and self._gives_nothing and not case.effects:
            # Asserting that nothing changed says more than asserting that the result is None.
            code = self._subject.code
            words = re.findall(r"\w+", code.text(code.function))
            readings.sort(key=lambda probe: (probe.split(".")[-1] not in words, "(" not in probe))
            shown = {*readings[:1]}
        kept = tuple(probe for probe in case.probes if probe in shown)
        [found] = self._with_probes([(case, kept)])
        return replace(found, changed=tuple(changed)) if found else self.singly(case)[0]

    def _applies_to(self, case: CandidateCase) -> bool:
        code, outcome = self._subject.code, case.outcome
        is_deferred = isinstance(code.function, ast.AsyncFunctionDef) or code.is_context_manager
        return outcome.status is Status.RETURNED and not (outcome.is_iterator or is_deferred)

    def _attributes(self, case: CandidateCase) -> list[str]:
        """Return probes of the public attributes of a result that has no literal."""
        assert case.scenario
        kind = "".join(case.outcome.type_names[:1])
        if case.check.expectation is not Expectation.COMPLETES:
            return []
        if kind not in self._readable:
            names = dict.fromkeys(re.findall(r"\b([a-z]\w*)=", case.outcome.value))
            values = self._values(case.scenario, [f"{RESULT}.{name}" for name in names])
            self._readable[kind] = [probe for probe in values if values[probe]][:MAX_READINGS]
        return self._readable[kind] or self._summary(case.scenario, RESULT)

    def _summary(self, scenario: Scenario, name: str) -> list[str]:
        """Return the deepest summary of an object that is short, and the same in each run."""
        if name not in self._summaries:
            probes = [f"{SUMMARY}({name}{depth})" for depth in ("", ", 2", ", 1", ", 0")]
            values = self._values(scenario, probes, most=MAX_SUMMARY_CHARS)
            calls = [self._probing_call(scenario, probes, probe) for probe in probes]
            again = self._runner.run_again(self._subject.program, calls)
            steady = [k for k, o in zip(probes, again, strict=True) if values[k] == o.value != ""]
            self._summaries[name] = steady[:1]
        return self._summaries[name]

    def _arguments(self, scenario: Scenario) -> list[str]:
        """Return probes of the arguments that the call could change, unless they shadow a name."""
        changes = self._runner.outcome(self._subject, scenario).changed_arguments
        held = [
            name
            for name in ordinary_parameters(self._signature)
            if name != RESULT
            if isinstance(value := scenario.values.get(name), list | dict | set)
            or (isinstance(value, Construct) and (changes or _holds_a_container(value)))
            if not {FAKE, "iter"} & names_in(value)
        ]
        taken = names_used(ast.parse(scenario.call)) if held else set()
        live = [render(v) for v in scenario.values.values() if changes and shapes.is_live(v)]
        if self._subject.code.function.name in CONSTRUCTORS and PAUSE not in scenario.values:
            live.append(self._signature.variable)
        return [
            *(n for n in held if n not in taken and n == variable_for(n, self._signature)),
            *(probe for name in live for probe in self._summary(scenario, name)),
        ]

    @cached_property
    def _instances(self) -> Instances | None:
        is_constructor = self._subject.code.function.name in CONSTRUCTORS
        is_stateful = has_state(self._subject) and not is_constructor
        return Instances(self._subject, self._runner) if is_stateful else None

    @cached_property
    def acts(self) -> list[str]:
        """The calls that may change the instance. They can reveal what no reading does."""
        instances = self._instances
        return list(map(instances.step, instances.changing_calls)) if instances else []

    @cached_property
    def _instance_probes(self) -> list[str]:
        """The probes of the instance whose values a test can hold, in each of several states."""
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
        probes: Sequence[str],
        *,
        makes_call: bool = True,
        most: int = MAX_EXPECTED_CHARS,
    ) -> dict[str, str]:
        """Return the value of each probe after the scenario, or "" if a test cannot hold it."""
        calls = [self._probing_call(scenario, probes, probe, makes_call) for probe in probes]
        outcomes, values = self._runner.run(self._subject.program, calls), {}
        for probe, outcome in zip(probes, outcomes, strict=True):
            check = check_from(scenario.call, outcome, Origin.CURRENT_BEHAVIOUR)
            is_value = outcome.status is Status.RETURNED and not outcome.is_iterator
            is_short = is_value and is_writable(self._subject, check, outcome, most)
            values[probe] = outcome.value if is_short else ""
        return values

    def _probing_call(
        self, scenario: Scenario, probes: Sequence[str], probe: str, makes_call: bool = True
    ) -> str:
        follow_up = FollowUp(Inspection.OBJECT, (probe,), (*probes, RESULT), makes_call=makes_call)
        return follow_up.after(scenario, self._signature)

    def _with_probes(
        self, wanted: Sequence[tuple[CandidateCase, tuple[str, ...]]]
    ) -> list[CandidateCase | None]:
        """Return each case with a check of the given probes, or None if a test cannot hold them."""
        calls = [self._call(case, probes) for case, probes in wanted]
        outcomes = self._runner.run(self._subject.program, calls)
        found: list[CandidateCase | None] = []
        for (case, probes), call, outcome in zip(wanted, calls, outcomes, strict=True):
            check = Check(call, Expectation.EQUALS, outcome.value, Origin.CURRENT_BEHAVIOUR)
            has_value = outcome.status is Status.RETURNED
            is_usable = has_value and is_writable(self._subject, check, outcome, MAX_WIDE_CHARS)
            if not probes and not is_usable:
                check = replace(check, expectation=Expectation.COMPLETES, expected="")
            probed = CandidateCase(check, case.outcome, case.scenario, probes)
            found.append(probed if is_usable or not probes else None)
        return found

    def _call(self, case: CandidateCase, probes: tuple[str, ...]) -> str:
        assert case.scenario
        if not probes:
            return case.scenario.call
        result = check_from(case.scenario.call, case.outcome, Origin.CURRENT_BEHAVIOUR)
        tells = result.expected != "None" and is_writable(self._subject, result, case.outcome)
        shown = tuple(dict.fromkeys((RESULT, *probes) if tells else probes))
        held = tuple(probe.removeprefix(f"{SUMMARY}(") for probe in shown)
        held = tuple(re.split(r"\W", probe)[0] for probe in held)
        follow_up = FollowUp(Inspection.OBJECT, (f"({', '.join(shown)},)",), held)
        return follow_up.after(case.scenario, self._signature)


def _holds_a_container(value: object) -> bool:
    return any(isinstance(part, list | dict | set) for part in contents(value))

"""An argument that may come in two forms must give the same result in both."""

import ast
from collections.abc import Mapping, Sequence

from adversarial_validator.arguments import shapes
from adversarial_validator.arguments.scenario import Scenario
from adversarial_validator.inputs.ancestry import spread
from adversarial_validator.inputs.sources.one_shot import one_shot_twins
from adversarial_validator.oracles.examples import broken_checks, contradiction
from adversarial_validator.oracles.judgement import Judgement
from adversarial_validator.records import Grade, Origin
from adversarial_validator.run.checks import check_from
from adversarial_validator.run.runner import Runner
from adversarial_validator.run.subject import Subject
from adversarial_validator.sandbox import Outcome, Status, agree
from adversarial_validator.source.outline import last_name, walk_body

MAX_NUMBERS = 60
MIN_AGREEING = 5
_READS_A_NUMBER = ("int", "float", "Decimal", "Fraction")


def judge_iterables(
    subject: Subject, scenarios: Sequence[Scenario], runner: Runner, known: Judgement
) -> Judgement:
    if known.failures or subject.variability:
        return Judgement()
    basis = "It gives this for a list of the same items, and the parameter is any `Iterable`."
    return _judgement(subject, one_shot_twins(subject, scenarios, runner), basis, runner)


def judge_numbers_as_text(
    subject: Subject, scenarios: Sequence[Scenario], runner: Runner, known: Judgement
) -> Judgement:
    for name in () if known.bugs or subject.variability else _read_as_numbers(subject):
        given = [each for each in subject.plain(scenarios) if type(each.values.get(name)) is int]
        twins = {}
        for each, outcome in runner.judged(subject, spread(given, MAX_NUMBERS)).items():
            number = each.values[name]
            # A function that hands its argument back shows which it was given.
            if outcome.status is Status.RETURNED and outcome.value != str(number):
                values = {**each.values, name: str(number)}
                twins[subject.domain.signature.input(values, each.steps)] = outcome
        seen = runner.judged(subject, list(twins))
        twins = {twin: twins[twin] for twin, o in seen.items() if o.status is Status.RETURNED}
        if len({o.value for twin, o in twins.items() if agree(o, seen[twin])}) >= MIN_AGREEING:
            basis = f"It gives this when `{name}` is that number, and other numbers may be text."
            if (found := _judgement(subject, twins, basis, runner)).failures:
                return found
    return Judgement()


def _read_as_numbers(subject: Subject) -> list[str]:
    """The parameters that may be text or a number, and that the code converts to a number."""
    converted = {
        ast.unparse(node.args[0])
        for node in walk_body(subject.code.function)
        if isinstance(node, ast.Call) and last_name(node) in _READS_A_NUMBER and len(node.args) == 1
    }
    return [
        name
        for name, shape in subject.domain.shapes.items()
        if name in converted - subject.domain.guessed and shapes.STR in shapes.options_of(shape)
    ]


def _judgement(
    subject: Subject, twins: Mapping[Scenario, Outcome], basis: str, runner: Runner
) -> Judgement:
    """Each twin comes with the outcome of the other form."""
    checks = {
        check_from(twin.call, outcome, Origin.GENERAL_RULE, basis): twin
        for twin, outcome in twins.items()
    }
    for check, outcome in broken_checks(subject, list(checks), runner):
        failure = contradiction(subject, check, outcome, Grade.LIKELY, checks[check])
        return Judgement((failure,), tuple(checks))
    return Judgement()

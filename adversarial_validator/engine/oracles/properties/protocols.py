"""Checks that a class's special methods agree with each other, as Python's data model requires."""

from collections.abc import Iterator, Sequence

from adversarial_validator.engine.arguments.scenario import Scenario
from adversarial_validator.engine.arguments.shapes import simplest
from adversarial_validator.engine.inputs.ancestry import known_calls, neighbours
from adversarial_validator.engine.oracles.judgement import Judgement
from adversarial_validator.engine.oracles.properties.evaluating import (
    Assertion,
    counterexample,
    truth_of,
)
from adversarial_validator.engine.run.runner import Runner
from adversarial_validator.engine.run.subject import Subject
from adversarial_validator.engine.run.variability import SET_ORDER
from adversarial_validator.records import Grade, Origin
from adversarial_validator.source.outline import functions_in, last_name, walk_body

MIN_HOLDING = 5
_ITEMS = "Python expects it to agree with the items that the instance yields."
_ORDER = "Python expects the comparisons of a class to agree with each other."
_HASH = "Python requires equal objects to have equal hashes."
_LAWS = {
    ("__len__", "__iter__"): ("result == len([item for item in {0}])", _ITEMS),
    ("__reversed__", "__iter__"): ("list(result) == list({0})[::-1]", _ITEMS),
    ("__getitem__", "__iter__"): (
        "(list(result) if isinstance({1}, slice) else result) == list({0})[{1}]",
        _ITEMS,
    ),
    ("__lt__", "__lt__"): ("not (result is True and {1} < {0})", _ORDER),
    ("__gt__", "__gt__"): ("not (result is True and {1} > {0})", _ORDER),
    ("__le__", "__lt__"): ("not (result is False and {0} < {1})", _ORDER),
    ("__ge__", "__gt__"): ("not (result is False and {0} > {1})", _ORDER),
    ("__ne__", "__eq__"): ("result is not ({0} == {1})", _ORDER),
    ("__eq__", "__hash__"): ("result is not True or hash({0}) == hash({1})", _HASH),
}
"""Each law, by the method called and the one that it must agree with. `{0}` is the instance."""


def judge_protocols(
    subject: Subject, scenarios: Sequence[Scenario], runner: Runner, known: Judgement
) -> Judgement:
    if known.bugs or subject.trusted:
        return Judgement()
    for caller, law in _laws(subject):
        own = subject.plain(scenarios) if caller is subject else []
        truth = truth_of(caller, law, [*own, *_near_equal_pairs(caller)], runner)
        failing = [each for each in truth if not truth[each]]
        # A law that mostly fails does not apply here. A mapping, say, is not indexed by position.
        applies = len(truth) - len(failing) >= max(MIN_HOLDING, len(failing))
        if failing and applies and not set(failing) & set(known_calls(caller, runner)):
            failure = counterexample(caller, law, failing, runner, Grade.LIKELY)
            failure = failure if own else failure._replace(scenario=None)
            return Judgement((failure,), rules=(judge_protocols,), disputed=tuple(failing))
    return Judgement()


def _laws(subject: Subject) -> Iterator[tuple[Subject, Assertion]]:
    """Yield each law that involves the subject, with the method that it calls first."""
    owner, _, name = subject.code.name.partition(".")
    defined = functions_in(subject.code.tree)
    if subject.variability not in (None, SET_ORDER) or any(
        last_name(n) == "filter" or getattr(n, "ifs", ()) for n in walk_body(subject.code.function)
    ):
        return  # Its results vary, or it leaves items out on purpose.
    for (called, other), (form, basis) in _LAWS.items():
        # `__hash__` has no law of its own, but it is as likely to be at fault as `__eq__`.
        is_involved = name == called or name == other == "__hash__"
        if is_involved and {f"{owner}.{called}", f"{owner}.{other}"} <= defined.keys():
            caller = subject if name == called else subject.sibling(f"{owner}.{called}")
            expression = form.format(*caller.domain.shapes, "None", "None")
            yield caller, Assertion(expression, Origin.GENERAL_RULE, basis)


def _near_equal_pairs(comparison: Subject) -> tuple[Scenario, ...]:
    """Compare an instance with itself and its near copies, as two random ones are seldom equal."""
    domain = comparison.domain
    if len(domain.shapes) != 2 or comparison.code.function.name == "__getitem__":
        return ()
    receiver, _ = domain.shapes
    known = [each.values[receiver] for each in domain.examples[:2]]
    pairs = [
        domain.signature.input(dict.fromkeys(domain.shapes, instance))
        for instance in known or [simplest(domain.shapes[receiver])]
    ]
    return tuple(variant for pair in pairs for variant in (pair, *neighbours(comparison, pair)))

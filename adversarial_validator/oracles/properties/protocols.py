"""What Python's data model requires of special methods that a class defines together."""

from collections.abc import Iterator, Sequence

from adversarial_validator.arguments.scenario import Scenario
from adversarial_validator.arguments.shapes import simplest
from adversarial_validator.inputs.ancestry import neighbours
from adversarial_validator.oracles.properties.guessing import Relation, guessed
from adversarial_validator.run.runner import Runner
from adversarial_validator.run.subject import Subject
from adversarial_validator.source.outline import functions_in, last_name, walk_body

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
"""By the method that is called and the one that it must agree with. `{0}` is the instance."""


def protocol_laws(
    subject: Subject, scenarios: Sequence[Scenario], runner: Runner
) -> Iterator[Relation]:
    owner, _, name = subject.code.name.partition(".")
    defined = functions_in(subject.code.tree)
    if any(
        last_name(n) == "filter" or getattr(n, "ifs", ()) for n in walk_body(subject.code.function)
    ):
        return  # It leaves items out on purpose.
    for (called, other), (form, basis) in _LAWS.items():
        # A hash cannot be judged alone, and it is as often the faulty one of its pair.
        is_involved = name == called or name == other == "__hash__"
        if is_involved and {f"{owner}.{called}", f"{owner}.{other}"} <= defined.keys():
            about = subject if name == called else subject.sibling(f"{owner}.{called}")
            expression = form.format(*about.domain.shapes, "None", "None")
            cases = _near_twins(about) if "{1}" in form and called != "__getitem__" else ()
            assertion = guessed(expression, basis, f"agrees with {other}")
            yield Relation(about, assertion, is_law=True, cases=cases)


def _near_twins(comparison: Subject) -> tuple[Scenario, ...]:
    """An instance against itself with one part changed, as two drawn freely are seldom equal."""
    domain = comparison.domain
    if len(domain.shapes) != 2:
        return ()
    receiver, _ = domain.shapes
    known = [each.values[receiver] for each in domain.examples[:2]]
    pairs = [
        domain.signature.input(dict.fromkeys(domain.shapes, instance))
        for instance in known or [simplest(domain.shapes[receiver])]
    ]
    return tuple(twin for pair in pairs for twin in (pair, *neighbours(comparison, pair)))

"""Scenarios that are one small change from a call which is known to work.

That distance is the best evidence that we have of an input's validity.
"""

import ast
import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import zip_longest
from typing import NamedTuple, TypeVar

from adversarial_validator.engine.arguments.domain import Domain
from adversarial_validator.engine.arguments.scenario import Scenario
from adversarial_validator.engine.arguments.small_changes import Change, NeighbourFinder, types_in
from adversarial_validator.engine.arguments.vocabulary import Vocabulary
from adversarial_validator.engine.run.runner import Runner
from adversarial_validator.engine.run.subject import Subject
from adversarial_validator.sandbox import Status

MAX_PARENTS = 8
MAX_NEIGHBOURS = 400
"""For all of the parents together."""
_OPTIONAL = re.compile(r"\| None$|^(typing\.)?Optional\[|^None \|")


class Derivation(NamedTuple):
    parent: Scenario
    change: Change


def known_calls(subject: Subject, runner: Runner) -> list[Scenario]:
    """Those that the user or the project's tests make, and that return."""
    outcomes = runner.judged(subject, subject.domain.examples)
    return [each for each, outcome in outcomes.items() if outcome.status is Status.RETURNED]


def derivations(
    subject: Subject, scenarios: Sequence[Scenario], runner: Runner
) -> dict[Scenario, Derivation]:
    """With no known call, ordinary ones that return stand in, for the changes that types name."""
    known = known_calls(subject, runner)
    paths: dict[object, list[Scenario]] = {}
    stand_ins = () if known or subject.domain.guessed else subject.plain(scenarios)
    for scenario, outcome in runner.judged(subject, known or stand_ins).items():
        if outcome.status is Status.RETURNED:
            paths.setdefault(outcome.arcs, []).append(scenario)
    # One of each path first.
    parents = [each for rank in zip_longest(*paths.values()) for each in rank if each][:MAX_PARENTS]
    found: dict[Scenario, Derivation] = {}
    for parent in parents:
        changes = neighbours(subject, parent)
        declared = [each for each in changes if changes[each].is_declared]
        others = [each for each in changes if not changes[each].is_declared]
        share = MAX_NEIGHBOURS // len(parents)
        for child in (*spread(declared, share), *spread(others if known else [], share)):
            if child not in found or child in declared:
                found[child] = Derivation(parent, changes[child])
    return found


def has_known_types(subject: Subject, scenario: Scenario) -> bool:
    """It is one of the examples, or differs from one in a value and not in a type."""
    examples = subject.domain.examples
    return scenario in examples or any(
        types_in(dict(parent.values)) == types_in(dict(scenario.values))
        for parent in examples[:MAX_PARENTS]
        if scenario in neighbours(subject, parent)
    )


def neighbours(subject: Subject, parent: Scenario) -> dict[Scenario, Change]:
    returns = subject.original.function.returns
    may_give_none = bool(returns and _OPTIONAL.search(ast.unparse(returns).strip("'")))
    return _neighbours(subject.domain, subject.words, may_give_none, parent)


@lru_cache(maxsize=64)
def _neighbours(
    domain: Domain, words: Vocabulary, may_give_none: bool, parent: Scenario
) -> dict[Scenario, Change]:
    return NeighbourFinder(domain, words, may_give_none=may_give_none).neighbours(parent)


Item = TypeVar("Item")


def spread(items: Sequence[Item], most: int) -> Sequence[Item]:
    """At most so many, evenly spaced."""
    count = min(len(items), most)
    return [items[step * len(items) // count] for step in range(count)]

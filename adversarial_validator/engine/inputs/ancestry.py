"""Derives scenarios by one small change from a call that is known to work.

Being that close to a working call is the best evidence we have that an input is valid.
"""

import ast
import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from adversarial_validator.engine.arguments.domain import Domain
from adversarial_validator.engine.arguments.scenario import Scenario
from adversarial_validator.engine.arguments.small_changes import Changer, SmallChange, types_in
from adversarial_validator.engine.arguments.vocabulary import Vocabulary
from adversarial_validator.engine.run.outcomes import Outcomes
from adversarial_validator.engine.run.runner import Runner
from adversarial_validator.engine.run.subject import Subject
from adversarial_validator.sampling import grouped, interleaved, spread
from adversarial_validator.sandbox import Status

SAMPLES = 20
MAX_PARENTS = 8
MAX_NEIGHBOURS = 400
"""The limit for all of the parents together."""
_OPTIONAL = re.compile(r"\| None$|^(typing\.)?Optional\[|^None \|")


class Derivation(NamedTuple):
    """The call that a scenario was derived from, and the change that was made."""

    parent: Scenario
    change: SmallChange


def known_calls(subject: Subject, runner: Runner) -> list[Scenario]:
    """Return the calls that the user or the project's tests make, and that return normally."""
    return list(returning(subject, subject.domain.examples, runner))


def sample_calls(subject: Subject, scenarios: Sequence[Scenario], runner: Runner) -> list[Scenario]:
    """Return the calls that were written for it, or else a few small ones that are plain."""
    return subject.shown or list(returning(subject, subject.plain(scenarios), runner))[:SAMPLES]


def returning(subject: Subject, scenarios: Sequence[Scenario], runner: Runner) -> Outcomes:
    outcomes = runner.judged(subject, scenarios)
    return {each: seen for each, seen in outcomes.items() if seen.status is Status.RETURNED}


def derivations(
    subject: Subject, scenarios: Sequence[Scenario], runner: Runner
) -> dict[Scenario, Derivation]:
    """Return the neighbours of the known calls, each with its derivation.

    If no call is known, plain scenarios that return are the parents instead, and only the changes
    that the annotations name are made.
    """
    known = known_calls(subject, runner)
    stand_ins = () if known or subject.domain.guessed else subject.plain(scenarios)
    paths = by_path(returning(subject, known or stand_ins, runner))
    parents = interleaved(paths.values())[:MAX_PARENTS]
    found: dict[Scenario, Derivation] = {}
    for parent in parents:
        changes = neighbours(subject, parent)
        declared = [each for each in changes if changes[each].declared]
        others = [each for each in changes if not changes[each].declared]
        share = MAX_NEIGHBOURS // len(parents)
        for child in (*spread(declared, share), *spread(others if known else [], share)):
            if child not in found or child in declared:
                found[child] = Derivation(parent, changes[child])
    return found


def has_known_types(subject: Subject, scenario: Scenario) -> bool:
    """Tell whether the scenario is an example, or a neighbour of one with the same types."""
    examples = subject.domain.examples
    return scenario in examples or any(
        types_in(dict(parent.values)) == types_in(dict(scenario.values))
        for parent in examples[:MAX_PARENTS]
        if scenario in neighbours(subject, parent)
    )


def neighbours(subject: Subject, parent: Scenario) -> dict[Scenario, SmallChange]:
    returns = subject.original.function.returns
    may_give_none = bool(returns and _OPTIONAL.search(ast.unparse(returns).strip("'")))
    return _neighbours(subject.domain, subject.words, may_give_none, parent)


@lru_cache(maxsize=64)
def _neighbours(
    domain: Domain, words: Vocabulary, may_give_none: bool, parent: Scenario
) -> dict[Scenario, SmallChange]:
    return Changer(domain, words, may_give_none=may_give_none).neighbours(parent)


def by_path(outcomes: Outcomes) -> dict[frozenset[tuple[int, int]], list[Scenario]]:
    """Group the scenarios by the arcs that they take through the code."""
    return grouped(outcomes, lambda scenario: outcomes[scenario].arcs)

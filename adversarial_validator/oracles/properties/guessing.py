"""What a guessed relation is, and the guesses that a name alone suggests."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from adversarial_validator.arguments.scenario import Scenario
from adversarial_validator.arguments.small_changes import Change, Licence
from adversarial_validator.oracles.properties.evaluating import Assertion
from adversarial_validator.records import Origin
from adversarial_validator.run.runner import Runner
from adversarial_validator.run.subject import Subject
from adversarial_validator.source.outline import functions_in
from adversarial_validator.spec.properties import RESULT

_SETTLES = r"normali[sz]e|canonical|idempotent|saniti[sz]e|dedup"


@dataclass(frozen=True)
class Relation:
    about: Subject
    """The function that is called first: the subject, or a sibling."""
    assertion: Assertion
    is_shown_by: Callable[[Sequence[Scenario]], bool] = lambda holding: len(holding) >= 5
    """Whether these calls, on which it holds, rule out chance."""
    is_owed: Callable[[Change], bool] = lambda change: change.licence is not Licence.UNSURE
    """Whether the code can have no good reason to break it after this change."""


def guessed(expression: str, basis: str) -> Assertion:
    return Assertion(expression, Origin.GENERAL_RULE, basis)


def settled_results(
    subject: Subject, scenarios: Sequence[Scenario], runner: Runner
) -> Iterator[Relation]:
    """Twice equals once."""
    signature = subject.domain.signature
    names = [parameter.name for parameter in signature.parameters]
    if re.search(_SETTLES, f"{signature.name} {subject.statement.text}", re.I) and names:
        again = signature.call(
            {name: name for name in names} | {names[bool(signature.receiver) % len(names)]: RESULT}
        )
        basis = "What is in its normal form should stay as it is."
        yield Relation(subject, guessed(f"{again} == {RESULT}", basis))


def equal_hashes(
    subject: Subject, scenarios: Sequence[Scenario], runner: Runner
) -> Iterator[Relation]:
    owner, _, name = subject.code.name.partition(".")
    has_both = {f"{owner}.__eq__", f"{owner}.__hash__"} <= functions_in(subject.code.tree).keys()
    if name in ("__eq__", "__hash__") and has_both:
        about = subject if name == "__eq__" else subject.sibling(f"{owner}.__eq__")
        one, other, *_ = [*about.domain.shapes, "", ""]
        expression = f"{RESULT} is not True or hash({one}) == hash({other})"
        basis = "Python requires equal objects to have equal hashes."
        yield Relation(about, guessed(expression, basis), is_owed=lambda change: True)

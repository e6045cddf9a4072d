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
    is_law: bool = False
    """Once shown to apply, it is owed on every plain input, and on the edges of known calls."""
    cases: tuple[Scenario, ...] = ()
    """Calls made to put it to the test. It is owed on each."""


def guessed(expression: str, basis: str, behaviour: str) -> Assertion:
    return Assertion(expression, Origin.GENERAL_RULE, basis, behaviour)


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
        yield Relation(subject, guessed(f"{again} == {RESULT}", basis, "is idempotent"))

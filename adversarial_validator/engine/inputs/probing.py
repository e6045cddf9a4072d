"""Finds by trial what a parameter takes, if nothing describes it and our guess is rejected."""

from itertools import product

from adversarial_validator.engine.arguments.scenario import Scenario
from adversarial_validator.engine.arguments.shapes import simplest
from adversarial_validator.engine.run.outcomes import has_failed, lines_run
from adversarial_validator.engine.run.runner import Runner
from adversarial_validator.engine.run.subject import Subject
from adversarial_validator.sandbox import Status
from adversarial_validator.sandbox.values import Lambda

MAX_PROBED = 2
_SAMPLES: tuple[object, ...] = (
    2,
    [3, 1, 2],
    "ab cd",
    ["ab", "cd"],
    [[1, 2], [3, 4]],
    {"a": 1, "b": 2},
    [{"a": 1}, {"b": 2}],
    b"ab",
    Lambda("lambda a: a"),
)


def working_seeds(subject: Subject, runner: Runner) -> list[Scenario]:
    """Return calls that work, each of which runs a line that the earlier ones do not."""
    domain, signature = subject.domain, subject.domain.signature
    required = [each.name for each in signature.parameters if not each.is_optional]
    probed = [name for name in required if name in domain.unclear][:MAX_PROBED]
    guess = {name: simplest(domain.shapes[name]) for name in required}
    if not probed or not _is_refused(subject, signature.input(guess), runner):
        return []
    trials = [
        signature.input(guess | dict(zip(probed, values, strict=True)))
        for values in product(_SAMPLES, repeat=len(probed))
    ]
    lines = {
        scenario: lines_run([outcome])
        for scenario, outcome in runner.judged(subject, trials).items()
        if outcome.status is Status.RETURNED
    }
    seeds, seen = [], set[int]()
    for scenario in sorted(lines, key=lambda each: -len(lines[each])):
        if lines[scenario] - seen:
            seeds.append(scenario)
            seen |= lines[scenario]
    # The types of two parameters may work only together.
    return seeds[:1] if len(probed) > 1 else seeds


def _is_refused(subject: Subject, scenario: Scenario, runner: Runner) -> bool:
    """Tell whether the call fails on the types of its arguments.

    Any other crash may be the very bug that we seek. A comparison needs calls that work, though,
    so there every failure counts.
    """
    outcome = runner.outcome(subject, scenario)
    is_misuse = outcome.exception in ("TypeError", "AttributeError")
    return is_misuse or (subject.is_compared and has_failed(outcome))

"""Makes Hypothesis tests of the properties that held on every input that we tried."""

import ast
from collections.abc import Iterator, Sequence
from contextlib import suppress

from adversarial_validator.engine.arguments.binding import truth_call
from adversarial_validator.engine.arguments.scenario import Scenario
from adversarial_validator.engine.arguments.signature import Passing, in_order
from adversarial_validator.engine.edits.screening import QUICK_CALL_SECONDS
from adversarial_validator.engine.oracles.properties.evaluating import (
    Assertion,
    result_of,
    truth_of,
)
from adversarial_validator.engine.oracles.properties.round_trips import round_trips
from adversarial_validator.engine.oracles.properties.stated import assertions_of
from adversarial_validator.engine.run.coverage import total_coverage
from adversarial_validator.engine.run.runner import Runner
from adversarial_validator.engine.run.subject import Subject
from adversarial_validator.loop.emitted.familiarity import Familiarity
from adversarial_validator.project.spec.properties import OLD, RESULT
from adversarial_validator.records import Expectation, Property
from adversarial_validator.sandbox import Status
from adversarial_validator.source.outline import names_used

MIN_INPUTS = 30
DRAWS = 300


def properties_of(
    subject: Subject, scenarios: Sequence[Scenario], runner: Runner, *, guesses: bool
) -> Iterator[Property]:
    """Yield the properties that the user stated, and with `guesses` a round trip that held."""
    if not (guesses or subject.statement.properties or subject.statement.keeps_arguments):
        return
    outcomes = runner.observe(subject, scenarios)
    is_quick = sum(o.seconds for o in outcomes.values()) < QUICK_CALL_SECONDS * len(outcomes)
    is_safe = not runner.stalled_calls and len(outcomes) >= MIN_INPUTS
    is_safe = is_safe and not any(o.outside_use or o.wrote for o in outcomes.values())
    # Hypothesis runs new inputs outside the sandbox, so we must have seen what every branch does.
    if not (is_quick and is_safe) or total_coverage(subject, scenarios, runner).missed:
        return
    trips = round_trips(subject, scenarios, runner) if guesses else ()
    holding = [assertion for assertion, truth in trips if all(truth.values())]
    assertions: list[Assertion | None] = [*assertions_of(subject), *holding[:1]]
    changes_arguments = any(outcome.changed_arguments for outcome in outcomes.values())
    if subject.statement.keeps_arguments and not changes_arguments:
        assertions.append(None)
    if not assertions:
        return
    valid = [s for s in subject.plain(outcomes) if outcomes[s].status is Status.RETURNED]
    familiarity = Familiarity(subject)
    valid.sort(key=lambda each: (each not in subject.domain.examples, familiarity.rank(each)))
    is_iterator = any(outcome.is_iterator for outcome in outcomes.values())
    # Free text should be of every kind, and the fields of an object of the familiar kinds.
    has_text = any(isinstance(value, str) for each in valid[:1] for value in each.values.values())
    familiar = [each for each in valid if not familiarity.oddness(each).texts]
    for assertion in assertions:
        for sources in (valid, familiar) if has_text else (familiar, valid):
            if found := _property(subject, assertion, sources, runner, is_iterator):
                yield found
                break


def _property(
    subject: Subject,
    assertion: Assertion | None,
    sources: Sequence[Scenario],
    runner: Runner,
    is_iterator: bool,
) -> Property | None:
    """Return a property that holds on fresh draws like `sources`, or else None.

    With no assertion, the property is that the arguments stay as they were.
    """
    # Hypothesis is slow to import, and bad input should not wait for it.
    from adversarial_validator.loop.emitted.strategies import NoStrategyError, draws_of, spanning

    signature, conditions = subject.domain.signature, _conditions(subject)
    expression = assertion.expression if assertion else "True"
    named = set().union(*(names_used(ast.parse(text)) for text in (expression, *conditions)))
    wanted = [p for p in signature.parameters if not p.is_optional or p.name in named]
    with suppress(NoStrategyError, TypeError):
        if not wanted or any(p.passing in (Passing.STARRED, Passing.KEYWORDS) for p in wanted):
            return None
        strategies = {
            p.name: spanning([each.values[p.name] for each in sources if p.name in each.values])
            for p in wanted
        }
        if RESULT in {*strategies, subject.code.name} or subject.code.name in strategies:
            return None
        drawn = dict.fromkeys(map(signature.input, draws_of(strategies, DRAWS)))
        if not _holds_on(subject, assertion, list(drawn), runner):
            return None
        texts = {name: strategy.text for name, strategy in strategies.items()}
        call = signature.call({name: name for name in strategies})
        if not assertion:
            return Property(call, texts, conditions, Expectation.KEEPS_ARGUMENTS, "")
        # The draws left their arguments alone, so an earlier value is the present one.
        plain = ast.unparse(_WithoutOld().visit(ast.parse(expression)))
        result = result_of(subject, call, is_iterator=is_iterator)
        test = in_order(f"{RESULT} := {result}", f"bool({plain})")
        return Property(test, texts, conditions, Expectation.EQUALS, "True", assertion.behaviour)
    return None


def _conditions(subject: Subject) -> tuple[str, ...]:
    """Return the stated preconditions and bounds, which a strategy's round numbers may overstep."""
    return (*subject.statement.preconditions, *map(str, subject.domain.bounds))


def _holds_on(
    subject: Subject, assertion: Assertion | None, scenarios: list[Scenario], runner: Runner
) -> bool:
    """Return whether each valid scenario returns, has no effects, and meets the assertion."""
    domain, conditions = subject.domain, _conditions(subject)
    for condition in conditions:
        calls = [truth_call(domain.signature, each, condition) for each in scenarios]
        answers = [outcome.value for outcome in runner.run(subject.program, calls)]
        if not all(answers):
            return False
        scenarios = [
            each for each, answer in zip(scenarios, answers, strict=True) if answer == "True"
        ]
    if not all(map(domain.admits, scenarios)):
        return False
    outcomes = runner.observe(subject, scenarios)
    is_complete = len(outcomes) >= max(len(scenarios), MIN_INPUTS if conditions else 1)
    if not is_complete or any(
        o.status is not Status.RETURNED or o.outside_use or o.wrote or o.changed_arguments
        for o in outcomes.values()
    ):
        return False
    truth = truth_of(subject, assertion, list(outcomes), runner) if assertion else {}
    return not assertion or sum(truth.values()) == len(outcomes)


class _WithoutOld(ast.NodeTransformer):
    """Replaces `old(x)` with `x`."""

    def visit_Call(self, node: ast.Call) -> ast.AST:
        is_old = isinstance(node.func, ast.Name) and node.func.id == OLD and node.args
        return self.generic_visit(node.args[0] if is_old else node)

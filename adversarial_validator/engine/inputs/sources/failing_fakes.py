"""Makes each call to a fake fail in turn, either once or from then on."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from adversarial_validator.engine.arguments.failures import FakeFailure
from adversarial_validator.engine.arguments.parts import is_call_of
from adversarial_validator.engine.arguments.scenario import Scenario
from adversarial_validator.engine.inputs.search_pass import Batches, SearchPass
from adversarial_validator.engine.run.outcomes import Outcomes, has_answer, has_failed, lines_run
from adversarial_validator.engine.run.subject import Subject
from adversarial_validator.sampling import spread
from adversarial_validator.sandbox import FakeCall
from adversarial_validator.sandbox.values import FAKE, GIVES, RAISES, Construct, render

MAX_SCENARIOS = (90, 30)
"""The limits for the first round, which injects one failure, and the next, which adds another."""
MAX_CALLS = 8


class _Injection(NamedTuple):
    """A call to a fake, and the exception that it is made to raise."""

    call: FakeCall
    failure: FakeFailure


def failing_fake_scenarios(search: SearchPass) -> Batches:
    subject, runner = search.subject, search.runner
    outcomes = {**runner.observe(subject, subject.domain.examples), **search.plain_outcomes}
    outcomes = {s: o for s, o in outcomes.items() if not any(c.error for c in o.fake_calls)}
    for most in MAX_SCENARIOS:
        injected = dict(spread(list(_injections(subject, outcomes)), most))
        tried = runner.observe(subject, list(injected))
        outcomes = {s: o for s, o in tried.items() if not _is_misplaced(s, injected, tried)}
        yield outcomes


def _injections(subject: Subject, outcomes: Outcomes) -> Iterator[tuple[Scenario, _Injection]]:
    seen = set()
    for scenario, outcome in outcomes.items():
        calls = outcome.fake_calls[:MAX_CALLS] if has_answer(outcome) else ()
        path = [(call.name, call.line, call.error) for call in calls]
        earlier: Counter[str] = Counter()
        for place, call in enumerate(calls):
            is_last_failure = not any(later.error for later in calls[place:])
            # What should follow a failure depends on what would have followed the call.
            if is_last_failure and (key := (*path[: place + 2], place)) not in seen:
                seen.add(key)
                for failure in subject.domain.failures.of(call.method):
                    injection = _Injection(call, failure)
                    failing = _failing(subject, scenario, injection, earlier[call.name])
                    yield from ((each, injection) for each in failing)
            earlier[call.name] += 1


def _failing(
    subject: Subject, scenario: Scenario, injection: _Injection, place: int
) -> Iterator[Scenario]:
    call, error = injection.call, injection.failure.error

    def failing(_key: object, part: object) -> Iterator[Construct]:
        if not is_call_of(part, FAKE):
            return
        kind = render(part.args[0]) if part.args else FAKE
        # An imported class may have a prefix, and one of no class may lack the method.
        if kind.endswith(call.fake.partition("#")[0]) and "exit__" not in call.method:
            for once in (True, False):
                yield _with_failure(part, call.method, place, error, once=once)

    return subject.domain.signature.with_one_changed(scenario, failing)


def _with_failure(
    fake: Construct, method: str, place: int, error: object, *, once: bool
) -> Construct:
    """Return a copy of `fake` whose `method` raises `error` after `place` calls."""
    gives = dict(fake.kwargs).get(method)
    gives = gives if is_call_of(gives, GIVES) else Construct(GIVES)
    answers = list(gives.args) or [None]
    answers += answers[-1:] * (place + 1 - len(answers))
    answers[place : place if once else None] = [Construct(RAISES, (error,))]
    members = {**dict(fake.kwargs), method: replace(gives, args=tuple(answers))}
    return replace(fake, kwargs=tuple(members.items()))


def _is_misplaced(
    scenario: Scenario, injected: dict[Scenario, _Injection], tried: Outcomes
) -> bool:
    """Tell whether it crashes on an exception that the code expects only from another method."""
    call, failure = injected[scenario]
    return (
        has_failed(tried[scenario])
        and not failure.is_possible_in(call.method)
        and any(
            injected[other].failure is failure
            and injected[other].call.name != call.name
            and has_answer(outcome)
            and failure.handlers & lines_run([outcome])
            for other, outcome in tried.items()
        )
    )

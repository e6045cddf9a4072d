"""What the code does when a collaborator fails."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial

from adversarial_validator.arguments.fakes import without_failures
from adversarial_validator.arguments.parts import with_all_changed
from adversarial_validator.arguments.scenario import Scenario
from adversarial_validator.arguments.signature import Signature, in_order
from adversarial_validator.inputs.shrinking import smallest
from adversarial_validator.oracles.collaborator_rules import (
    RULES,
    Breach,
    Evidence,
    Rule,
    failed_calls,
)
from adversarial_validator.oracles.crashes import counts_as_failure
from adversarial_validator.oracles.effects import calls_to
from adversarial_validator.oracles.judgement import Failure, Judgement, broken_rule
from adversarial_validator.records import Expectation, Fault, Finding, Grade
from adversarial_validator.run.outcomes import Outcomes, has_answer, has_failed, in_words
from adversarial_validator.run.runner import Runner
from adversarial_validator.run.subject import Subject
from adversarial_validator.sandbox import MAX_FAKE_CALLS, Status


def judge_recovery(
    subject: Subject, scenarios: Sequence[Scenario], runner: Runner, known: Judgement
) -> Judgement:
    """The code catches a collaborator's error, and then crashes as it otherwise does not."""
    outcomes = {} if known.failures else _with_fake_calls(subject, scenarios, runner)
    evidence = Evidence(subject, outcomes.values())
    usual = {(o.exception, o.line) for o in outcomes.values() if not failed_calls(o)}

    def crashing(tried: Sequence[Scenario]) -> list[Scenario]:
        return [
            scenario
            for scenario, outcome in runner.observe(subject, tried).items()
            if outcome.status is Status.RAISED and (outcome.exception, outcome.line) not in usual
            if (failed := failed_calls(outcome)) and evidence.is_caught(failed[0], outcome)
            if all(map(evidence.why_possible, failed))
            and counts_as_failure(subject, scenario, outcome, runner)
        ]

    if not evidence.usual or not (failing := crashing(list(outcomes))):
        return Judgement()
    scenario = smallest(subject, failing, crashing)
    outcome = runner.outcome(subject, scenario)
    finding = Finding(
        Grade.LIKELY,
        Fault.CRASH,
        scenario.call,
        "a result, or the collaborator's own error",
        in_words(outcome),
        f"{evidence.why_possible(failed_calls(outcome)[0])} It crashes so only after that.",
        outcome.line,
    )
    return Judgement((broken_rule(subject, scenario, finding, Expectation.COMPLETES),))


def judge_collaborators(
    subject: Subject, scenarios: Sequence[Scenario], runner: Runner, known: Judgement
) -> Judgement:
    outcomes = {} if known.bugs else _with_fake_calls(subject, scenarios, runner)
    hearing = _Hearing(subject, runner, Evidence(subject, outcomes.values()))
    # The user has seen, and accepted, what their own examples do.
    tried = [each for each in outcomes if each not in subject.domain.examples]
    failures = tuple(filter(None, (hearing.failure(rule, tried) for rule in RULES)))
    bugs = Judgement(failures).bugs
    rules = (judge_collaborators, partial(_judge_usual_calls, outcomes, bugs[0])) if bugs else ()
    return Judgement(failures, rules=rules)


def _judge_usual_calls(
    before: Outcomes,
    bug: Failure,
    subject: Subject,
    _scenarios: Sequence[Scenario],
    runner: Runner,
    _known: Judgement,
) -> Judgement:
    """A repair may not keep a rule by changing the calls that are made when all goes well."""
    usual = [s for s, o in before.items() if o.status is Status.RETURNED and not failed_calls(o)]
    is_kept = all(
        [call[:2] for call in after.fake_calls] == [call[:2] for call in before[each].fake_calls]
        for each, after in runner.observe(subject, usual).items()
    )
    return Judgement(() if is_kept else (bug,))


def _with_fake_calls(subject: Subject, scenarios: Sequence[Scenario], runner: Runner) -> Outcomes:
    outcomes = runner.judged(subject, subject.plain(s for s in scenarios if "Fake(" in s.call))
    return {s: o for s, o in outcomes.items() if 0 < len(o.fake_calls) < MAX_FAKE_CALLS}


@lru_cache(maxsize=1024)
def _twin_of(scenario: Scenario, signature: Signature) -> Scenario:
    return with_all_changed(scenario, signature, without_failures)


@dataclass(frozen=True)
class _Hearing:
    subject: Subject
    runner: Runner
    evidence: Evidence

    def failure(self, rule: Rule, scenarios: Sequence[Scenario]) -> Failure | None:
        if not (found := self._breaches(rule, scenarios)):
            return None
        is_sure = any(breach.is_sure for breach in found.values())

        def breaching(tried: Sequence[Scenario]) -> list[Scenario]:
            return [s for s, each in self._breaches(rule, tried).items() if each.is_sure >= is_sure]

        scenario = smallest(self.subject, breaching(list(found)), breaching)
        breach = self._breaches(rule, [scenario])[scenario]
        grade = Grade.LIKELY if breach.is_sure else Grade.QUESTION
        words = breach.expected, breach.actual, breach.basis
        finding = Finding(grade, Fault.WRONG_CALLS, scenario.call, *words, breach.line or None)
        failure = broken_rule(self.subject, scenario, finding, Expectation.COMPLETES)
        if not breach.test:
            return failure
        call = in_order(f"calls := {calls_to(breach.watched, scenario.call)}", breach.test)
        check = replace(failure.check, call=call, expectation=Expectation.EQUALS, expected="True")
        return failure._replace(check=check)

    def _breaches(self, rule: Rule, scenarios: Sequence[Scenario]) -> dict[Scenario, Breach]:
        subject, signature = self.subject, self.subject.domain.signature
        outcomes = _with_fake_calls(subject, scenarios, self.runner)
        twins = {
            scenario: _twin_of(scenario, signature)
            for scenario, outcome in outcomes.items()
            if failed_calls(outcome)
        }
        unfailed = _with_fake_calls(subject, list(twins.values()), self.runner)
        answered = {
            s: unfailed[t] for s, t in twins.items() if t in unfailed and has_answer(unfailed[t])
        }
        return {
            scenario: breach
            for scenario, outcome in outcomes.items()
            # After earlier steps, the calls are not all the function's own.
            if not scenario.steps and not has_failed(outcome)
            if (breach := rule(self.evidence, outcome, answered.get(scenario)))
        }

"""Finds calls that leave state behind, so that the same call then gives another result."""

import ast
from collections.abc import Sequence

from adversarial_validator.engine.arguments.scenario import Scenario
from adversarial_validator.engine.oracles.judgement import Judgement, broken_rule
from adversarial_validator.engine.run.outcomes import has_answer, in_words
from adversarial_validator.engine.run.runner import Runner
from adversarial_validator.engine.run.subject import Subject
from adversarial_validator.records import Expectation, Fault, Finding, Grade
from adversarial_validator.sandbox import Status, agree
from adversarial_validator.source.outline import mutable_defaults, walk_body

SAMPLE_SIZE = 40
_KEEPS_STATE = r"remembers?|accumulates?|previous calls?|across calls|each call|running total|state"


def judge_leaks(
    subject: Subject, scenarios: Sequence[Scenario], runner: Runner, known: Judgement
) -> Judgement:
    if not _could_leak(subject):
        return Judgement()
    defaults = mutable_defaults(subject.code.function)
    sample = [
        scenario
        for scenario, outcome in runner.observe(subject, subject.plain(scenarios)).items()
        if has_answer(outcome) and not defaults.keys() & scenario.values.keys()
    ]
    for scenario in sample[:SAMPLE_SIZE:4]:
        first, second = runner.run_again(subject.program, [scenario.call] * 2, keep_state=True)
        if has_answer(first) and second.status is not Status.NOT_RUN and not agree(first, second):
            cause = f"the default of `{next(iter(defaults))}`" if defaults else "the module"
            finding = Finding(
                Grade.LIKELY if defaults else Grade.QUESTION,
                Fault.LEAKED_STATE,
                scenario.call,
                f"{in_words(first)} each time",
                f"{in_words(second)} the second time",
                f"One call leaves state behind in {cause}, and the next call sees it.",
            )
            failure = broken_rule(subject, scenario, finding, Expectation.REPEATS)
            return Judgement((failure,), rules=(judge_leaks,))
    return Judgement()


def _could_leak(subject: Subject) -> bool:
    """Return whether the function can keep state, and does not say that it means to."""
    code = subject.code
    is_global = any(isinstance(node, ast.Global) for node in walk_body(code.function))
    if subject.variability or is_global or subject.statement.mentions(_KEEPS_STATE):
        return False
    has_variable = any(isinstance(node, ast.Assign | ast.AnnAssign) for node in code.dependencies)
    return has_variable or bool(mutable_defaults(code.function))

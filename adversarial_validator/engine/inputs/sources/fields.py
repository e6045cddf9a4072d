"""Sets the receiver's public attributes that decide a branch which no call has taken."""

import ast
from collections.abc import Iterator

from adversarial_validator.engine.arguments.domain import SET_FIELD
from adversarial_validator.engine.inputs.search_pass import Batches, SearchPass
from adversarial_validator.engine.run.coverage import total_coverage
from adversarial_validator.engine.run.outcomes import lines_run
from adversarial_validator.sandbox.values import Construct
from adversarial_validator.source.outline import last_name, walk_body

ROUNDS = 3
MAX_PARENTS = 3


def field_scenarios(search: SearchPass) -> Batches:
    """Yield such scenarios. They are doubtful, as no real caller may reach their states."""
    subject, runner = search.subject, search.runner
    signature, conditions = subject.domain.signature, _conditions_in(subject.code.function)
    # Only an instance that a test built needs this. Others are varied through their constructor.
    if not (search.guided and signature.receiver and subject.recorded.get(subject.code.name)):
        return
    for _ in range(ROUNDS):
        outcomes = runner.observe(subject, search.corpus.scenarios)
        missed = total_coverage(subject, search.corpus.scenarios, runner).missed
        batch = []
        for line in dict.fromkeys(branch.line for branch in missed if branch.line in conditions):
            parents = [each for each in outcomes if line in lines_run([outcomes[each]])]
            parents.sort(key=lambda each: each not in subject.domain.examples)
            batch += [
                signature.input(parent.values, (*parent.steps, step))
                for parent in parents[:MAX_PARENTS]
                for step in _steps_for(conditions[line], signature.receiver)
            ]
        if not batch:
            return
        yield batch


def _conditions_in(function: ast.FunctionDef | ast.AsyncFunctionDef) -> dict[int, ast.expr]:
    tests = (node for node in walk_body(function) if isinstance(node, ast.If | ast.While))
    return {node.lineno: node.test for node in tests}


def _steps_for(condition: ast.expr, receiver: str) -> Iterator[Construct]:
    """Yield steps that set each attribute in the condition to its constants, 1, 0 and 3."""
    parts = list(ast.walk(condition))
    constants = [part.value for part in parts if isinstance(part, ast.Constant)]
    for part in parts:
        is_field = isinstance(part, ast.Attribute) and last_name(part.value) == receiver
        if is_field and not (name := last_name(part)).startswith("_"):
            values = {repr(each): each for each in (*constants, 1, 0, 3)}
            yield from (Construct(SET_FIELD, (), ((name, each),)) for each in values.values())

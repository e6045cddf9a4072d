"""Finds changed code in which the compared calls would not notice a mistake.

That a changed line ran proves little, as it can give the same answer by luck. So it is mutated,
and the same calls must catch each mutant.
"""

import ast
from collections.abc import Iterator, Sequence

from adversarial_validator.engine.arguments.scenario import Scenario
from adversarial_validator.engine.arguments.vocabulary import Vocabulary
from adversarial_validator.engine.compare.changes import is_different
from adversarial_validator.engine.compare.pair import Pair, Version
from adversarial_validator.engine.edits import Edit, mutants_in
from adversarial_validator.engine.edits.scope import EditScope, Rank
from adversarial_validator.engine.edits.screening import is_quick_answer, killing_calls
from adversarial_validator.engine.run.outcomes import has_answer, lines_run
from adversarial_validator.engine.run.variability import variability_of
from adversarial_validator.loop.revisions.novel_code import novel_nodes, orderings_in
from adversarial_validator.loop.revisions.tree_version import TreeVersion
from adversarial_validator.sampling import spread
from adversarial_validator.source.outline import Outline, last_name, statement_starts

MAX_MUTANTS = 40
MAX_RUN_IN_FULL = 8
MAX_CALLS = 120
_AT_BOUNDARY = "(lambda a, b: 1 // 0 if 'True' in repr(a == b) else a {} b)(({}), ({}))"
"""A comparison that raises if its operands are equal, or are arrays that are equal somewhere."""
_LOG_LEVELS = ("debug", "info", "warning", "error", "exception", "critical")
_SIGNS = {ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">="}


def blind_spot(side: TreeVersion, other: Outline, scenarios: Sequence[Scenario]) -> Edit | None:
    """Return a mutant of this version that none of the scenarios catches."""
    subject, runner = side.subject, side.runner
    if not (mutants := spread(list(_mutants(subject.code, other)), MAX_MUTANTS)):
        return None
    outcomes = {s: o for s, o in runner.observe(subject, scenarios).items() if has_answer(o)}
    # The screen is quick but sees only results, so what survives it is then compared in full.
    demands = [(each.call, o) for each, o in outcomes.items() if is_quick_answer(o)]
    if variability_of(subject, list(outcomes), runner):
        demands = []
    killers = killing_calls(subject, mutants, demands, runner)
    survivors = [mutant for mutant, killer in zip(mutants, killers, strict=True) if not killer]
    functions = subject.code.function, *subject.code.helpers
    starts = {line: at for each in functions for line, at in statement_starts(each).items()}
    for mutant in spread(survivors, MAX_RUN_IN_FULL):
        line = starts.get(mutant.line, mutant.line)
        reaching = [each for each, outcome in outcomes.items() if line in lines_run([outcome])]
        mutated = subject.with_code(Outline(mutant.applied_to(subject.code), subject.code.name))
        versions = Version(subject, runner), Version(mutated, runner, is_measured=False)
        if not is_different(Pair(*versions, spread(reaching, MAX_CALLS))):
            return mutant
    return None


def _mutants(code: Outline, other: Outline) -> Iterator[Edit]:
    """Yield mutants of the parts of `code` that `other` lacks."""
    novel = novel_nodes(code, other)
    for function in (code.function, *code.helpers):
        scope = EditScope(code, function, Vocabulary())
        logged = {part for node in scope.nodes if _is_logging(node) for part in ast.walk(node)}
        own = [node for node in novel if node in scope.parents and node not in logged]
        # A constant such as `True` occurs in both versions, but perhaps not in this place.
        own += [each for node in own for each in _constants_of(node) if each not in own]
        if not own:
            continue
        orderings = list(orderings_in(own))
        # `a > b` and `a >= b` may be equally right, so it is enough that some call has `a == b`.
        for node in orderings:
            parts = _SIGNS[type(node.ops[0])], *map(scope.text, (node.left, *node.comparators))
            yield scope.replace(node, _AT_BOUNDARY.format(*parts), Rank.COMMON)
        nodes = [node for node in scope.nodes if isinstance(node, ast.expr | ast.stmt)]
        for mutant in mutants_in(scope):
            holders = (n for n in nodes if _holds(code.span(n), mutant))
            holder = min(holders, key=lambda n: len(scope.text(n)), default=None)
            if holder in own and holder not in orderings:
                yield mutant
        for each in own:
            match each:
                case ast.Expr(value=value) if value in own:
                    yield scope.replace(value, "None", Rank.COMMON)
                case ast.Assign(value=value) if type(value) is not ast.Constant:
                    yield scope.replace(value, "None", Rank.COMMON)


def _constants_of(node: ast.AST) -> list[ast.Constant]:
    """Return the node's direct operands and arguments that are constants."""
    children = (c.value if isinstance(c, ast.keyword) else c for c in ast.iter_child_nodes(node))
    return [child for child in children if isinstance(child, ast.Constant)]


def _holds(span: tuple[int, int], edit: Edit) -> bool:
    return span[0] <= edit.start and edit.stop <= span[1]


def _is_logging(node: ast.AST) -> bool:
    """Return whether the statement logs. Logs are not compared, so no call kills a mutant there."""
    return isinstance(node, ast.Expr) and last_name(node.value) in _LOG_LEVELS

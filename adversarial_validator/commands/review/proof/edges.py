"""New crashes on the inputs that a docstring leaves open: empty, zero and negative ones."""

import ast
from collections.abc import Iterator, Sized

from adversarial_validator.arguments import shapes
from adversarial_validator.commands.review.proof.blame import Ruling, high, medium
from adversarial_validator.compare.pair import Run
from adversarial_validator.revisions.changed_pair import ChangedPair
from adversarial_validator.run.outcomes import has_answer, lines_run
from adversarial_validator.sandbox import Status, agree
from adversarial_validator.sandbox.values import Construct
from adversarial_validator.source.outline import Function, last_name, walk_body


def ruling_on_edge(pair: ChangedPair, run: Run) -> Ruling | None:
    """Only the previous version can show that such an input was meant to work."""
    edges = _edges_of(pair, run)
    if not edges or not pair.keeps_docstring:
        return None
    name = pair.touched.new.name.rpartition(".")[2]
    if name.startswith("_") and not name.endswith("__"):
        return medium("Its callers may see to it that this input never comes.", confidence=5)
    if edges.keys() & {*_names_guarded(pair.old.subject.original.function)} or _has_own_path(
        pair, run
    ):
        return high(8, "The previous version had code for just this case.")
    is_empty = all(isinstance(value, Sized) for value in edges.values())
    answered = (other for other in pair.plain_runs if has_answer(other.before))
    if is_empty and all(agree(other.before, other.after) for other in answered):
        return high(7, "On every ordinary input the two agree, so no new behaviour was meant.")
    return medium("Nothing says whether this input is allowed.", confidence=5)


def _edges_of(pair: ChangedPair, run: Run) -> dict[str, object]:
    """The arguments or fields at an edge, if the input is plain but for them."""
    values, edges = dict(run.scenario.values), dict[str, object]()
    for name, value in run.scenario.values.items():
        parts = shapes.arguments_of(value) if isinstance(value, Construct) else {name: value}
        if own := {key: part for key, part in parts.items() if _is_edge(part)}:
            plain = (r.scenario.values[name] for r in pair.plain_runs if name in r.scenario.values)
            values[name] = next(plain, value)
            edges |= own
    return edges if pair.validity(pair.old.subject.domain.signature.input(values)) else {}


def _is_edge(value: object) -> bool:
    if isinstance(value, list | tuple) and all(map(shapes.is_number, value)):
        return not any(value)
    return len(value) == 0 if isinstance(value, Sized) else shapes.is_number(value) and value <= 0


def _has_own_path(pair: ChangedPair, run: Run) -> bool:
    usual = [other.before for other in pair.plain_runs if other.before.status is Status.RETURNED]
    return bool(usual and lines_run([run.before]) - lines_run(usual))


def _names_guarded(function: Function) -> Iterator[str]:
    """Guards within one line, which coverage does not see."""
    for node in walk_body(function):
        match node:
            case ast.IfExp(test=test) | ast.BoolOp(op=ast.Or(), values=[test, *_]):
                yield _tested_for_nothing(test)
            case ast.Call(args=[first, *_]) if any(k.arg == "default" for k in node.keywords):
                yield from map(last_name, ast.walk(first))


def _tested_for_nothing(test: ast.expr) -> str:
    match test:
        case (
            ast.UnaryOp(operand=inner)
            | ast.Compare(left=inner, comparators=[ast.Constant(value=0)])
            | ast.Call(func=ast.Name(id="len"), args=[inner])
        ):
            return _tested_for_nothing(inner)
    return last_name(test)

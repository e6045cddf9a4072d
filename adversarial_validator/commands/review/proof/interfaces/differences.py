"""The ways in which a new signature fails the callers of the old one."""

import ast
import re
from collections.abc import Iterator
from inspect import Parameter
from typing import NamedTuple

from adversarial_validator.commands.review.proof.interfaces.scopes import own_nodes
from adversarial_validator.commands.review.proof.interfaces.signatures import Signature
from adversarial_validator.source.files import expression_in
from adversarial_validator.source.outline import Function, last_name

_NOT_LITERAL = object()
_EMPTY = {"[]", "{}", "()", "set()", "list()", "dict()", "tuple()", "frozenset()"}
_LAZY = re.compile(r"Itera|Generator|Awaitable|Coroutine|Future|Task|ContextManager")


class Difference(NamedTuple):
    rule: str
    words: str
    """To follow the function's name."""
    is_certain: bool = True
    """An old call no longer works, or silently means something else."""


def differences(old: Signature, new: Signature) -> Iterator[Difference]:
    renamed = {
        before: after
        for before, after in zip(old.positional, new.positional, strict=False)
        if before not in new.named and after not in old.named
    }
    for name, before in old.named.items():
        yield from _of_parameter(before, new.named.get(renamed.get(name, name)), old, new)
    for name, after in new.named.items():
        if after.default is Parameter.empty and name not in (*old.named, *renamed.values()):
            is_certain = not (
                old.takes(Parameter.VAR_KEYWORD) or old.takes(Parameter.VAR_POSITIONAL)
            )
            yield Difference("new-required-parameter", f"now requires `{name}`", is_certain)
    moved = [
        n for i, n in enumerate(old.positional) if n in new.positional[:i] + new.positional[i + 1 :]
    ]
    if moved:
        yield Difference("reordered-parameters", f"takes `{moved[0]}` in another position")
    for kind, stars in ((Parameter.VAR_POSITIONAL, "*args"), (Parameter.VAR_KEYWORD, "**kwargs")):
        if old.takes(kind) and not new.takes(kind):
            yield Difference("removed-parameter", f"no longer takes `{stars}`", False)
    if old.kind != new.kind:
        if not _may_be_lazy(old if old.kind == "a function" else new):
            yield Difference("changed-kind", f"was {old.kind} and is now {new.kind}")
    elif (was := _returns(old)) and (now := _returns(new)) and not now <= was and "Any" not in was:
        words = f"returned `{' | '.join(sorted(was))}` and now returns `{' | '.join(sorted(now))}`"
        yield Difference("changed-return-type", words, False)


def _of_parameter(
    before: Parameter, after: Parameter | None, old: Signature, new: Signature
) -> Iterator[Difference]:
    name = before.name
    by_name = before.kind is not Parameter.POSITIONAL_ONLY and not name.startswith("_")
    if after is None:
        by_place = name in old.positional
        is_absorbed = (not by_name or new.takes(Parameter.VAR_KEYWORD)) and (
            not by_place or new.takes(Parameter.VAR_POSITIONAL)
        )
        if not is_absorbed and not name.startswith("_"):
            yield Difference("removed-parameter", f"no longer takes `{name}`")
        return
    if by_name and after.name != name:
        is_certain = not new.takes(Parameter.VAR_KEYWORD)
        yield Difference("renamed-parameter", f"has `{after.name}` for `{name}`", is_certain)
    elif by_name and after.kind is Parameter.POSITIONAL_ONLY:
        yield Difference("positional-only", f"no longer takes `{name}` by name")
    elif after.kind is Parameter.KEYWORD_ONLY and before.kind is not after.kind:
        is_certain = not new.takes(Parameter.VAR_POSITIONAL)
        yield Difference("keyword-only", f"takes `{name}` only by name", is_certain)
    if before.default is Parameter.empty:
        return
    if after.default is Parameter.empty:
        yield Difference("new-required-parameter", f"now requires `{after.name}`")
        return
    was, now = _value(before.default, old), _value(after.default, new)
    is_known = was is not _NOT_LITERAL and now is not _NOT_LITERAL
    if before.default == after.default or (is_known and was == now):
        return
    if before.default in _EMPTY and after.default in (*_EMPTY, "None"):
        return
    # `None` often stands for a default that the body works out, which may be the old one.
    is_certain = is_known and was is not None and now is not None
    words = f"has `{name}={after.default}` as its default, not `{before.default}`"
    yield Difference("changed-default", words, is_certain)


def _value(text: str, signature: Signature) -> object:
    file = signature.file
    match [file.tree.parents[node] for node in file.names.get(text, ())]:
        case [ast.Assign(value=node) | ast.AnnAssign(value=ast.expr() as node)]:
            text = ast.unparse(node)
    try:
        return ast.literal_eval(text)
    except (ValueError, TypeError, SyntaxError):
        return _NOT_LITERAL


def _may_be_lazy(signature: Signature) -> bool:
    """Whether a plain function hands back a generator or an awaitable that it did not run."""
    node = signature.node
    if signature.kind != "a function" or not isinstance(node, Function):
        return False
    values = [part.value for part in own_nodes(node) if isinstance(part, ast.Return) and part.value]
    return bool(node.returns and _LAZY.search(ast.unparse(node.returns))) or any(
        isinstance(value, ast.GeneratorExp) or last_name(value) in ("iter", "map", "filter", "zip")
        for value in values
    )


def _returns(signature: Signature) -> set[str]:
    return _alternatives(getattr(signature.node, "returns", None))


def _alternatives(hint: ast.expr | None) -> set[str]:
    """The members of a union, however it is spelt."""
    match hint:
        case None:
            return set()
        case ast.Constant(value=str(text)):
            return _alternatives(expression_in(text))
        case ast.BinOp(left=left, right=right):
            return _alternatives(left) | _alternatives(right)
        case ast.Subscript(slice=inner):
            parts = [*map(_alternatives, inner.elts if isinstance(inner, ast.Tuple) else [inner])]
            if (name := last_name(hint)) in ("Optional", "Union"):
                return set[str]().union(*parts, ["None"] if name == "Optional" else [])
            inside = ", ".join(" | ".join(sorted(part)) for part in parts)
            return {f"{_modern(name)}[{inside}]"}
    return {_modern(last_name(hint) or ast.unparse(hint))}


def _modern(name: str) -> str:
    return name.lower() if name in ("List", "Dict", "Set", "FrozenSet", "Tuple", "Type") else name

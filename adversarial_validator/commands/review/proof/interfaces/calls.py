"""Whether a call still fits the function that it calls."""

import ast
import re
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from adversarial_validator.commands.review.proof.interfaces.contexts import (
    is_guarded,
    is_taken_as_value,
)
from adversarial_validator.commands.review.proof.interfaces.inference import Inference
from adversarial_validator.commands.review.proof.interfaces.scopes import (
    File,
    Meaning,
    Routine,
    own_nodes,
)
from adversarial_validator.commands.review.proof.interfaces.signatures import (
    Signature,
    signature_of,
)
from adversarial_validator.commands.review.proof.texts import brief
from adversarial_validator.source.outline import Function, last_name


class Misfit(NamedTuple):
    rule: str
    confidence: int
    problem: str
    fix: str
    evidence: str


class Calls:
    def __init__(self, file: File, before: File, old: Inference, new: Inference) -> None:
        """`before` is the same file before the change."""
        self._file, self._old, self._new = file, old, new
        self._tree, self._before = file.tree, before.tree

    def misfit(self, call: ast.Call) -> Misfit | None:
        called = self._new.meaning(call.func, self._file)
        new = signature_of(called, self._new)
        if new is None or last_name(call.func) in self._file.stores:
            return None
        old = signature_of(self._old.meaning(call.func, self._file), self._old)
        found = self._against(call, old, new)
        if found is None or is_guarded(call, self._tree, {"TypeError"}):
            return None
        # The object may be of a subclass, for which the call is right.
        others = (signature_of(each, self._new) for each in self._overrides(called))
        return found if all(other and self._against(call, old, other) for other in others) else None

    def _against(self, call: ast.Call, old: Signature | None, new: Signature) -> Misfit | None:
        name = brief(ast.unparse(call.func), 60)
        if reason := new.misfit(call):
            if not (old and not old.misfit(call)) and self._twins(call):
                return None
            was = f", and took `{old}`" if old and str(old) != str(new) else ""
            return Misfit(
                "call-does-not-bind",
                10,
                f"This call of `{name}` raises TypeError: {reason}.",
                "Make the call match the signature, or keep the old form working.",
                f"it takes `{new}` in {new.file.path}{was}.",
            )
        if old and (shift := _shift(call, old, new)) and self._twins(call):
            return Misfit(
                "shifted-arguments",
                9,
                f"This call of `{name}` was not updated: {shift}.",
                "Pass the arguments by name, or restore their order.",
                f"it took `{old}`, and takes `{new}` in {new.file.path}.",
            )
        return self._of_awaiting(call, name, old, new)

    def _of_awaiting(
        self, call: ast.Call, name: str, old: Signature | None, new: Signature
    ) -> Misfit | None:
        is_awaited = isinstance(self._tree.parents[call], ast.Await)
        was_async = old is not None and old.kind == "async"
        evidence = f"it is {new.kind} in {new.file.path}."
        if is_awaited and was_async and new.kind == "a function" and _gives_plain_value(new):
            problem = f"`{name}` is no longer async, and this call still awaits it."
            return Misfit("awaited-plain-call", 9, problem, "Remove the `await`.", evidence)
        if is_awaited or new.kind != "async":
            return None
        if is_taken_as_value(call, self._tree):
            twins = self._twins(call)
            is_wrong = not twins or (old is not None and not was_async)
            is_wrong |= all(isinstance(self._before.parents[t], ast.Await) for t in twins)
        else:
            is_wrong = old is not None and not was_async and self._is_left_behind(call)
        problem = f"`{name}` is async, and this call does not await it, so it never runs."
        fix = "Await it, or run it with `asyncio.run`."
        return Misfit("not-awaited", 9, problem, fix, evidence) if is_wrong else None

    def _is_left_behind(self, call: ast.Call) -> bool:
        """Its function is as it was, and nobody awaits that function in its place."""
        function = self._tree.function_of(call)
        if function is None:
            return self._tree.text == self._before.text
        earlier = filter(None, map(self._before.function_of, self._twins(call)))
        if ast.dump(function) not in map(ast.dump, earlier):
            return False
        awaited = re.compile(rf"(await |(run\w*|gather|create_task)\()[\w.]*\b{function.name}\(")
        version = self._new.version
        is_handed_on = any(awaited.search(version.text(path)) for path in version.paths)
        return isinstance(function, ast.AsyncFunctionDef) or not is_handed_on

    def _twins(self, call: ast.Call) -> list[ast.Call]:
        """The same call in the same function, before the change."""
        return self._old_calls.get((self._tree.name_at(call), ast.dump(call)), [])

    @cached_property
    def _old_calls(self) -> dict[tuple[str, str], list[ast.Call]]:
        tree, found = self._before, dict[tuple[str, str], list[ast.Call]]()
        for node in tree.parents:
            if isinstance(node, ast.Call):
                found.setdefault((tree.name_at(node), ast.dump(node)), []).append(node)
        return found

    def _overrides(self, called: Meaning) -> Sequence[Meaning]:
        if not isinstance(called, Routine):
            return self._new.version.heirs(called)
        heirs = self._new.version.heirs(called.through)
        return [self._new.member(heir, called.node.name) for heir in heirs]


def _shift(call: ast.Call, old: Signature, new: Signature) -> str:
    if old.misfit(call):
        return ""
    for argument, was, now in zip(call.args, old.positional, new.positional, strict=False):
        if isinstance(argument, ast.Starred):
            break
        # A parameter may only have been renamed, or the change may be what puts the call right.
        is_renamed = was not in new.named and now not in old.named
        if was == now or is_renamed or last_name(argument) == now:
            continue
        meant = dict(zip(old.positional, call.args, strict=False)).get(now)
        if meant is None or ast.dump(meant) != ast.dump(argument):
            return f"`{brief(ast.unparse(argument), 40)}` went to `{was}`, and now goes to `{now}`"
    return ""


def _gives_plain_value(signature: Signature) -> bool:
    node = signature.node
    values = [each.value for each in own_nodes(node) if isinstance(each, ast.Return)]
    may_be_awaitable = ast.Call | ast.Name | ast.Attribute | ast.Subscript | ast.IfExp | ast.BoolOp
    return isinstance(node, Function) and not any(isinstance(v, may_be_awaitable) for v in values)

"""The parameters of a function or a constructor, and whether a call fits them."""

import ast
import inspect
from collections.abc import Iterator
from dataclasses import dataclass
from inspect import Parameter

from adversarial_validator.commands.review.proof.interfaces.inference import EMPTY_BASES, Inference
from adversarial_validator.commands.review.proof.interfaces.scopes import (
    Class,
    File,
    Meaning,
    Receiver,
    Routine,
    class_in,
    own_nodes,
)
from adversarial_validator.source.outline import Function, decorators, last_name

POSITIONAL = (Parameter.POSITIONAL_ONLY, Parameter.POSITIONAL_OR_KEYWORD)
VARIADIC = (Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD)


@dataclass(frozen=True)
class Signature:
    parameters: tuple[Parameter, ...]
    """Less `self`, where that is given. Each default is source text."""
    file: File
    node: Function | ast.ClassDef
    """Where it is defined."""

    @property
    def kind(self) -> str:
        node = self.node
        if not isinstance(node, Function):
            return "a function"
        is_async = isinstance(node, ast.AsyncFunctionDef)
        if any(name.endswith("contextmanager") for name in decorators(node)):
            return "an async context manager" if is_async else "a context manager"
        if any(isinstance(part, ast.Yield | ast.YieldFrom) for part in own_nodes(node)):
            return "an async generator" if is_async else "a generator"
        return "async" if is_async else "a function"

    @property
    def positional(self) -> list[str]:
        return [each.name for each in self.parameters if each.kind in POSITIONAL]

    @property
    def named(self) -> dict[str, Parameter]:
        return {each.name: each for each in self.parameters if each.kind not in VARIADIC}

    def takes(self, kind: object) -> bool:
        return any(each.kind is kind for each in self.parameters)

    def misfit(self, call: ast.Call) -> str:
        """Why the call does not bind. Empty if it does, or if what it unpacks could make it."""
        arguments = [each for each in call.args if not isinstance(each, ast.Starred)]
        keywords = {each.arg: None for each in call.keywords if each.arg}
        is_whole = len(arguments) + len(keywords) == len(call.args) + len(call.keywords)
        signature = self._inspected()
        try:
            (signature.bind if is_whole else signature.bind_partial)(*arguments, **keywords)
        except TypeError as error:
            return str(error)
        return ""

    def _inspected(self) -> inspect.Signature:
        return inspect.Signature(self.parameters, __validate_parameters__=False)

    def __str__(self) -> str:
        return str(self._inspected())


class Text(str):
    """Source text, which shows without quotes."""

    __repr__ = str.__str__


def signature_of(meaning: Meaning, inference: Inference) -> Signature | None:
    """None if it is not certain."""
    if kind := class_in(meaning):
        return _constructor(kind, inference)
    if not isinstance(meaning, Routine):
        return None
    node, through = meaning.node, meaning.through
    marks = decorators(node)
    is_bound = through and through.is_instance and "staticmethod" not in marks
    parameters = list(_parameters(node.args))
    if (is_bound or "classmethod" in marks) and parameters and parameters[0].kind in POSITIONAL:
        del parameters[0]
    return Signature(tuple(parameters), meaning.file, node)


def _parameters(arguments: ast.arguments) -> Iterator[Parameter]:
    positional = [*arguments.posonlyargs, *arguments.args]
    defaults = [None] * (len(positional) - len(arguments.defaults)) + [*arguments.defaults]
    for each, default in zip(positional, defaults, strict=True):
        yield Parameter(each.arg, POSITIONAL[each in arguments.args], default=_text(default))
    if arguments.vararg:
        yield Parameter(arguments.vararg.arg, Parameter.VAR_POSITIONAL)
    for each, default in zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True):
        yield Parameter(each.arg, Parameter.KEYWORD_ONLY, default=_text(default))
    if arguments.kwarg:
        yield Parameter(arguments.kwarg.arg, Parameter.VAR_KEYWORD)


def _text(default: ast.expr | None) -> object:
    return Text(ast.unparse(default)) if default else Parameter.empty


def _constructor(kind: Class, inference: Inference) -> Signature | None:
    family = inference.family(kind)
    own = [each for each in family if isinstance(each, Class)]
    if any("__new__" in each.names or each.node.keywords for each in own):
        return None
    for index, each in enumerate(family):
        if isinstance(each, str):
            if each not in EMPTY_BASES:
                return None
        elif "__init__" in each.names:
            return signature_of(inference.member(Receiver(each, True), "__init__"), inference)
        elif _has_fields(each.node):
            return _from_fields(each, family[index:])
    return Signature((), kind.file, kind.node)


def _has_fields(node: ast.ClassDef) -> bool:
    return "dataclass" in decorators(node) or "NamedTuple" in map(last_name, node.bases)


def _from_fields(kind: Class, family: list[Class | str]) -> Signature | None:
    fields: dict[str, Parameter | None] = {}
    for each in reversed(family):
        if isinstance(each, str):
            if each not in (*EMPTY_BASES, "NamedTuple", "Exception"):
                return None
        elif _has_fields(node := each.node):
            options = {k: v for mark in node.decorator_list for k, v in _options(mark).items()}
            # Pydantic's dataclasses have aliases and defaults of their own.
            if "init" in options or "pydantic" in each.file.tree.text:
                return None
            inherited = dict(fields)
            for name, field in _fields(node, options.get("kw_only") == "True"):
                earlier = inherited.get(name)
                if field and earlier and field.default is Parameter.empty:
                    field = field.replace(default=earlier.default)
                fields[name] = field
    parameters = sorted(filter(None, fields.values()), key=lambda field: field.kind)
    return Signature(tuple(parameters), kind.file, kind.node)


def _fields(node: ast.ClassDef, is_keyword: bool) -> Iterator[tuple[str, Parameter | None]]:
    for member in node.body:
        if not isinstance(member, ast.AnnAssign) or not isinstance(member.target, ast.Name):
            continue
        name, hint, default = member.target.id, ast.unparse(member.annotation), _text(member.value)
        is_keyword |= hint.endswith("KW_ONLY")
        options = {}
        if member.value and last_name(member.value) == "field":
            options = _options(member.value)
            made = options.get("default_factory")
            text = f"{made}()" if made else options.get("default")
            default = Text(text) if text else Parameter.empty
        if "ClassVar" in hint or hint.endswith("KW_ONLY") or options.get("init") == "False":
            yield name, None
        else:
            by_name = options.get("kw_only", str(is_keyword)) == "True"
            kind = Parameter.KEYWORD_ONLY if by_name else Parameter.POSITIONAL_OR_KEYWORD
            yield name, Parameter(name, kind, default=default)


def _options(node: ast.expr) -> dict[str, str]:
    keywords = node.keywords if isinstance(node, ast.Call) else []
    return {each.arg or "": ast.unparse(each.value) for each in keywords}

"""Finds the exceptions that a function's fakes can be made to raise."""

import ast
import builtins
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from adversarial_validator.engine.arguments import shapes
from adversarial_validator.engine.arguments.annotations import AnnotationReader
from adversarial_validator.engine.arguments.classes import ProjectClass, as_class
from adversarial_validator.sandbox.values import Construct, NamedValue
from adversarial_validator.source.namespaces import Definition, Namespace
from adversarial_validator.source.outline import Outline, dotted_name, last_name

ANY_ERROR = "RuntimeError"
"""The exception that we raise for `except Exception` to catch."""
MAX_FROM_MODULE = 4
_NO_FAILURES = re.compile(
    r"Stop\w*Iteration|\w*Exit|KeyboardInterrupt|(Cancelled|Import|Attribute|Type|Memory|Name)Error"
)


@dataclass
class FakeFailure:
    """An exception that a fake may raise, with the places that mention it."""

    error: object
    """The class, or a call that builds an instance."""
    methods: set[str] = field(default_factory=set)
    """The methods whose docstrings name it."""
    handlers: set[int] = field(default_factory=set)
    """The first lines of the `except` blocks that name it."""

    def is_possible_in(self, method: str) -> bool:
        """Tell whether the method's docstring names it, or it is our stand-in for a catch-all."""
        return method in self.methods or (
            bool(self.handlers) and self.error == NamedValue(ANY_ERROR)
        )


class FakeFailures:
    """Collects exceptions from the code's handlers, and faked classes' docstrings and modules."""

    def __init__(
        self, outline: Outline | None, namespace: Namespace, reader: AnnotationReader
    ) -> None:
        """`outline` is None for a function that takes no fakes."""
        self.by_name: dict[str, FakeFailure] = {}
        self._reader = reader
        for part in (*outline.own_parts, *outline.dependencies) if outline else ():
            for handler in (n for n in ast.walk(part) if isinstance(n, ast.ExceptHandler)):
                self._read_handler(handler, namespace)
        for kind in dict.fromkeys(each.definition for each in reader.faked):
            for method, docstring in ProjectClass(kind).docstrings().items():
                for word in re.findall(r"\b[A-Z]\w+", docstring):
                    if failure := self._failure(ast.Name(word), kind.namespace):
                        failure.methods.add(method)
            errors = [each for each in kind.namespace.classes if ProjectClass(each).is_exception]
            for error in errors[:MAX_FROM_MODULE]:
                self._failure(ast.Name(ProjectClass(error).name), kind.namespace)

    def of(self, method: str) -> list[FakeFailure]:
        """Return what `method` may raise, without the exceptions documented for other methods."""
        own = [each for each in self.by_name.values() if method in each.methods or not each.methods]
        return own or [FakeFailure(NamedValue(ANY_ERROR))]

    def _read_handler(self, handler: ast.ExceptHandler, namespace: Namespace) -> None:
        reads_details = any(
            isinstance(node, ast.Attribute) and dotted_name(node.value) == handler.name
            for node in ast.walk(handler)
            if last_name(node) != "args"
        )
        for node in _caught(handler):
            # We could not fill in the details of a library's exception.
            if reads_details and not isinstance(namespace.resolve(node), Definition):
                continue
            if failure := self._failure(node, namespace, is_caught=True):
                failure.handlers.add(handler.body[0].lineno)

    def _failure(
        self, node: ast.expr, namespace: Namespace, *, is_caught: bool = False
    ) -> FakeFailure | None:
        meaning, name = namespace.resolve(node), last_name(node)
        error: object = NamedValue(dotted_name(node))
        if isinstance(meaning, Definition):
            if not as_class(meaning) or not (is_caught or ProjectClass(meaning).is_exception):
                return None
            name = ProjectClass(meaning).name
            built = shapes.simplest(self._reader.instances(meaning))
            has_arguments = isinstance(built, Construct) and (built.args or built.kwargs)
            error = built if has_arguments else NamedValue(self._reader.name(meaning))
        elif not (is_caught and meaning) and not _is_builtin_error(name):
            return None
        if _NO_FAILURES.fullmatch(name):
            return None
        return self.by_name.setdefault(name, FakeFailure(error))


def _caught(handler: ast.ExceptHandler) -> Iterator[ast.expr]:
    for node in handler.type.elts if isinstance(handler.type, ast.Tuple) else [handler.type]:
        if node is None or last_name(node) in ("Exception", "BaseException"):
            yield ast.Name(ANY_ERROR)
        elif dotted_name(node):
            yield node


def _is_builtin_error(name: str) -> bool:
    return name.endswith("Error") and hasattr(builtins, name)

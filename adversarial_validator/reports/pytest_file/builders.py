"""Writes a builder such as `make_invoice(**changes)` for each large object that tests repeat."""

import ast
from collections import Counter
from collections.abc import Iterable, Iterator

from adversarial_validator.reports.pytest_file.scope import FileScope
from adversarial_validator.reports.python_text import indented, parse, snake_case
from adversarial_validator.sandbox.values import FAKE, HELPERS
from adversarial_validator.source.outline import last_name

LONG_CHARS = 72
MIN_SAVING = 150


class Builders:
    def __init__(self, scope: FileScope, trees: Iterable[ast.expr]) -> None:
        self._scope = scope
        self._defaults: dict[str, dict[str, str]] = {}
        trees = [tree for tree in trees if _has_distinct_fakes(tree)]
        tried: set[str] = set()
        # Take the largest first, since the objects inside them are then written only once.
        while calls := [c for t in trees for c in self._calls(t) if last_name(c) not in tried]:
            name = last_name(max(calls, key=lambda call: len(ast.unparse(call))))
            tried.add(name)
            if defaults := _default_fields([call for call in calls if last_name(call) == name]):
                self._defaults[name] = defaults
                trees = [
                    *(self._using(parse(ast.unparse(t))) for t in trees),
                    *map(parse, defaults.values()),
                ]

    def applied_to(self, text: str) -> str:
        tree = parse(text)
        applies = self._defaults and _has_distinct_fakes(tree)
        return ast.unparse(self._using(tree)) if applies else text

    def definitions(self) -> Iterator[str]:
        for name, defaults in self._defaults.items():
            values = {k: self._scope.localised(self.applied_to(v)) for k, v in defaults.items()}
            fields = "".join(f"{key!r}: {value}, " for key, value in values.items())
            lines = [f"fields = {{{fields}}}", f"return {name}(**fields | changes)"]
            yield "\n".join([f"def {self._name(name)}(**changes):", *indented(lines)])

    def _name(self, built: str) -> str:
        return self._scope.free(f"make_{snake_case(built)}")

    def _calls(self, tree: ast.AST) -> Iterator[ast.Call]:
        """Yield the long constructor calls that use only keywords, and no variable of a test."""
        bound = {node.target.id for node in ast.walk(tree) if isinstance(node, ast.NamedExpr)}
        bound |= {node.arg for node in ast.walk(tree) if isinstance(node, ast.arg)}
        for node in ast.walk(tree):
            match node:
                case ast.Call(ast.Name(id=name), [], [_, *_] as keywords) if (
                    name in self._scope.their_names
                    and name not in HELPERS
                    and name[0].isupper()
                    and all(keyword.arg for keyword in keywords)
                    and not any(getattr(part, "id", None) in bound for part in ast.walk(node))
                    and len(ast.unparse(node)) > LONG_CHARS
                ):
                    yield node

    def _using(self, tree: ast.expr) -> ast.expr:
        for call in list(self._calls(tree)):
            given = {keyword.arg: ast.unparse(keyword.value) for keyword in call.keywords}
            defaults = self._defaults.get(last_name(call))
            if not defaults or not defaults.keys() <= given.keys():
                continue
            if len(defaults) > 2 or defaults.items() & given.items():
                call.func = ast.Name(self._name(last_name(call)))
                changed = {key for key in given if defaults.get(str(key)) != given[key]}
                call.keywords = [keyword for keyword in call.keywords if keyword.arg in changed]
        return tree


def _default_fields(calls: list[ast.Call]) -> dict[str, str]:
    """Return the commonest value of each shared field, or nothing if that would save little."""
    rows = [{str(k.arg): ast.unparse(k.value) for k in call.keywords} for call in calls]
    shared = [key for key in rows[0] if all(key in row for row in rows)]
    commonest = {key: Counter(row[key] for row in rows).most_common(1)[0] for key in shared}
    saving = sum(len(key + value) * (count - 1) for key, (value, count) in commonest.items())
    return {key: value for key, (value, _) in commonest.items()} if saving >= MIN_SAVING else {}


def _has_distinct_fakes(tree: ast.expr) -> bool:
    """Return whether no two fakes share a class. Their order matters, and builders change it."""
    kinds = [
        ast.unparse(node.args[0]) if node.args else ""
        for node in ast.walk(tree)
        if isinstance(node, ast.Call) and last_name(node) == FAKE
    ]
    return len(kinds) == len(set(kinds))

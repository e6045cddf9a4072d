"""A `make_invoice(**changes)` for each large object that a file builds again and again."""

import ast
from collections import Counter
from collections.abc import Iterable, Iterator

from adversarial_validator.reports.pytest_file.scope import Scope
from adversarial_validator.reports.python_text import indented, parse, snake_case
from adversarial_validator.sandbox.values import FAKE, HELPERS
from adversarial_validator.source.outline import last_name

LONG_CHARS = 72
MIN_SAVING = 150


class Builders:
    def __init__(self, scope: Scope, trees: Iterable[ast.expr]) -> None:
        self._scope, self._usual = scope, dict[str, dict[str, str]]()
        trees = [tree for tree in trees if _has_no_twin_fakes(tree)]
        tried: set[str] = set()
        # The largest first, as what lies inside those is then written once.
        while calls := [c for t in trees for c in self._calls(t) if last_name(c) not in tried]:
            name = last_name(max(calls, key=lambda call: len(ast.unparse(call))))
            tried.add(name)
            if usual := _usual_fields([call for call in calls if last_name(call) == name]):
                self._usual[name] = usual
                trees = [
                    *(self._using(parse(ast.unparse(t))) for t in trees),
                    *map(parse, usual.values()),
                ]

    def applied_to(self, text: str) -> str:
        tree = parse(text)
        return ast.unparse(self._using(tree)) if self._usual and _has_no_twin_fakes(tree) else text

    def definitions(self) -> Iterator[str]:
        for name, usual in self._usual.items():
            values = {k: self._scope.localised(self.applied_to(v)) for k, v in usual.items()}
            fields = "".join(f"{key!r}: {value}, " for key, value in values.items())
            lines = [f"fields = {{{fields}}}", f"return {name}(**fields | changes)"]
            yield "\n".join([f"def {self._name(name)}(**changes):", *indented(lines)])

    def _name(self, built: str) -> str:
        return self._scope.free(f"make_{snake_case(built)}")

    def _calls(self, tree: ast.AST) -> Iterator[ast.Call]:
        """Those that name all of their arguments, and use no variable of a test."""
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
            if (usual := self._usual.get(name := last_name(call))) and usual.keys() <= given.keys():
                if len(usual) <= 2 and not usual.items() & given.items():
                    continue
                call.func = ast.Name(self._name(name))
                call.keywords = [k for k in call.keywords if usual.get(str(k.arg)) != given[k.arg]]
        return tree


def _usual_fields(calls: list[ast.Call]) -> dict[str, str]:
    """The commonest value of each field that all give. Empty if that would save little."""
    rows = [{str(k.arg): ast.unparse(k.value) for k in call.keywords} for call in calls]
    shared = [key for key in rows[0] if all(key in row for row in rows)]
    commonest = {key: Counter(row[key] for row in rows).most_common(1)[0] for key in shared}
    saving = sum(len(key + value) * (count - 1) for key, (value, count) in commonest.items())
    return {key: value for key, (value, _) in commonest.items()} if saving >= MIN_SAVING else {}


def _has_no_twin_fakes(tree: ast.expr) -> bool:
    """Fakes of one class are told apart by the order of their making, which a builder changes."""
    kinds = [
        ast.unparse(node.args[0]) if node.args else ""
        for node in ast.walk(tree)
        if isinstance(node, ast.Call) and last_name(node) == FAKE
    ]
    return len(kinds) == len(set(kinds))

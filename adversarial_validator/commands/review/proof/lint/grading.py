"""How much one hit of ruff's proves, given the code around it."""

import ast
import re

from adversarial_validator.commands.review.proof.lint import secrets
from adversarial_validator.commands.review.proof.lint.flow import Flow
from adversarial_validator.commands.review.proof.lint.rules import (
    CRASHES,
    INJECTIONS,
    RULES,
    SECRETS,
    Rule,
)
from adversarial_validator.records.reviewing import Level
from adversarial_validator.source.outline import defaults_of, last_name
from adversarial_validator.source.trees import Tree

# Hosts and older Pythons supply these.
_SUPPLIED = {
    *("_", "ngettext", "get_ipython", "display", "reveal_type", "profile", "tags", "get_config"),
    *("unicode", "basestring", "long", "xrange", "raw_input", "WindowsError", "spark", "dbutils"),
}
_MAKES_NAMES = re.compile(r"\b(globals\(\)|locals\(\)\.update|exec\(|builtins\.\w+ =)")
_SENSITIVE = re.compile(r"passw|secret|token|salt|nonce|otp|session|api_?key|credential", re.I)
_RUNS_SQL = re.compile(r"\b(execute\w*|read_sql\w*|raw|query|fetch\w*|sql|text)\(")
_MESSAGES = {"print", "debug", "info", "warning", "error", "exception", "input", "echo"}
_LOCAL = re.compile(r"localhost|127\.0\.0\.1")


def grade(code: str, node: ast.AST | None, tree: Tree) -> Rule | None:
    """None if it is not worth showing. `node` is None in syntax that is newer than our Python."""
    rule = RULES[code]
    if node is None:
        problem = rule.problem if code in SECRETS else ""
        return rule._replace(severity=Level.MEDIUM, confidence=4, problem=problem)
    if code in INJECTIONS:
        return _injection(code, rule, node, tree)
    if code in SECRETS:
        value = str(getattr(getattr(node, "value", ""), "value", getattr(node, "value", "")))
        if secrets.is_real(value):
            return rule._replace(severity=Level.HIGH, confidence=8)
        return rule if secrets.is_possible(value) else None
    if code in CRASHES:
        return _crash(rule, node, tree)
    return _in_context(code, rule, node, tree)


def call_at(node: ast.AST, tree: Tree) -> ast.Call | None:
    return next((n for n in (node, *tree.above(node)) if isinstance(n, ast.Call)), None)


def _injection(code: str, rule: Rule, node: ast.AST, tree: Tree) -> Rule | None:
    call = call_at(node, tree)
    if code in ("S608", "sql-clause"):
        if not _is_sql(node, call, tree):
            return None
        values: list[ast.AST] = [node]
    elif call is None:
        return None
    elif code == "S202":
        values = [getattr(call.func, "value", call.func)]
    else:
        values = [*call.args[:1]] or [keyword.value for keyword in call.keywords[:1]]
    if code == "S602" and values and isinstance(values[0], ast.List | ast.Tuple):
        values = [*values[0].elts[:1]]  # The shell runs only the first.
    if all(isinstance(value, ast.Constant) for value in values):
        return None
    source = Flow(tree).source(values)
    if source and not _is_softened(code, call, tree):
        problem = f"{source[0].upper()}{source[1:]} reaches {rule.problem}."
        return rule._replace(severity=Level.HIGH, confidence=8, problem=problem)
    problem = f"A value that is not a literal goes into {rule.problem}. Check where it comes from."
    return rule._replace(confidence=5 if source else 4, problem=problem)


def _is_sql(node: ast.AST, call: ast.Call | None, tree: Tree) -> bool:
    """Ruff also takes "Select a size from {sizes}" for SQL."""
    is_raised = any(isinstance(outer, ast.Raise) for outer in tree.above(node))
    if is_raised or (call and last_name(call) in _MESSAGES):
        return False
    around = _surroundings(node, tree)
    is_shouted = re.search(r"\b(SELECT|INSERT|UPDATE|DELETE|REPLACE)\b", around)
    return bool(is_shouted or _RUNS_SQL.search(around))


def _is_softened(code: str, call: ast.Call | None, tree: Tree) -> bool:
    if call is None:
        return False
    if code == "S202":
        # Ruff cannot tell a zip file from a tar file, nor see that the members were vetted.
        around = _surroundings(call, tree)
        is_vetted = re.search(r"getmembers|getnames|is_relative_to|commonpath|ZipFile", around)
        return bool(is_vetted or {"members", "filter"} & {k.arg for k in call.keywords})
    if code == "S506":
        loaders = [*call.args[1:], *(k.value for k in call.keywords if k.arg == "Loader")]
        return not {*map(last_name, loaders)} <= {"Loader", "CLoader", "UnsafeLoader"}
    return False


def _crash(rule: Rule, node: ast.AST, tree: Tree) -> Rule | None:
    doubtful = rule._replace(severity=Level.MEDIUM, confidence=6)
    for outer in tree.above(node):
        if isinstance(outer, ast.With) and "raises" in ast.unparse(outer.items[0]).lower():
            return None
    if not isinstance(node, ast.Name):
        is_export = isinstance(node, ast.Constant)
        return doubtful if is_export and re.search(r"__getattr__|globals\(", tree.text) else rule
    if node.id in _SUPPLIED:
        return doubtful._replace(confidence=3)
    is_deleted = re.search(rf"\bdel .*\b{node.id}\b", tree.text)
    is_unsure = is_deleted or tree.is_in_annotation(node) or _MAKES_NAMES.search(tree.text)
    return doubtful if is_unsure else rule


def _in_context(code: str, rule: Rule, node: ast.AST, tree: Tree) -> Rule | None:
    if code == "S501" and (call := call_at(node, tree)):
        source = Flow(tree).source([*call.args, *(keyword.value for keyword in call.keywords)])
        if source and not _LOCAL.search(ast.unparse(call)):
            problem = f"A request carries {source} with certificate checks turned off."
            return rule._replace(severity=Level.HIGH, problem=problem)
    if code in ("S311", "S303", "S324"):
        statement = next((n for n in tree.above(node) if isinstance(n, ast.stmt)), node)
        if _SENSITIVE.search(tree.name_at(node) + ast.unparse(statement)):
            return rule._replace(confidence=6 if code == "S311" else 7)
        return None if code == "S311" else rule
    if code == "SIM115" and _may_be_closed(node, tree):
        return None
    if code == "B006" and not _may_be_changed(node, tree):
        return rule._replace(severity=Level.LOW, confidence=4)
    if code == "F811" and isinstance(node, ast.alias | ast.arg | ast.Import | ast.ImportFrom):
        return None  # A repeated import is harmless, and a parameter may name a fixture.
    return rule


def _may_be_closed(node: ast.AST, tree: Tree) -> bool:
    match tree.parents.get(call_at(node, tree) or node):
        case ast.Assign(targets=[ast.Name(id=name)]):
            handed_on = (
                rf"\b{name}\.close\b|\b(with|return|yield|closing\(|\.\w+ =) ?{name}\b(?!\.)"
            )
            return bool(re.search(handed_on, _surroundings(node, tree)))
        case ast.Assign() | ast.AnnAssign() | ast.Return():
            return True
    return False


def _may_be_changed(default: ast.AST, tree: Tree) -> bool:
    arguments = tree.parents.get(default)
    if not isinstance(arguments, ast.arguments):
        return True
    name = next(name for name, value in defaults_of(arguments).items() if value is default)
    changes = r"\.(append|extend|add|update|insert|pop|setdefault|remove|clear)|\[.*\] \S?=| [+|]="
    return bool(
        re.search(rf"\b{name}({changes})|(return|=) {name}\b", _surroundings(default, tree))
    )


def _surroundings(node: ast.AST, tree: Tree) -> str:
    function = tree.function_of(node)
    return ast.unparse(function) if function else tree.text

"""Linting both versions, and keeping what the change brought in."""

import ast
from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from dataclasses import dataclass

from adversarial_validator.commands.review.proof.lint.grading import call_at, grade
from adversarial_validator.commands.review.proof.lint.rules import (
    CRASHES,
    FOR_TESTS_TOO,
    RULES,
    SECRETS,
    SELECTED,
)
from adversarial_validator.commands.review.proof.lint.secrets import keys_in
from adversarial_validator.commands.review.proof.lint.strings import sql_clauses_in
from adversarial_validator.commands.review.proof.ruff import Hit, run_ruff
from adversarial_validator.commands.review.proof.texts import brief, is_code
from adversarial_validator.git.change import FileChange
from adversarial_validator.git.versions import Versions
from adversarial_validator.records.reviewing import Concern, Level, Proof
from adversarial_validator.source.files import split_lines
from adversarial_validator.source.outline import last_line
from adversarial_validator.source.trees import Tree, is_test_code

_OWN_RULES = {"hardcoded-key": keys_in, "sql-clause": sql_clauses_in}


@dataclass(frozen=True)
class _Found:
    concern: Concern
    code: str
    """The offending code, whatever its layout."""
    is_on_changed_line: bool


def lint_concerns(versions: Versions) -> list[Concern]:
    """Raises `AdvvalError` if ruff fails."""
    files = [file for file in versions.files if is_code(file) and file.path not in versions.ignored]
    old: list[_Found] = []
    new: list[_Found] = []
    for file, old_hits, new_hits in run_ruff(files, SELECTED):
        old += _found_in(file, old_hits, is_new=False)
        new += _found_in(file, new_hits, is_new=True)
    # A name that the file already lacked is supplied in some way that ruff cannot see.
    lacked = {(f.concern.file, f.code) for f in old if f.concern.rule == "F821"}
    new = [found for found in new if (found.concern.file, found.code) not in lacked]
    # Of two copies, the one that was there before is the one that the old version accounts for.
    new.sort(key=lambda found: found.is_on_changed_line)
    for key in (_in_place, _moved, _reworded):
        old, new = _unmatched(old, new, key), _unmatched(new, old, key)
    concerns = {(c.file, c.line, c.problem): c for c in (found.concern for found in new)}
    return [concerns[key] for key in sorted(concerns)]


def _in_place(found: _Found) -> Hashable:
    return found.concern.file, found.concern.function, _moved(found)


def _moved(found: _Found) -> Hashable:
    return found.concern.rule, found.concern.severity is Level.HIGH, found.code


def _reworded(found: _Found) -> Hashable:
    concern = found.concern
    if concern.rule in SECRETS or concern.rule in CRASHES:
        return _in_place(found)
    return concern.file, concern.function, concern.rule, concern.severity is Level.HIGH


def _unmatched(
    these: list[_Found], those: list[_Found], key: Callable[[_Found], Hashable]
) -> list[_Found]:
    spare = Counter(map(key, those))
    left = []
    for found in these:
        spare[key(found)] -= 1
        if spare[key(found)] < 0:
            left.append(found)
    return left


def _found_in(file: FileChange, hits: list[Hit], *, is_new: bool) -> Iterator[_Found]:
    tree = Tree(file.new_text if is_new else file.old_text)
    lines = split_lines(tree.text)
    is_test = is_test_code(file.path if is_new else file.path_before)
    located = [
        (hit, _node_at(hit, tree, lines))
        for hit in hits
        if hit.code in (FOR_TESTS_TOO if is_test else RULES)
    ]
    for code, find in () if is_test else _OWN_RULES.items():
        for own in find(tree):
            located.append((Hit(code, "", (own.lineno, 0), (last_line(own), 0)), own))
    for hit, node in located:
        if not (rule := grade(hit.code, node, tree)):
            continue
        line = hit.start[0]
        text = "".join(lines[line - 1 : hit.end[0]])
        # A report is passed around, so it does not repeat a secret.
        shown = "a literal under a secret's name" if hit.code in SECRETS else f"`{brief(text)}`"
        concern = Concern(
            topic=rule.topic,
            severity=rule.severity,
            confidence=rule.confidence,
            file=file.path,
            line=line,
            problem=rule.problem or hit.message.rstrip(". ") + ".",
            fix=rule.fix,
            proof=Proof.RUFF if hit.message else Proof.SYNTAX_TREE,
            evidence=f"Ruff's {hit.code} flags {shown}." if hit.message else f"It is {shown}.",
            rule=hit.code,
            function=tree.name_at(node) if node else "",
        )
        code = _code_of(hit, node, tree) if node else " ".join(text.split())
        yield _Found(concern, code, is_new and line in file.added_lines)


def _code_of(hit: Hit, node: ast.AST, tree: Tree) -> str:
    is_own = hit.code in SECRETS or hit.code in CRASHES or hit.code == "S608"
    return ast.unparse(node if is_own else call_at(node, tree) or node)


def _node_at(hit: Hit, tree: Tree, lines: list[str]) -> ast.AST | None:
    """The smallest node that covers the hit. The tree counts bytes, and ruff characters."""
    start, end = (
        (line, len("".join(lines[line - 1 : line])[:column].encode(errors="replace")))
        for line, column in (hit.start, hit.end)
    )
    found = None
    for node in tree.parents:
        if (
            isinstance(node, ast.expr | ast.stmt | ast.keyword | ast.arg | ast.alias)
            and (node.lineno, node.col_offset) <= start
            and end <= (node.end_lineno or 0, node.end_col_offset or 0)
            and not _is_piece_of_string(node, tree)
        ):
            found = node
    return found


def _is_piece_of_string(node: ast.AST, tree: Tree) -> bool:
    """Before Python 3.12, the pieces of an f-string claim the place of the whole."""
    parent = tree.parents[node]
    return isinstance(parent, ast.JoinedStr) or node is getattr(parent, "format_spec", None)

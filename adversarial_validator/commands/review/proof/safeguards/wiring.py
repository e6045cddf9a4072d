"""Strings that join two parts of a project: an event's name, a record's key, a status."""

import ast
import re
from collections.abc import Iterator
from dataclasses import dataclass

from adversarial_validator.commands.review.proof.safeguards.reach import quoted
from adversarial_validator.commands.review.proof.texts import is_code, line_now
from adversarial_validator.git.change import FileChange
from adversarial_validator.git.versions import Versions
from adversarial_validator.records.reviewing import Concern, Level, Proof, Seat
from adversarial_validator.source.outline import last_name, strings_in
from adversarial_validator.source.targets import source_files
from adversarial_validator.source.trees import Tree, is_test_code, text_of

_NAME = re.compile(r"[A-Za-z][\w.:/-]{2,60}")
_SENDS = re.compile(r"(publish|emit|dispatch|trigger|fire|notify|enqueue|broadcast|send_task)\w*")
_LISTENS = re.compile(r"(subscribe|on|listen|consume|handler?|register|add_listener)(_\w+)?")


@dataclass(frozen=True)
class _Use:
    kind: str
    is_made: bool
    """Made here, as against expected from elsewhere."""
    node: ast.Constant
    tree: Tree
    file: str


def wiring_concerns(versions: Versions) -> Iterator[Concern]:
    """For each string that the change stopped making, and that other code still waits for."""
    files = [
        file
        for file in versions.files
        if is_code(file) and file.path not in versions.ignored and not is_test_code(file.path)
    ]
    gone = {
        use.node.value: (file, use)
        for file in files
        if file.after is not None
        for use in _uses(file.path, Tree(file.old_text))
        if use.is_made and use.node.lineno in file.removed_lines
    }
    texts = {
        path.relative_to(versions.after).as_posix(): text_of(path)
        for path in (source_files(versions.after) if gone else ())
    }
    for name, (file, made) in gone.items():
        trees = {label: Tree(text) for label, text in texts.items() if str(name) in text}
        left = sum(strings_in(tree.parents).count(str(name)) for tree in trees.values())
        waiting = [
            use
            for label, tree in trees.items()
            for use in _uses(label, tree)
            if use.node.value == name and use.kind == made.kind and not use.is_made
        ]
        # Any other mention may be what makes it now.
        is_orphan = waiting and left == len(waiting)
        if is_orphan and not _may_be_built(file, made):
            yield from [_concern(file, made, use) for use in waiting if _are_joined(made, use)][:1]


def _uses(file: str, tree: Tree) -> Iterator[_Use]:
    for node, parent in tree.parents.items():
        match node:
            case ast.Constant(value=str(text)) if _NAME.fullmatch(text):
                if role := _role(node, parent):
                    yield _Use(*role, node, tree, file)


def _role(node: ast.Constant, parent: ast.AST) -> tuple[str, bool] | None:
    match parent:
        case ast.Call(args=[first, *_]) if first is node and _SENDS.fullmatch(last_name(parent)):
            return "event", True
        case ast.Call(args=[first, *_]) if first is node and _LISTENS.fullmatch(last_name(parent)):
            return "event", False
        case ast.Call(func=ast.Attribute(attr="get"), args=[first, *_]) if first is node:
            return "key", False
        case ast.Dict(keys=keys) if node in keys:
            return "key", True
        case ast.Subscript(ctx=context):
            return "key", isinstance(context, ast.Store)
        case ast.Return() | ast.Assign(targets=[ast.Attribute()]):
            return "value", True
        case ast.Compare(ops=[ast.Eq() | ast.NotEq()]):
            return "value", False
    return None


def _may_be_built(file: FileChange, made: _Use) -> bool:
    """As by `dict(key=...)`, a dataclass's field, an enum or an f-string."""
    name, tree = str(made.node.value), Tree(file.new_text)
    owner = made.tree.name_at(made.node)
    for node in tree.parents:
        is_own = tree.name_at(node) == owner
        if isinstance(node, ast.keyword) and node.arg == name:
            return True
        if isinstance(node, ast.AnnAssign | ast.Assign) and isinstance(
            tree.parents[node], ast.ClassDef
        ):
            targets = getattr(node, "targets", [getattr(node, "target", node)])
            if name.lower() in (last_name(target).lower() for target in targets):
                return True
        if is_own and isinstance(node, ast.JoinedStr):
            pattern = "".join(
                re.escape(str(part.value)) if isinstance(part, ast.Constant) else ".+"
                for part in node.values
            )
            if re.fullmatch(pattern, name):
                return True
    # With no string in its place, the value now comes from somewhere that cannot be seen.
    return set(strings_in(tree.parents)) <= set(strings_in(made.tree.parents))


def _are_joined(made: _Use, waiting: _Use) -> bool:
    """A common key or value may come from anywhere, so the reader must know of the writer."""
    if made.kind == "event":
        return True
    owner = made.tree.name_at(made.node).rpartition(".")[2]
    if owner and any(last_name(node) == owner for node in waiting.tree.parents):
        return True
    keys = getattr(made.tree.parents[made.node], "keys", ())
    siblings = {key.value for key in keys if isinstance(key, ast.Constant) and key is not made.node}
    reader = waiting.tree.function_of(waiting.node) or waiting.node
    return not siblings.isdisjoint(strings_in(ast.walk(reader)))


def _concern(file: FileChange, made: _Use, waiting: _Use) -> Concern:
    name, place = made.node.value, f"{waiting.file}:{waiting.node.lineno}"
    return Concern(
        topic=Seat.INTEGRATION,
        severity=Level.HIGH,
        confidence=8 if made.kind == "event" else 7,
        file=file.path,
        line=line_now(file, made.node.lineno),
        problem=f"Nothing makes the {made.kind} {name!r} any more, and {place} still expects it.",
        fix=f"Keep {name!r}, or change {waiting.file} to match.",
        proof=Proof.SYNTAX_TREE,
        evidence=f"{place} has {quoted(waiting.tree.parents[waiting.node])}.",
        rule=f"orphaned-{made.kind}",
        function=made.tree.name_at(made.node),
    )

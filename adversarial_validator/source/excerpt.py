"""Builds the part of a module that a model is shown."""

import ast
import copy
import re
import textwrap
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from adversarial_validator.source.namespaces import Definition, Namespace
from adversarial_validator.source.outline import (
    Function,
    Outline,
    body_of,
    first_line,
    last_line,
    names_used,
)

MAX_DEPENDENCY_CHARS = 1_200
MAX_SIBLING_CHARS = 250
MAX_METHOD_CHARS = 600
MAX_CLASS_CHARS = 1_800
MAX_CONTEXT_CHARS = 4_000


@dataclass(frozen=True)
class Excerpt:
    """`head + body` is the function as written, after the code that it depends on."""

    head: str
    """The text up to the end of the docstring, with no final newline."""
    body: str
    restart: str
    """The signature with a one-line docstring, after which a model writes only the body."""
    indent: str = ""
    """The indent of the `def`, which is not empty for a method."""


def excerpt_of(
    outline: Outline, spec: str = "", namespace: Namespace | None = None, facts: Sequence[str] = ()
) -> Excerpt:
    """Build the excerpt. `facts` are lines to put in a comment above the function."""
    function = outline.function
    statements = body_of(function) or function.body
    start = outline.line_start(first_line(function))
    indent = outline.indent(function)
    inner = outline.indent(statements[0]) if outline.starts_line(statements[0]) else indent + "    "
    signature = _signature(outline, function)

    has_docstring = statements[0] is not function.body[0]
    head_end = outline.span(function.body[0])[1] if has_docstring else start + len(signature)
    head = outline.source[start:head_end]
    if not has_docstring and not spec:
        # Without a docstring, the model spends half of its tokens on writing one.
        name = function.name.replace("_", " ").strip().capitalize()
        head = f'{signature}\n{inner}"""{name}."""'
    if spec or outline.description != outline.docstring:
        words = f"{outline.description}\n{spec}".strip().replace('"""', "'''")
        head = signature + "\n" + textwrap.indent(f'"""{words}\n"""', inner)
    body = outline.source[head_end : outline.line_start(last_line(function) + 1)].rstrip()
    if not outline.starts_line(statements[0]):
        body = "\n" + inner + body.lstrip("; ")
    restart = f'{textwrap.dedent(signature)}\n{inner.removeprefix(indent)}"""Corrected."""'
    comments = "".join(f"{indent}# {fact}\n" for fact in facts)
    return Excerpt(_context(outline, namespace) + comments + head, body, restart, indent)


def without_docstring(outline: Outline) -> str:
    """Return the function's signature and code, with no indent."""
    return textwrap.dedent(_member(outline, outline.function)).rstrip()


def _signature(outline: Outline, function: Function) -> str:
    start = outline.line_start(first_line(function))
    lines = outline.source[start : outline.span(function.body[0])[0]].rstrip().split("\n")
    while lines[-1].strip()[:1] in ("", "#"):  # These belong to the body.
        lines.pop()
    return "\n".join(lines)


def _context(outline: Outline, namespace: Namespace | None) -> str:
    shown = {*outline.dependencies, *_unread_constants(outline)}
    parts = [_shortened(outline, node) for node in outline.tree.body if node in shown]
    parts += _imported(outline, namespace) if namespace else []
    if isinstance(outline.holder, ast.ClassDef):
        parts.append(_class_head(outline, outline.holder))
    while sum(map(len, parts)) > MAX_CONTEXT_CHARS:
        parts.remove(max(parts, key=len))
    return "".join(part.rstrip() + "\n\n" for part in parts)


def _unread_constants(outline: Outline) -> Iterator[ast.stmt]:
    """Yield constants that nothing reads. The body may forget one that a reference needs."""
    read = {
        node.id
        for node in ast.walk(outline.tree)
        if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load)
    }
    for name, node in outline.definitions.items():
        is_constant = name.isupper() and isinstance(node, ast.Assign | ast.AnnAssign)
        if is_constant and name not in read and len(outline.text(node)) <= MAX_SIBLING_CHARS:
            yield node


def _imported(outline: Outline, namespace: Namespace) -> Iterator[str]:
    """Yield, as comments, the interfaces that the function uses from other project modules."""
    classes = [n for n in (*outline.dependencies, outline.holder) if isinstance(n, ast.ClassDef)]
    fields = [
        member for node in classes for member in node.body if not isinstance(member, Function)
    ]
    for name in sorted(names_used(outline.function).union(*map(names_used, fields))):
        meaning = namespace.resolve(ast.Name(name))
        if isinstance(meaning, Definition) and meaning.namespace is not namespace:
            text = ast.unparse(_interface(meaning.node))
            text = re.sub(r":\n +\.\.\.$", ": ...", text, flags=re.M)
            if len(text) <= MAX_DEPENDENCY_CHARS:
                lines = [f"In {meaning.namespace.module}:", *filter(None, text.split("\n"))]
                yield "\n".join(f"# {line}" for line in lines)


def _interface(node: ast.stmt) -> ast.stmt:
    node = copy.deepcopy(node)
    if isinstance(node, ast.ClassDef):
        is_private = re.compile(r"_[^_]|__post_init__").match
        node.body = [m for m in node.body if not is_private(getattr(m, "name", ""))] or node.body
    for part in ast.walk(node):
        if isinstance(part, Function) and part.name != "__init__":
            summary = (ast.get_docstring(part) or "").partition("\n")[0]
            part.body = [ast.Expr(ast.Constant(summary or ...))]
    return node


def _shortened(outline: Outline, node: ast.stmt) -> str:
    text = outline.whole_lines(node)
    if len(text) <= MAX_DEPENDENCY_CHARS:
        return text
    match node:
        case ast.FunctionDef() | ast.AsyncFunctionDef():
            return f"{_signature(outline, node)} ..."
        case ast.ClassDef():
            return _class_head(outline, node)
        case ast.Assign(targets=[target]) | ast.AnnAssign(target=target):
            return f"{outline.text(target)} = ...  # long value left out"
    return ""


def _class_head(outline: Outline, node: ast.ClassDef) -> str:
    """Return the class with its fields and short methods, which show how its state is laid out."""
    members = [m for m in node.body if m is not outline.function and outline.starts_line(m)]
    texts = {member: _member(outline, member) for member in members}
    methods = [m for m in members if isinstance(m, Function) and m.name != "__init__"]
    for method in sorted(methods, key=lambda each: -len(texts[each])):
        if len(texts[method]) > MAX_METHOD_CHARS or sum(map(len, texts.values())) > MAX_CLASS_CHARS:
            texts[method] = f"{_signature(outline, method)} ...\n"
    return "".join([*outline.lines[first_line(node) - 1 : node.lineno], *texts.values()])


def _member(outline: Outline, member: ast.stmt) -> str:
    """Return a member's text. A method loses its docstring, which is often longer than its code."""
    if not isinstance(member, Function) or not (statements := body_of(member)):
        return _shortened(outline, member).rstrip() + "\n"
    if not outline.starts_line(statements[0]):
        return outline.whole_lines(member).rstrip() + "\n"
    code = "".join(outline.lines[first_line(statements[0]) - 1 : last_line(member)])
    return f"{_signature(outline, member)}\n{code.rstrip()}\n"

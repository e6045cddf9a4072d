"""Everything that the user has said about what a function should do."""

import ast
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from adversarial_validator.source.outline import Outline, last_name, parameters_of, walk_body
from adversarial_validator.spec.doctest_flags import configured_flags
from adversarial_validator.spec.doctests import DoctestReader
from adversarial_validator.spec.edge_rules import EdgeRule, read_edge_rules
from adversarial_validator.spec.examples import Example
from adversarial_validator.spec.preconditions import Bound, read_bounds
from adversarial_validator.spec.prose_examples import read_prose_examples

MAX_STATEMENT_CHARS = 50_000

_KEEPS_ARGUMENTS = re.compile(
    r"(?:do(?:es)? ?n[o']t|never|without|must not|should not) (?:modif|chang|mutat|alter)\w* "
    r"(?:the |its |either |any |your )?(?:(?:given|original) \w+|input|argument|original|{names})"
    r"|(?:argument|input|original|{names})s?(?: \w+)? (?:is |are |stays? |remains? )?(?:left )?"
    r"(?:unchanged|untouched|unmodified|not (?:modified|changed|mutated))"
    r"|returns? an? (?:new|sorted copy|copy)\b",
    re.I,
)
_IN_PLACE = re.compile(r"\bin[ -]place\b", re.I)


@dataclass(frozen=True)
class Statement:
    text: str
    examples: tuple[Example, ...]
    bounds: tuple[Bound, ...]
    edge_rules: tuple[EdgeRule, ...]
    keeps_arguments: str | None
    """The words that promise to leave the arguments unchanged."""
    imports: Mapping[str, str]
    """The statement that binds each name which the examples import."""
    skipped: tuple[str, ...] = ()
    """The doctests that are marked +SKIP."""
    is_cut_short: bool = False
    """Examples lie beyond the part that was read."""

    def mentions(self, pattern: str) -> bool:
        return re.search(rf"\b(?:{pattern})\b", self.text, re.I) is not None


def read_statement(
    outline: Outline,
    spec: str = "",
    given: Sequence[Example] = (),
    module: str = "",
    path: Path | None = None,
) -> Statement:
    function = outline.function
    whole = [f"{outline.docstring}\n\n{spec}".strip()]
    whole += [ast.get_docstring(node) or "" for node in outline.enclosing]
    text, *wider = read = list(map(_within_limit, whole))
    unread = [all_of_it[len(part) :] for all_of_it, part in zip(whole, read, strict=True)]
    flags = configured_flags(path) if any(">>>" in part for part in read) else None
    names = [p.arg for p in parameters_of(function) if p.arg not in ("self", "cls")]
    optional = len(function.args.defaults) + len(function.args.kwonlyargs)
    doctests = DoctestReader(outline, module, flags, only_prints=_only_prints(outline))
    examples = [*given, *doctests.examples(text)]
    if "." not in outline.name:
        examples += read_prose_examples(
            text, outline.called, names[: len(names) - optional] or names
        )
    for part in wider:
        examples += doctests.examples(part, is_borrowed=True)
    if outline.dispatcher in outline.other_bodies:
        shared = read_statement(Outline(outline.source, outline.dispatcher), "", (), module, path)
        examples += [replace(example, is_borrowed=True) for example in shared.examples]
    prose = " ".join(text.replace("`", "").split())
    pattern = _KEEPS_ARGUMENTS.pattern.format(names="|".join(rf"\b{n}\b" for n in names) or "$^")
    promise = None if _IN_PLACE.search(prose) else re.search(pattern, prose, re.I)
    return Statement(
        text,
        _without_repeats(examples),
        tuple(read_bounds(text, names)) if names else (),
        tuple(read_edge_rules(text, names)),
        promise[0] if promise else None,
        {**dict(pair for example in given for pair in example.imports), **doctests.imports},
        tuple(doctests.skipped),
        ">>>" in unread[0] or any(f"{function.name}(" in part for part in unread),
    )


def _within_limit(text: str) -> str:
    """Cut between paragraphs, since half of an example would state something else."""
    is_short = len(text) <= MAX_STATEMENT_CHARS
    return text if is_short else text[:MAX_STATEMENT_CHARS].rpartition("\n\n")[0]


def _only_prints(outline: Outline) -> bool:
    nodes = list(walk_body(outline.function))
    returns = any(isinstance(node, ast.Return | ast.Yield) and node.value for node in nodes)
    return not returns and any(last_name(node) == "print" for node in nodes)


def _without_repeats(examples: list[Example]) -> tuple[Example, ...]:
    """Prose is read several ways, so it alone cannot state a second result for a call."""
    chosen: dict[str, Example] = {}
    others = []
    for example in examples:
        first = chosen.get(example.call)
        if first is None or not (first.expectation or first.doctest):
            chosen[example.call] = example
        elif example.expectation is None or first.expectation is None:
            others += [example] if example.expectation or example.doctest else []
        elif example.expected != first.expected and not example.is_prose:
            others.append(example)
    return *chosen.values(), *others

"""Everything that the user has said about what a function should do."""

import ast
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from adversarial_validator.source.doctests import DoctestReader
from adversarial_validator.source.edge_rules import EdgeRule, read_edge_rules
from adversarial_validator.source.examples import Example
from adversarial_validator.source.outline import Outline, last_name, parameters_of, walk_body
from adversarial_validator.source.preconditions import Bound, read_bounds
from adversarial_validator.source.prose_examples import read_prose_examples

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

    def mentions(self, pattern: str) -> bool:
        return re.search(rf"\b(?:{pattern})\b", self.text, re.I) is not None


def read_statement(
    outline: Outline, spec: str = "", given: Sequence[Example] = (), package: str = ""
) -> Statement:
    function = outline.function
    text = _within_limit(f"{outline.docstring}\n\n{spec}".strip())
    names = [p.arg for p in parameters_of(function) if p.arg not in ("self", "cls")]
    optional = len(function.args.defaults) + len(function.args.kwonlyargs)
    doctests = DoctestReader(outline, package, only_prints=_only_prints(outline))
    examples = [*given, *doctests.examples(text)]
    if "." not in outline.name:
        examples += read_prose_examples(text, outline.name, names[: len(names) - optional] or names)
    for node in outline.enclosing:
        wider = _within_limit(ast.get_docstring(node) or "")
        examples += [replace(example, is_borrowed=True) for example in doctests.examples(wider)]
    prose = " ".join(text.replace("`", "").split())
    pattern = _KEEPS_ARGUMENTS.pattern.format(names="|".join(rf"\b{n}\b" for n in names) or "$^")
    promise = None if _IN_PLACE.search(prose) else re.search(pattern, prose, re.I)
    return Statement(
        text,
        _first_for_each_call(examples),
        tuple(read_bounds(text, names)) if names else (),
        tuple(read_edge_rules(text, names)),
        promise[0] if promise else None,
        doctests.imports,
    )


def _within_limit(text: str) -> str:
    """Cut between paragraphs, since half of an example would state something else."""
    is_short = len(text) <= MAX_STATEMENT_CHARS
    return text if is_short else text[:MAX_STATEMENT_CHARS].rpartition("\n\n")[0]


def _only_prints(outline: Outline) -> bool:
    nodes = list(walk_body(outline.function))
    returns = any(isinstance(node, ast.Return | ast.Yield) and node.value for node in nodes)
    return not returns and any(last_name(node) == "print" for node in nodes)


def _first_for_each_call(examples: list[Example]) -> tuple[Example, ...]:
    chosen: dict[str, Example] = {}
    for example in examples:
        if example.call not in chosen or chosen[example.call].expectation is None:
            chosen[example.call] = example
    return tuple(chosen.values())

"""Gathers everything that the user has said about what a function should do."""

import ast
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from adversarial_validator.errors import InputError
from adversarial_validator.project.spec.doctests import DoctestReader, configured_flags
from adversarial_validator.project.spec.edge_rules import EdgeRule, read_edge_rules
from adversarial_validator.project.spec.examples import Example, LeftOut, split_place
from adversarial_validator.project.spec.preconditions import (
    Bound,
    bounds_in,
    leading_asserts,
    read_bounds,
)
from adversarial_validator.project.spec.properties import (
    StatedProperty,
    contract_lines,
    parse_property,
    read_property,
)
from adversarial_validator.project.spec.prose_examples import read_prose_examples
from adversarial_validator.project.spec.script_examples import read_script_examples
from adversarial_validator.project.spec.sections import Sections, read_sections
from adversarial_validator.source.outline import Outline, only_prints, parameters_of

MAX_STATEMENT_CHARS = 50_000

_KEEPS_ARGUMENTS = (
    r"(?:do(?:es)? ?n[o']t|never|without|must not|should not) (?:modif|chang|mutat|alter)\w* "
    r"(?:the |its |either |any |your )?(?:(?:given|original) \w+|input|argument|original|{names})"
    r"|(?:argument|input|original|{names})s?(?: \w+)? (?:is |are |stays? |remains? )?(?:left )?"
    r"(?:unchanged|untouched|unmodified|not (?:modified|changed|mutated))"
    r"|returns? an? (?:new|sorted copy|copy)\b"
)
_IN_PLACE = re.compile(r"\bin[ -]place\b", re.I)


@dataclass(frozen=True)
class Statement:
    """What a function's docstring, its module and the user's flags say it should do."""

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
    """Whether the text was too long, and the unread part has examples."""
    properties: tuple[StatedProperty, ...] = ()
    preconditions: tuple[str, ...] = ()
    """Expressions over the parameters. A call for which one is not true is never made."""
    unreadable: tuple[str, ...] = ()
    """The properties, preconditions and assertions that cannot be used, each with the reason."""
    has_unread_precondition: bool = False
    sections: Sections = field(default_factory=Sections)
    doubtful: tuple[LeftOut, ...] = ()
    """Sentences that may be examples. They promise nothing, so they are only reported."""

    def mentions(self, pattern: str) -> bool:
        text = f"{self.text}\n\n{self.sections.sentences}"
        return re.search(rf"\b(?:{pattern})\b", text, re.I) is not None


def read_statement(
    outline: Outline,
    spec: str = "",
    given: Sequence[Example] = (),
    module: str = "",
    path: Path | None = None,
    properties: Sequence[str] = (),
    *,
    asserts_are_preconditions: bool = True,
) -> Statement:
    function = outline.function
    whole = [f"{outline.description}\n\n{spec}".strip()]
    whole += [ast.get_docstring(node) or "" for node in outline.enclosing]
    text, *wider = read = list(map(_shortened, whole))
    unread = [all_of_it[len(part) :] for all_of_it, part in zip(whole, read, strict=True)]
    flags = configured_flags(path) if any(">>>" in part for part in read) else None
    names = [p.arg for p in parameters_of(function) if p.arg not in ("self", "cls")]
    optional = len(function.args.defaults) + len(function.args.kwonlyargs)
    doctests = DoctestReader(outline, module, flags, only_prints=only_prints(function))
    contracts = _Contracts(outline, text, names, properties)
    sections = read_sections(contracts.prose, names)
    examples = [*given, *doctests.examples(text)]
    required = names[: len(names) - optional] or names
    in_prose: list[Example | LeftOut] = []
    if "." not in outline.name:
        in_prose += read_prose_examples(contracts.prose, outline.called, required)
    in_script = list(read_script_examples(outline, path))
    examples += [each for each in (*in_prose, *in_script) if isinstance(each, Example)]
    for part in wider:
        examples += doctests.examples(part, is_borrowed=True)
    if outline.dispatcher in outline.other_bodies:
        shared = read_statement(Outline(outline.source, outline.dispatcher), "", (), module, path)
        examples += [replace(example, is_borrowed=True) for example in shared.examples]
    sentences = f"{contracts.prose}\n\n{sections.sentences}"
    rules = {(r.parameter, r.edge, r.expected): r for r in read_edge_rules(sentences, names)}
    bounds = _bounds(sentences, sections, contracts.preconditions, names) if names else []
    # Where the docstring already covers a parameter, an assert on it may itself be the bug.
    spoken_of = {rule.parameter for rule in rules.values()}.union(*(b.parameters for b in bounds))
    for test in leading_asserts(function) if asserts_are_preconditions else ():
        bounds += [bound for bound in bounds_in(test, names) if not bound.parameters & spoken_of]
    imports = dict(pair for example in given for pair in example.imports) | doctests.imports
    return Statement(
        text=text,
        examples=_without_repeats(examples),
        bounds=tuple(dict.fromkeys(bounds)),
        edge_rules=tuple(rules.values()),
        keeps_arguments=_promise_to_keep(text, names),
        imports=contracts.imports | imports,
        skipped=tuple(doctests.skipped),
        is_cut_short=">>>" in unread[0] or any(f"{function.name}(" in part for part in unread),
        properties=tuple(contracts.properties),
        preconditions=tuple(contracts.preconditions),
        unreadable=(*contracts.unreadable, *(str(e) for e in in_script if isinstance(e, LeftOut))),
        has_unread_precondition=contracts.has_unread_precondition,
        sections=sections,
        doubtful=tuple(each for each in in_prose if isinstance(each, LeftOut)),
    )


class _Contracts:
    """The properties that were passed in, and the docstring's `pre:` and `post:` lines."""

    def __init__(self, code: Outline, text: str, names: list[str], given: Sequence[str]) -> None:
        self.prose = text
        self.properties: list[StatedProperty] = []
        self.preconditions: list[str] = []
        self.unreadable: list[str] = []
        self.has_unread_precondition = False
        is_async = isinstance(code.function, ast.AsyncFunctionDef)
        self.imports = {"asyncio": "import asyncio"} if is_async else {}
        self._code = code
        for expression, place in map(split_place, given):
            self._add_property(expression, place)
        for line in contract_lines(text, names):
            if not line.is_precondition:
                self._add_property(line.text, "the docstring")
                self.prose = self.prose.replace(line.whole, "")
            elif self._add_precondition(line.text):
                self.prose = self.prose.replace(line.whole, "")
            elif not read_bounds(line.text, names):  # It may be prose: "pre: n is positive".
                self.has_unread_precondition = True
                self.unreadable.append(f"`pre: {line.text}`: it is no condition on the parameters")

    def _add_property(self, text: str, place: str) -> None:
        try:
            stated = read_property(text, self._code, place)
        except InputError as error:
            if not place:
                raise
            self.unreadable.append(f"a property in {place}. {str(error).rstrip('.?')}")
        else:
            self.imports |= stated.imports
            if all(stated.expression != other.expression for other in self.properties):
                self.properties.append(stated)

    def _add_precondition(self, text: str) -> bool:
        try:
            stated = read_property(text, self._code, has_result=False)
        except InputError:
            return text == "True"
        self.imports |= stated.imports
        self.preconditions.append(stated.expression)
        return True


def _promise_to_keep(text: str, names: list[str]) -> str | None:
    prose = " ".join(text.replace("`", "").split())
    pattern = _KEEPS_ARGUMENTS.format(names="|".join(rf"\b{n}\b" for n in names) or "$^")
    promise = None if _IN_PLACE.search(prose) else re.search(pattern, prose, re.I)
    return promise[0] if promise else None


def _bounds(
    sentences: str, sections: Sections, preconditions: Sequence[str], names: list[str]
) -> list[Bound]:
    refused = read_bounds(sections.refused, names)
    bounds = [bound for bound in read_bounds(sentences, names) if bound not in refused]
    return bounds + [b for text in preconditions for b in bounds_in(parse_property(text), names)]


def _shortened(text: str) -> str:
    """Shorten `text` between paragraphs, since half of an example would state something else."""
    is_short = len(text) <= MAX_STATEMENT_CHARS
    return text if is_short else text[:MAX_STATEMENT_CHARS].rpartition("\n\n")[0]


def _without_repeats(examples: list[Example]) -> tuple[Example, ...]:
    """Drop repeated examples. Prose is read several ways, so it cannot add a second result."""
    chosen: dict[str, Example] = {}
    others = []
    for example in examples:
        first = chosen.get(example.call)
        if first is None or not (first.expectation or first.doctest):
            chosen[example.call] = example
        elif example.expectation is None or first.expectation is None:
            if example.expectation or example.doctest:
                others.append(example)
        elif example.expected != first.expected and not example.is_prose:
            others.append(example)
    return *chosen.values(), *others

"""What a docstring, an annotation or the manual promises of a function."""

import ast
import re
from collections.abc import Collection, Sequence

from adversarial_validator.git.exporting import MANUAL_ENDINGS
from adversarial_validator.git.versions import Versions
from adversarial_validator.oracles.return_types import declared_types
from adversarial_validator.run.subject import Subject
from adversarial_validator.sandbox import Outcome
from adversarial_validator.sandbox.values import parse
from adversarial_validator.source.files import decode_prose
from adversarial_validator.source.outline import Outline, decorators, last_name

_WORDS = {
    "list": "list",
    "tuple": "tuple|pair",
    "dict": "dict|dictionary|mapping",
    "set": "set",
    "str": "str|string",
    "bytes": "bytes",
    "int": "int|integer",
}
_PLAIN_DECORATORS = {"staticmethod", "classmethod", "property", "cache", "lru_cache"}
_READ_ONLY = {"Sequence", "Mapping", "Iterable", "Collection", "AbstractSet"}
_LEAVES_ALONE = re.compile(
    r"leav\w+ [\w`' ]{1,30} (?:alone|untouched|unchanged|intact|as (?:it|they) \w+)"
    r"|(?:is|are) (?:never|not) (?:modified|changed|mutated|altered|touched|reordered)"
    r"|(?:is|are) left (?:alone|intact|as)|no side[ -]effects|\ba copy of",
    re.I,
)
_NEGATION = r"never|not|no|n't|instead of|rather than|without"


def annotation_allows(code: Outline, outcome: Outcome) -> bool | None:
    """None if the return annotation does not tell."""
    returns = code.function.returns
    if returns is None or decorators(code.function) - _PLAIN_DECORATORS:
        return None
    bare = Outline(f"def f() -> {ast.unparse(returns)}: ...", "f")
    if types := declared_types(bare):
        return bool({*types} & {*outcome.type_names}) and _has_stated_length(returns, outcome)
    name = last_name(returns)
    if name in outcome.type_names:
        return True
    if outcome.is_iterator and name in ("Sequence", "Mapping", "Collection"):
        return False
    is_class = isinstance(code.definitions.get(name), ast.ClassDef)
    is_known = is_class or name in _READ_ONLY or name in ("date", "datetime", "Decimal", "Path")
    return False if is_known and outcome.value == "None" else None


def _has_stated_length(returns: ast.expr, outcome: Outcome) -> bool:
    match returns, parse(outcome.value):
        case ast.Subscript(slice=ast.Tuple(elts=parts)), tuple(value):
            is_fixed = last_name(returns).lower() == "tuple" and "..." not in ast.unparse(returns)
            return not is_fixed or len(parts) == len(value)
    return True


def promises_type(docstring: str, type_name: str) -> bool:
    """As in "Return a sorted list" and "Returns: list of names"."""
    lead = r"(?:\breturns?:?|:rtype:|\bas|\A)\s+(?:an?|the)?\s*(?:(?!of|in|from)\w+ ){0,2}"
    words = _WORDS.get(type_name)
    return bool(words and re.search(rf"{lead}(?:{words})\b", docstring, re.I))


def promises_exception(docstring: str, outcome: Outcome) -> str:
    """The documented class that the outcome's exception belongs to."""
    for name in outcome.type_names:
        is_named = name.endswith(("Error", outcome.exception)) and re.search(
            rf"\b{name}\b", docstring
        )
        is_denied = re.search(
            rf"(?:{_NEGATION})\s+(?:rais\w+ )?(?:an? )?\W?{name}", docstring, re.I
        )
        if is_named and not is_denied and re.search(r"rais|throw|Traceback", docstring, re.I):
            return name
    return ""


def promise_to_keep_arguments(subject: Subject, changed: list[str]) -> str:
    """In words, for the parameters whose values changed."""
    prose = " ".join(subject.statement.text.split())
    found = _LEAVES_ALONE.search(prose)
    if words := subject.statement.keeps_arguments or (found and found[0]):
        return f'The docstring says "{words}".'
    for parameter in subject.domain.signature.parameters:
        annotation = parameter.annotation
        if parameter.name in changed and annotation and last_name(annotation) in _READ_ONLY:
            return f"`{parameter.name}` is annotated as a read-only `{last_name(annotation)}`."
    return ""


def documented_key(versions: Versions, lost: Sequence[str], kept: Collection[str]) -> str:
    """In words, if a page that the change left alone lists a lost key beside one that is kept."""
    changed = {file.path for file in versions.files}
    for path in sorted(versions.after.rglob("*")):
        label = path.relative_to(versions.after).as_posix()
        is_history = re.search(r"change|history|news|release", label, re.I)
        if label.endswith(MANUAL_ENDINGS) and label not in changed and not is_history:
            text = decode_prose(path.read_bytes()) if path.is_file() else ""
            listed = set(re.findall(r'(?<=[`"])\w+(?=[`"])', text))
            if (named := [key for key in lost if key in listed]) and not listed.isdisjoint(kept):
                return f"{label} still documents {named[0]!r}."
    return ""

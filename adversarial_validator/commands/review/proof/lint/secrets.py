"""Telling a real secret from a name, a placeholder or a sample."""

import ast
import re
from collections.abc import Iterator
from itertools import pairwise

from adversarial_validator.source.outline import last_name
from adversarial_validator.source.trees import Tree

_KEY_NAME = re.compile(r"(api|access|secret|private|signing|encryption|auth)_?key$", re.I)
_ISSUED = re.compile(
    r"(sk[-_]|rk_live_|gh[pousr]_|github_pat_|glpat-|xox[abps]-|AKIA|AIza|hf_|whsec_)[\w-]{16,}"
    r"|-----BEGIN [A-Z ]*PRIVATE KEY-----\s+\S{40}"
)
_PLACEHOLDER = re.compile(
    r"example|sample|dummy|fake|test|change.?(me|this)|your|placeholder|insecure|xxxx|\*\*\*|0000"
    r"|^<.*>$|\{.*\}|%[s(]|^\$|^[/.~^]|\\|^\w+://",
    re.I,
)


def is_real(value: str) -> bool:
    if _PLACEHOLDER.search(value):
        return False
    if _ISSUED.match(value):
        return True
    # Words change between letters, digits and signs far less often than keys and passwords do.
    kinds = [(c.isdigit(), c.isupper()) for c in value if c.isalnum()]
    changes = sum(left != right for left, right in pairwise(kinds))
    return is_possible(value) and len(value) >= 12 and changes >= max(6, len(value) // 4)


def is_possible(value: str) -> bool:
    has_both = re.search(r"\d", value) and re.search("[A-Za-z]", value)
    return bool(has_both and re.fullmatch(r"\S{6,}", value) and not _PLACEHOLDER.search(value))


def keys_in(tree: Tree) -> Iterator[ast.expr]:
    """Strings under such names as `API_KEY`, which ruff's rules pass over."""
    for node in ast.walk(tree.module):
        match node:
            case (
                ast.Assign(targets=[target], value=ast.Constant(value=str()) as value)
                | ast.AnnAssign(target=target, value=ast.Constant(value=str()) as value)
            ) if _KEY_NAME.search(last_name(target)):
                yield value
            case ast.keyword(arg=str(name), value=ast.Constant(value=str()) as value):
                if _KEY_NAME.search(name):
                    yield value

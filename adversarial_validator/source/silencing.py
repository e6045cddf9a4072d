"""Finds the functions and classes that a `# advval: ignore` comment silences."""

import ast
import io
import re
import tokenize
from contextlib import suppress

from adversarial_validator.source.outline import Function, first_line

SILENCED = "Silenced by `# advval: ignore`."
_MARK = re.compile(r"#\s*advval:\s*ignore\b", re.IGNORECASE)


class Marks:
    """The lines of one file that have the comment."""

    def __init__(self, text: str) -> None:
        self._alone: set[int] = set()
        self._after_code: set[int] = set()
        if not _MARK.search(text):
            return
        with suppress(tokenize.TokenError, SyntaxError):
            for token in tokenize.generate_tokens(io.StringIO(text).readline):
                if token.type == tokenize.COMMENT and _MARK.search(token.string):
                    is_alone = token.line.lstrip().startswith("#")
                    (self._alone if is_alone else self._after_code).add(token.start[0])

    def silence(self, node: Function | ast.ClassDef) -> bool:
        start = first_line(node)
        header = range(start, max(node.lineno + 1, first_line(node.body[0])))
        above = range(start - 1, node.lineno)
        return not (self._after_code.isdisjoint(header) and self._alone.isdisjoint(above))

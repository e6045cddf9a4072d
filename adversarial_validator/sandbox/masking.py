"""Keeps the values of the user's variables inside the sandbox, as results reach logs and prompts.

A value comes out as `${NAME}` and goes back in as itself, so results still compare as they would.
"""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from .model import Outcome

# A short word or a number cannot be told from an ordinary result.
_ORDINARY = re.compile(r".{0,7}|[-+\d.]+")
_STRING = re.compile(r""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'""")
_CALL_FIELDS = ("calls", "expectations")


class Mask:
    def __init__(self, variables: Mapping[str, str], source: str) -> None:
        """A value that `source` spells out is no secret, and its docstrings may promise it."""
        self._values = {
            f"${{{name}}}": value
            for name, value in sorted(variables.items(), key=lambda pair: -len(pair[1]))
            if not _ORDINARY.fullmatch(value) and value not in source
        }

    @property
    def has_secrets(self) -> bool:
        return bool(self._values)

    def hide(self, outcome: Outcome) -> Outcome:
        if not self._values:
            return outcome
        changed = outcome.changed_arguments
        return replace(
            outcome,
            value=self._hide_in_strings(outcome.value),
            message=self._hide(outcome.message),
            printed=self._hide(outcome.printed),
            changed_arguments=changed and self._hide_in_strings(changed),
        )

    def reveal(self, fields: Mapping[str, object]) -> dict[str, object]:
        names = _CALL_FIELDS if self._values else ()
        return {k: self._reveal(part) if k in names else part for k, part in fields.items()}

    def _hide_in_strings(self, source: str) -> str:
        return _STRING.sub(lambda string: self._hide(string[0]), source)

    def _hide(self, text: str) -> str:
        for mark, value in self._values.items():
            for spelling in (repr(f'"{value}')[2:-1], repr(value)[1:-1], value):
                text = text.replace(spelling, mark)
        return text

    def _reveal(self, part: Any) -> Any:
        if isinstance(part, list | tuple):
            return [self._reveal(each) for each in part]
        for mark, value in self._values.items() if isinstance(part, str) else ():
            part = part.replace(mark, _escaped(value))
        return part


def _escaped(value: str) -> str:
    """As it may stand between either kind of quotes."""
    return repr(f'"{value}')[2:-1].replace('"', '\\"')

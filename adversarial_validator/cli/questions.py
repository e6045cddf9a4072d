"""Asking the user to settle a `question` finding."""

import re
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext

from adversarial_validator.cli.dialog import ask, say
from adversarial_validator.errors import InputError
from adversarial_validator.records import Finding
from adversarial_validator.reports.text import shortened
from adversarial_validator.sandbox.values import Name, is_opaque, parse
from adversarial_validator.source.examples import parse_given_example

_RAISES = re.compile(r"raises ([A-Za-z_]\w*(?=:|$))")
_LONGEST_VALUE = 200


class Questioner:
    """Returns the answer as an example, or None to leave the question open."""

    def __init__(
        self,
        name: str,
        pause: Callable[[], AbstractContextManager[None]] = nullcontext,
        waive: Callable[[Finding], None] | None = None,
    ) -> None:
        """With `waive`, the user may also leave a question open for good."""
        self._waive = waive
        self._name = name
        self._pause = pause
        self.input_ended = False

    def __call__(self, finding: Finding) -> str | None:
        if self.input_ended:
            return None
        with self._pause():
            example = self._ask(finding)
            say("")
            return example

    def _ask(self, finding: Finding) -> str | None:
        say(f"\nWhat should {shortened(finding.call, _LONGEST_VALUE)} do?\n  {finding.basis}")
        choices: dict[str, str] = {}
        for words, remark in ((finding.actual, "as it does now"), (finding.expected, "suggested")):
            if example := self._as_example(finding.call, words):
                letter = "ab"[len(choices)]
                choices[letter] = example
                say(f"  {letter}) {shortened(words, _LONGEST_VALUE)}  ({remark})")
            elif words is finding.actual:
                say(f"  Now: {shortened(words, _LONGEST_VALUE)}")
        say(f"Type {'a letter, ' if choices else ''}the right value or `raises SomeError`.")
        if self._waive:
            say("Type `never` to leave it open for good.")
        while answer := ask("Your answer (Enter to leave it open):"):
            if self._waive and answer.lower() == "never":
                self._waive(finding)
                return None
            if example := choices.get(answer.lower()) or self._as_example(finding.call, answer):
                return example
            say("Write the value as in Python, such as 4, 'text', [1, 2] or None.")
        self.input_ended = answer is None
        return None

    def _as_example(self, call: str, outcome: str) -> str | None:
        if raised := _RAISES.match(outcome):
            example = f"{call} raises {raised[1]}"
        elif _is_value(outcome):
            example = f"{call} == ({outcome})" if "," in outcome else f"{call} == {outcome}"
        else:
            return None
        try:
            parse_given_example(example, self._name)
        except InputError:
            return None
        return example


def _is_value(text: str) -> bool:
    """A bare word is more likely a string without its quotes than the name of a constant."""
    value = parse(text)
    return not is_opaque(value) and not (isinstance(value, Name) and text.isidentifier())

"""Asking the user to settle a `question` finding."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext

from adversarial_validator.cli.dialog import ask, say
from adversarial_validator.records import Finding
from adversarial_validator.reports.text import shortened
from adversarial_validator.spec.choices import HOW_TO_WRITE, as_example, choices_for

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
        say("", f"What should {shortened(finding.call, _LONGEST_VALUE)} do?", f"  {finding.basis}")
        offered = choices_for(finding, self._name)
        if not any(choice.outcome == finding.actual for choice in offered):
            say(f"  Now: {shortened(finding.actual, _LONGEST_VALUE)}")
        choices: dict[str, str] = {}
        for letter, choice in zip("ab", offered, strict=False):
            choices[letter] = choice.example
            say(f"  {letter}) {shortened(choice.outcome, _LONGEST_VALUE)}  ({choice.remark})")
        say(f"Type {'a letter, ' if choices else ''}the right value or `raises SomeError`.")
        if self._waive:
            say("Type `never` to leave it open for good.")
        while answer := ask("Your answer (Enter to leave it open):"):
            if self._waive and answer.lower() == "never":
                self._waive(finding)
                return None
            example = choices.get(answer.lower()) or as_example(finding.call, answer, self._name)
            if example:
                return example
            say(HOW_TO_WRITE)
        self.input_ended = answer is None
        return None

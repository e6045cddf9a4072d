"""Builds the prompts about one function. They share a prefix, so that Ollama reads it once."""

import ast
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

from adversarial_validator.agents.prompts import render_prompt
from adversarial_validator.engine.run.subject import Subject
from adversarial_validator.records import Expectation, Message, Prompt
from adversarial_validator.sandbox.values import pauses_in
from adversarial_validator.source.excerpt import Excerpt, excerpt_of, without_docstring
from adversarial_validator.source.namespaces import Namespace
from adversarial_validator.source.outline import Outline

FENCE = "```python\n"
END_OF_FUNCTION = ("\n```", "\ndef ", "\nclass ", "\nif ", "\n#", "\nprint", "\nassert ")
END_OF_LINE = ("\n", " #")
MIN_BODY_TOKENS = 300
LINE_TOKENS = 60
TEST_TOKENS = 400
MAX_CALLS_SHOWN = 2
MAX_CALL_CHARS = 240


@dataclass(frozen=True)
class Conversation:
    """The prompts about one function. The `blind_` ones hide its body from the model.

    A model that sees buggy code tends to copy the bug into its answer.
    """

    name: str
    excerpt: Excerpt
    is_described: bool = True
    class_name: str = ""

    def blind_rewrite(self, temperature: float, seed: int) -> Prompt:
        """Ask for the body, given the signature and the docstring."""
        opening = FENCE + self.excerpt.head
        stop: tuple[str, ...] = END_OF_FUNCTION
        if indent := self.excerpt.indent:
            stop += tuple(f"\n{indent}{start}" for start in ("def ", "async def ", "@"))
        return Prompt((self._task,), self._body_tokens, temperature, seed, opening, stop)

    def lines(
        self, request: str, opening: str, count: int, temperature: float, seed: int
    ) -> Prompt:
        """Ask for `count` lines of code about the function, with its body in view."""
        stop = END_OF_LINE if count == 1 else ("\n```",)
        messages, max_tokens = self._with_code(request), count * LINE_TOKENS
        # Tokenizers keep `([` and `("` in one piece, so a lone `(` steers away from such arguments.
        opening = FENCE + opening.removesuffix("(")
        return Prompt(messages, max_tokens, temperature, seed, opening, stop)

    def blind_tests(self, seed: int) -> Prompt:
        """Ask for up to four pytest tests."""
        request = render_prompt("tests", name=self.name, is_described=self.is_described)
        # With numbered names, the reply can be stopped where one test too many begins.
        opening, stop = f"{FENCE}def test_1", ("\n```", "\ndef test_5")
        return Prompt(self._without_body(request), TEST_TOKENS, 0.2, seed, opening, stop)

    def preference(self, first: Outline, second: Outline) -> Prompt:
        """Ask which of two versions is right, for a one-token answer of A or B."""
        versions = {"first": without_docstring(first), "second": without_docstring(second)}
        request = render_prompt("preference", is_described=self.is_described, **versions)
        return Prompt(self._without_body(request), 1, 0.0, 0)

    def blind_value(self, call: str) -> Prompt:
        """Ask what one call should return."""
        messages = self._without_body(render_prompt("opinion", call=call))
        return Prompt(messages, LINE_TOKENS, 0.0, 0, f"{FENCE}assert {call} ==", END_OF_LINE)

    def revision(self, request: str, temperature: float, seed: int) -> Prompt:
        """Ask for a new version of the function, with its body in view."""
        messages, opening = self._with_code(request), self.rewrite_opening
        return Prompt(messages, self._body_tokens, temperature, seed, opening, END_OF_FUNCTION)

    @property
    def rewrite_opening(self) -> str:
        """The opening of a reply that rewrites the function: its signature and a stub docstring."""
        return FENCE + self.excerpt.restart

    @classmethod
    def about(
        cls, code: Outline, spec: str, namespace: Namespace | None = None, facts: Sequence[str] = ()
    ) -> Self:
        excerpt = excerpt_of(code, spec, namespace, facts)
        class_name = code.holder.name if isinstance(code.holder, ast.ClassDef) else ""
        return cls(code.function.name, excerpt, bool(code.description or spec), class_name)

    @property
    def _task(self) -> Message:
        # For a method, the task names only the class, so all its methods share the prefix.
        names = {"name": self.name, "class_name": self.class_name}
        return Message("user", render_prompt("task", is_described=self.is_described, **names))

    @property
    def _body_tokens(self) -> int:
        return max(MIN_BODY_TOKENS, len(self.excerpt.body) // 3)

    def _without_body(self, request: str) -> tuple[Message, ...]:
        return self._with_code(request, body=f"\n{self.excerpt.indent}    ...")

    def _with_code(self, request: str, body: str = "") -> tuple[Message, ...]:
        # The code stands as the model's own answer to the task, so it continues the text that
        # the blind rewrites left in Ollama's cache.
        code = f"{FENCE}{self.excerpt.head}{body or self.excerpt.body}\n```"
        return self._task, Message("assistant", code), Message("user", request)


def conversation_on(subject: Subject) -> Conversation:
    return Conversation.about(subject.code, subject.spec, subject.namespace, _known_calls(subject))


def _known_calls(subject: Subject) -> list[str]:
    """Return the shortest known examples that the docstring does not show, as `f(1) == 2`."""
    lines = {
        f"{example.call} == {example.expected}"
        for example in (*subject.given, *subject.recorded.get(subject.code.name, ()))
        if example.expectation is Expectation.EQUALS and example.call and example.expected
        if not pauses_in(example.call)
    }
    fitting = [line for line in sorted(lines) if len(line) <= MAX_CALL_CHARS and "\n" not in line]
    return sorted(fitting, key=len)[:MAX_CALLS_SHOWN]

"""Gives the model a second try after an unusable reply, and tells it what was wrong."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import TypeVar

from adversarial_validator.agents.prompts import render_prompt
from adversarial_validator.engine.run.asking import Asker
from adversarial_validator.records import Message, Prompt, Reply, Role

Answer = TypeVar("Answer")


class FlawedReplyError(Exception):
    """The message tells the model what was wrong with its reply."""


def ask_with_retry(
    asker: Asker,
    role: Role,
    prompt: Prompt,
    read: Callable[[Reply], Answer],
    opening: str | None = None,
    *,
    retry: bool = True,
) -> Answer | None:
    """Return what `read` makes of the reply, asking once more if it raises `FlawedReplyError`.

    `opening` starts the second reply. By default it starts as the first did.
    """
    correction: list[Message] = []

    def read_or_correct(reply: Reply) -> Answer | None:
        try:
            return read(reply)
        except FlawedReplyError as flaw:
            text = reply.text if reply.text.count("```") % 2 == 0 else f"{reply.text}\n```"
            correction[:] = (
                Message("assistant", text),
                Message("user", render_prompt("retry", why=flaw)),
            )
            return None

    def tries() -> Iterator[Prompt]:
        yield prompt
        if retry:
            messages = (*prompt.messages, *correction)
            yield replace(prompt, messages=messages, opening=opening or prompt.opening)

    return asker.ask(role, tries(), read_or_correct)

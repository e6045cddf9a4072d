"""The Judge: a model's opinion of an answer, for a goal that no program can score."""

from typing import Literal

from pydantic import BaseModel

from adversarial_validator.agents.prompts import words
from adversarial_validator.agents.schemas import shaped, shaped_tries
from adversarial_validator.engine.run.asking import Asker
from adversarial_validator.records import Message, Prompt, Role

REPLY_TOKENS = 40


class _Mark(BaseModel):
    score: Literal[1, 2, 3, 4, 5]


def mark(asker: Asker, rubric: str, question: str, answer: str) -> int | None:
    request = words("judge", rubric=rubric, question=question, answer=answer)
    prompt = Prompt((Message("user", request),), REPLY_TOKENS, 0.0, 0)
    given = asker.insist(Role.JUDGE, shaped_tries(prompt, _Mark), lambda r: shaped(r, _Mark))
    return given.score if given else None

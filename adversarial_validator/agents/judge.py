"""The Judge, which has a model rate an answer when no program can score the goal."""

from typing import Literal

from pydantic import BaseModel

from adversarial_validator.agents.prompts import render_prompt
from adversarial_validator.agents.schemas import ask_for_json
from adversarial_validator.engine.run.asking import Asker
from adversarial_validator.records import Message, Prompt, Role

REPLY_TOKENS = 40


class _Mark(BaseModel):
    score: Literal[1, 2, 3, 4, 5]


def rate_answer(asker: Asker, rubric: str, question: str, answer: str) -> int | None:
    """Return the model's rating of the answer from 1 to 5, or None if it gave none."""
    request = render_prompt("judge", rubric=rubric, question=question, answer=answer)
    prompt = Prompt((Message("user", request),), REPLY_TOKENS, 0.0, 0)
    rating = ask_for_json(asker, Role.JUDGE, prompt, _Mark)
    return rating.score if rating else None

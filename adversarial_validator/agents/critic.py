"""The Critic, which reviews a draft, seeing only the description and the code."""

from dataclasses import replace

from pydantic import BaseModel, Field

from adversarial_validator.agents.conversation import Conversation
from adversarial_validator.agents.prompts import render_prompt
from adversarial_validator.agents.schemas import Sentence, SourceText, ask_for_json
from adversarial_validator.engine.run.asking import Asker
from adversarial_validator.records import Role
from adversarial_validator.records.writing import Category, Critique, Decision, Issue
from adversarial_validator.source.outline import Outline

TEMPERATURE = 0.0
MAX_ISSUES = 3
REPLY_TOKENS = 400


class _Issue(BaseModel):
    category: Category
    problem: Sentence
    call: SourceText = ""
    expected: SourceText = ""


class _Review(BaseModel):
    verdict: Decision
    issues: list[_Issue] = Field(default_factory=list, json_schema_extra={"maxItems": MAX_ISSUES})


def criticise(asker: Asker, code: Outline) -> Critique | None:
    asker.announce(Role.CRITIC, "reviewing the draft")
    request = render_prompt("critique", name=code.name)
    prompt = Conversation.about(code, "").lines(request, "", 1, TEMPERATURE, asker.seed(0))
    prompt = replace(prompt, max_tokens=REPLY_TOKENS, opening="", stop=())
    review = ask_for_json(asker, Role.CRITIC, prompt, _Review)
    if review is None:
        return None
    issues = dict.fromkeys(Issue(**issue.model_dump()) for issue in review.issues)
    return Critique(review.verdict, tuple(issues))

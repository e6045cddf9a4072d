"""The auditor, which asks which test meets a requirement, and which changes it calls for."""

from collections.abc import Sequence

from pydantic import BaseModel, Field, create_model

from adversarial_validator.agents.prompts import render_prompt
from adversarial_validator.agents.schemas import Parsed, ask_for_json
from adversarial_validator.engine.run.asking import Asker
from adversarial_validator.errors import UnusableReplyError
from adversarial_validator.records import Message, Prompt, Role
from adversarial_validator.records.reviewing import ReviewFinding

NO_TEST = "none"
REPLY_TOKENS = 150


class _Choice(BaseModel):
    test: str


class _Reading(BaseModel):
    asserts_it: bool


class _Relevance(BaseModel):
    called_for: bool


def choose_test(asker: Asker, criterion: str, tests: Sequence[str]) -> str:
    """Return the test that the model picks for a criterion. The name may not be in `tests`."""
    choices = Field(json_schema_extra={"enum": [*tests, NO_TEST]})
    grammar = create_model("Choice", test=(str, choices))
    request = render_prompt("choose_test", criterion=criterion, tests=tests, none=NO_TEST)
    return _ask(asker, request, _Choice, grammar).test


def asserts_criterion(asker: Asker, criterion: str, test_source: str) -> bool:
    request = render_prompt("read_test", criterion=criterion, source=test_source)
    return _ask(asker, request, _Reading).asserts_it


def is_called_for(asker: Asker, requirement: str, change: ReviewFinding) -> bool:
    """Ask whether the requirement calls for this change of behaviour."""
    request = render_prompt("asked_for", requirement=requirement, change=change)
    return _ask(asker, request, _Relevance).called_for


def _ask(
    asker: Asker, request: str, shape: type[Parsed], grammar: type[BaseModel] | None = None
) -> Parsed:
    prompt = Prompt((Message("user", request),), REPLY_TOKENS, 0.0, asker.seed(0))
    answer = ask_for_json(asker, Role.REVIEWER, prompt, shape, grammar)
    if answer is None:
        raise UnusableReplyError("Its replies were unusable. Try --seed or --reviewer-model.")
    return answer

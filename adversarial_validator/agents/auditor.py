"""Short questions about a requirement: which test meets it, and which differences it calls for."""

from collections.abc import Sequence

from pydantic import BaseModel, Field, create_model

from adversarial_validator.agents.prompts import words
from adversarial_validator.agents.schemas import Shape, shaped, shaped_tries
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
    """The model's answer as it stands, which may name no test that exists."""
    choices = Field(json_schema_extra={"enum": [*tests, NO_TEST]})
    grammar = create_model("Choice", test=(str, choices))
    request = words("choose_test", criterion=criterion, tests=tests, none=NO_TEST)
    return _ask(asker, request, grammar, _Choice).test


def asserts_criterion(asker: Asker, criterion: str, test_source: str) -> bool:
    request = words("read_test", criterion=criterion, source=test_source)
    return _ask(asker, request, _Reading, _Reading).asserts_it


def calls_for(asker: Asker, requirement: str, change: ReviewFinding) -> bool:
    request = words("asked_for", requirement=requirement, change=change)
    return _ask(asker, request, _Relevance, _Relevance).called_for


def _ask(asker: Asker, request: str, grammar: type[BaseModel], shape: type[Shape]) -> Shape:
    prompt = Prompt((Message("user", request),), REPLY_TOKENS, 0.0, asker.seed(0))
    answer = asker.insist(Role.REVIEWER, shaped_tries(prompt, grammar), lambda r: shaped(r, shape))
    if answer is None:
        raise UnusableReplyError("Its replies were unusable. Try --seed or --reviewer-model.")
    return answer

"""Asks for replies in JSON, constrained by a schema and validated on arrival."""

import json
import re
from dataclasses import replace
from typing import Annotated, TypeVar

from pydantic import BaseModel, BeforeValidator, Field, ValidationError

from adversarial_validator.engine.run.asking import Asker
from adversarial_validator.records import Prompt, Reply, Role

Parsed = TypeVar("Parsed", bound=BaseModel)
Sentence = Annotated[str, Field(json_schema_extra={"maxLength": 240})]
"""Text whose limit keeps a model from rambling until it is cut off. Longer text still passes."""
SourceText = Annotated[
    Sentence, BeforeValidator(lambda value: value if isinstance(value, str) else repr(value))
]
"""Python source. If the server ignores the schema, a model may give a JSON value instead."""
RETRY_TEMPERATURE = 0.5


def json_prompts(prompt: Prompt, shape: type[BaseModel]) -> list[Prompt]:
    """Return the prompt with the schema of `shape`, and a retry.

    The schema only constrains decoding. The model never sees it, so the prompt must describe it.
    """
    # With every key required, the grammar keeps them in their declared order.
    schema = shape.model_json_schema()
    for part in (schema, *schema.get("$defs", {}).values()):
        if "properties" in part:
            part["required"] = list(part["properties"])
    first = replace(prompt, json_schema=json.dumps(schema))
    # Temperature 0 ignores the seed, so the same request would fail in the same way.
    return [first, replace(first, temperature=max(first.temperature, RETRY_TEMPERATURE))]


def parse_json_reply(reply: Reply, shape: type[Parsed]) -> Parsed | None:
    """Return the first JSON object that fits `shape`. Some servers let prose surround it."""
    text = reply.text.rpartition("</think>")[2]
    decoder = json.JSONDecoder(strict=False)
    for opening in re.finditer(r"\{", text):
        try:
            return shape.model_validate(decoder.raw_decode(text, opening.start())[0])
        except (ValidationError, ValueError, RecursionError):
            continue
    return None


def ask_for_json(
    asker: Asker,
    role: Role,
    prompt: Prompt,
    shape: type[Parsed],
    grammar: type[BaseModel] | None = None,
) -> Parsed | None:
    """Return the model's reply as a `shape`, or None if no reply fits it.

    A stricter `grammar` may constrain what the model writes. The reply need only fit `shape`.
    """
    tries = json_prompts(prompt, grammar or shape)
    return asker.insist(role, tries, lambda reply: parse_json_reply(reply, shape))

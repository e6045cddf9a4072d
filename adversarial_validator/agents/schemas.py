"""Replies that must have a shape: asked for with a JSON schema, and checked on arrival."""

import json
import re
from dataclasses import replace
from typing import Annotated, TypeVar

from pydantic import BaseModel, BeforeValidator, Field, ValidationError

from adversarial_validator.records import Prompt, Reply

Shape = TypeVar("Shape", bound=BaseModel)
Sentence = Annotated[str, Field(json_schema_extra={"maxLength": 240})]
"""The limit keeps a model from rambling until it is cut off. A longer text is still accepted."""
SourceText = Annotated[
    Sentence, BeforeValidator(lambda value: value if isinstance(value, str) else repr(value))
]
"""Where the schema is ignored, a model may give a value as JSON and not as text."""
RETRY_TEMPERATURE = 0.5


def shaped_tries(prompt: Prompt, shape: type[BaseModel]) -> list[Prompt]:
    """The prompt, and a retry. The model never sees the schema, so describe it in the prompt."""
    # With every key required, the grammar keeps them in their declared order.
    schema = shape.model_json_schema()
    for part in (schema, *schema.get("$defs", {}).values()):
        if "properties" in part:
            part["required"] = list(part["properties"])
    first = replace(prompt, json_schema=json.dumps(schema))
    # Temperature 0 ignores the seed, so the same request would fail in the same way.
    return [first, replace(first, temperature=max(first.temperature, RETRY_TEMPERATURE))]


def shaped(reply: Reply, shape: type[Shape]) -> Shape | None:
    """The first object of that shape. Some servers ignore the schema, so it may be amid prose."""
    text = reply.text.rpartition("</think>")[2]
    decoder = json.JSONDecoder(strict=False)
    for opening in re.finditer(r"\{", text):
        try:
            return shape.model_validate(decoder.raw_decode(text, opening.start())[0])
        except (ValidationError, ValueError, RecursionError):
            continue
    return None

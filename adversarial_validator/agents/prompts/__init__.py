"""The text that is sent to the model, kept in the Jinja templates beside this file.

Every prompt about a function starts with the same task and the same head of the function, so Ollama
reads that part once.
"""

from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from jinja2 import Environment


@cache
def _environment() -> "Environment":
    from jinja2 import Environment, FileSystemLoader, StrictUndefined

    return Environment(
        loader=FileSystemLoader(Path(__file__).parent),
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )


def render_prompt(template: str, **values: object) -> str:
    """Render `<template>.j2` with these values. A missing value raises."""
    return _environment().get_template(f"{template}.j2").render(values).strip()

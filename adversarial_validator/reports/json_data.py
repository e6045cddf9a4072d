"""Writes records as JSON, and reads them back."""

import dataclasses
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import orjson

from adversarial_validator.errors import InputError

if TYPE_CHECKING:
    from pydantic import TypeAdapter

FORMAT = 1
_OPTIONS = orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE


def fields_of(record: Any) -> dict[str, Any]:
    return {field.name: getattr(record, field.name) for field in dataclasses.fields(record)}


def to_json(data: object, options: int = _OPTIONS) -> bytes:
    try:
        return orjson.dumps(data, option=options)
    except TypeError:
        return orjson.dumps(_encodable(data), option=options)


def to_json_line(data: object) -> bytes:
    return to_json(data, orjson.OPT_APPEND_NEWLINE)


def document(**fields: object) -> bytes:
    """Return what a command prints for `--json`."""
    return to_json({"format": FORMAT, **fields})


@cache
def reader_of(kind: type) -> "TypeAdapter[Any]":
    """Return a validator for `kind`. pydantic is imported late, since most runs read nothing."""
    from pydantic import TypeAdapter

    return TypeAdapter(kind)


def refuse_newer(path: Path, found: int, known: int = FORMAT) -> None:
    if found > known:
        raise InputError(
            f"{path} has format {found}, and this advval reads format {known}. "
            "Upgrade advval to read it."
        )


def _encodable(data: Any) -> Any:
    """Spell out lone surrogates, which orjson refuses without asking its `default`."""
    if isinstance(data, str):
        return data.encode("utf-8", "backslashreplace").decode("utf-8")
    if dataclasses.is_dataclass(data):
        return _encodable(fields_of(data))
    if isinstance(data, dict):
        return {_encodable(key): _encodable(value) for key, value in data.items()}
    if isinstance(data, list | tuple):
        return [_encodable(item) for item in data]
    return data

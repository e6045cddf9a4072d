"""Asks loaded objects for facts that their source text does not show."""

import inspect
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

_TEXTS = ("2024-03-05 09:30", "2024-03-05", "1.5", "1")
"""Texts to pass to a Django column's `to_python`, whose result reveals the column's type."""
ModelField = tuple[str, str, str, bool]
"""A field's keyword, attribute, type name (empty if unknown), and whether it is optional."""


def fields_of(kind: Any) -> list[ModelField]:
    """Return the constructor's fields for a Pydantic, SQLAlchemy or Django model."""
    if fields := getattr(kind, "model_fields", None):
        keys = {n: f.validation_alias or f.alias or n for n, f in fields.items()}
        named = {name: key for name, key in keys.items() if isinstance(key, str)}
        return [(key, name, "", not fields[name].is_required()) for name, key in named.items()]
    if mapper := getattr(kind, "__mapper__", None):
        return list(_mapped_columns(mapper))
    return list(_converting_columns(getattr(getattr(kind, "_meta", None), "concrete_fields", ())))


def _mapped_columns(mapper: Any) -> Iterator[ModelField]:
    """Yield SQLAlchemy's columns, all required, since defaults apply only on insertion."""
    for name, column in mapper.columns.items():
        with suppress(NotImplementedError, AttributeError):
            yield name, name, _annotation(column.type.python_type, column.nullable), False


def _converting_columns(columns: Any) -> Iterator[ModelField]:
    for column in columns:
        for text in _TEXTS:
            with suppress(Exception):
                kind = type(column.to_python(text))
                is_optional = column.has_default() or column.primary_key
                yield column.attname, column.attname, _annotation(kind, column.null), is_optional
                break


def _annotation(kind: type, may_be_none: bool) -> str:
    return f"{kind.__name__} | None" if may_be_none else kind.__name__


def path_to_function(holder: Any, name: str) -> str:
    """Return the path, such as `.callback`, from a decorator's object to the function it holds."""
    if inspect.isroutine(holder) or hasattr(holder, "__wrapped__"):
        return ""
    for attribute, value in vars(holder).items():
        if inspect.isfunction(value) and value.__name__ == name:
            path = f".{attribute}"
            while hasattr(value, "__wrapped__"):
                path, value = f"{path}.__wrapped__", value.__wrapped__
            return path
    return ""

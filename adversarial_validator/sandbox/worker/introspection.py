"""What the loaded objects say of themselves, where their source text does not."""

import inspect
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

_TEXTS = ("2024-03-05 09:30", "2024-03-05", "1.5", "1")
"""A column that converts text shows its type by what it makes of one of these."""
Field = tuple[str, str, str, bool]
"""Its keyword, its attribute, its type's name or nothing, and whether it may be left out."""


def fields_of(kind: Any) -> list[Field]:
    """Return what the constructor of a class takes, if a library has written that constructor."""
    if fields := getattr(kind, "model_fields", None):
        keys = {n: f.validation_alias or f.alias or n for n, f in fields.items()}
        named = {name: key for name, key in keys.items() if isinstance(key, str)}
        return [(key, name, "", not fields[name].is_required()) for name, key in named.items()]
    if mapper := getattr(kind, "__mapper__", None):
        return list(_mapped_columns(mapper))
    return list(_converting_columns(getattr(getattr(kind, "_meta", None), "concrete_fields", ())))


def _mapped_columns(mapper: Any) -> Iterator[Field]:
    """A column's default is applied by the database, so each must be given."""
    for name, column in mapper.columns.items():
        with suppress(NotImplementedError, AttributeError):
            yield name, name, _annotation(column.type.python_type, column.nullable), False


def _converting_columns(columns: Any) -> Iterator[Field]:
    for column in columns:
        for text in _TEXTS:
            with suppress(Exception):
                kind = type(column.to_python(text))
                is_optional = column.has_default() or column.primary_key
                yield column.attname, column.attname, _annotation(kind, column.null), is_optional
                break


def _annotation(kind: type, may_be_none: bool) -> str:
    return kind.__name__ + " | None" * bool(may_be_none)


def path_to_function(holder: Any, name: str) -> str:
    """Return the attributes that lead to a function, from an object that has taken its place."""
    if inspect.isroutine(holder) or hasattr(holder, "__wrapped__"):
        return ""
    for attribute, value in vars(holder).items():
        if inspect.isfunction(value) and value.__name__ == name:
            path = f".{attribute}"
            while hasattr(value, "__wrapped__"):
                path, value = f"{path}.__wrapped__", value.__wrapped__
            return path
    return ""

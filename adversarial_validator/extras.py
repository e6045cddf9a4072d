"""Imports the optional libraries that only sweeps, clusters and the studio need."""

from importlib import import_module
from typing import Any

from adversarial_validator.errors import AdvvalError


class MissingExtraError(AdvvalError):
    pass


def require(module: str, extra: str = "bench") -> Any:
    """Import `module`, or raise an error that says which extra to install."""
    try:
        return import_module(module)
    except ImportError as error:
        raise MissingExtraError(
            f"This needs {module.partition('.')[0]}, from the `{extra}` extra. "
            f'In the checkout, run: pip install ".[{extra}]"'
        ) from error

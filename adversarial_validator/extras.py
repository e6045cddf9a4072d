"""Libraries that only sweeps and clusters need."""

from importlib import import_module
from typing import Any

from adversarial_validator.errors import AdvvalError


class MissingExtraError(AdvvalError):
    pass


def require(module: str) -> Any:
    try:
        return import_module(module)
    except ImportError as error:
        raise MissingExtraError(
            f"This needs {module.partition('.')[0]}, from the `bench` extra. "
            'In the checkout, run: pip install ".[bench]"'
        ) from error

"""Finds the bug in a Python function, repairs it, and writes its tests.

The names in `__all__` are the public interface. Every other module may change.
"""

from typing import TYPE_CHECKING

from adversarial_validator.errors import AdvvalError, InputError
from adversarial_validator.records import Finding, Grade, Result, Verdict
from adversarial_validator.settings import Settings

if TYPE_CHECKING:
    from adversarial_validator.api import validate
else:

    def __getattr__(name: str) -> object:
        # Imported late, so that `advval --help` does not wait for the whole loop.
        if name == "validate":
            from adversarial_validator.api import validate

            return validate
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


__all__ = [
    "AdvvalError",
    "Finding",
    "Grade",
    "InputError",
    "Result",
    "Settings",
    "Verdict",
    "validate",
]

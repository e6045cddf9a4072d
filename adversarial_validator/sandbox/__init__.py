"""Runs untrusted code in a confined process, and reports what each call did as plain data."""

from .executor import Sandbox
from .launching import local_time_zone
from .model import (
    MAX_FAKE_CALLS,
    SCRATCH,
    FakeCall,
    Outcome,
    Program,
    Protection,
    Setup,
    Status,
    agree,
)
from .protocol import DOCTEST_RUNNER, INTROSPECTION

__all__ = [
    "DOCTEST_RUNNER",
    "INTROSPECTION",
    "MAX_FAKE_CALLS",
    "SCRATCH",
    "FakeCall",
    "Outcome",
    "Program",
    "Protection",
    "Sandbox",
    "Setup",
    "Status",
    "agree",
    "local_time_zone",
]

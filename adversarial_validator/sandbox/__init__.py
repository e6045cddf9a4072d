"""Runs untrusted code in a confined process, and reports what each call did as plain data."""

from .executor import Sandbox
from .model import MAX_FAKE_CALLS, FakeCall, Outcome, Program, Protection, Status, agree
from .protocol import DOCTEST_RUNNER

__all__ = [
    "DOCTEST_RUNNER",
    "MAX_FAKE_CALLS",
    "FakeCall",
    "Outcome",
    "Program",
    "Protection",
    "Sandbox",
    "Status",
    "agree",
]

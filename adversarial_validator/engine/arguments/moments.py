"""Reads and changes the dates and datetimes in a scenario."""

import datetime
from collections.abc import Iterable
from dataclasses import replace

from adversarial_validator.engine.arguments.parts import PartChange, is_call_of
from adversarial_validator.engine.arguments.scenario import Scenario
from adversarial_validator.sandbox.values import Construct


def moment_of(value: object) -> datetime.datetime | None:
    """Return a date or a datetime as a naive datetime, and None for any other value."""
    if not isinstance(value, Construct) or value.name not in ("date", "datetime"):
        return None
    try:
        return datetime.datetime(*value.args[:6])  # type: ignore[arg-type]
    except (TypeError, ValueError, OverflowError):
        return None


def awareness(scenarios: Iterable[Scenario]) -> set[bool]:
    """Return a set that has True if any datetime is aware, and False if any is naive."""
    return {
        "tzinfo" in dict(part.kwargs)
        for scenario in scenarios
        for part in scenario.parts
        if is_call_of(part, "datetime")
    }


def in_zone(zone: object) -> PartChange:
    def change(_key: object, part: object) -> object:
        if not is_call_of(part, "datetime"):
            return part
        return replace(part, kwargs=tuple({**dict(part.kwargs), "tzinfo": zone}.items()))

    return change

"""Reads and changes the dates and datetimes in a scenario."""

import datetime
from collections.abc import Iterable
from dataclasses import replace

from adversarial_validator.engine.arguments.parts import PartChange, parts_in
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
        for part in parts_in(scenario)
        if isinstance(part, Construct) and part.name == "datetime"
    }


def in_zone(zone: object) -> PartChange:
    def change(_key: object, part: object) -> object:
        if not isinstance(part, Construct) or part.name != "datetime":
            return part
        return replace(part, kwargs=tuple({**dict(part.kwargs), "tzinfo": zone}.items()))

    return change


def moved_by(span: datetime.timedelta) -> PartChange:
    def change(_key: object, part: object) -> object:
        moment = moment_of(part)
        if not isinstance(part, Construct) or not moment or not 1900 < moment.year < 2200:
            return part
        count = 3 if part.name == "date" else max(len(part.args[:6]), 5)
        return replace(part, args=(*(moment + span).timetuple()[:count], *part.args[6:]))

    return change

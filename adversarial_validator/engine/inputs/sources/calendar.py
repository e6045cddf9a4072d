"""Moves dates to other time zones, the ends of months, and the nights on which clocks change."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime, timedelta
from functools import partial

from adversarial_validator.engine.arguments.library_types import ZONES
from adversarial_validator.engine.arguments.moments import awareness, in_zone, moment_of
from adversarial_validator.engine.arguments.scenario import Scenario
from adversarial_validator.engine.arguments.signature import Signature
from adversarial_validator.engine.inputs.search_pass import Batches, SearchPass
from adversarial_validator.engine.run.outcomes import has_answer
from adversarial_validator.sandbox.values import Construct

MAX_PARENTS = 3
MAX_MOMENTS = 2
_MONTH_ENDS = ((2024, 1, 31), (2024, 2, 29), (2023, 2, 28), (2024, 3, 31), (2024, 12, 31))
_CLOCK_CHANGES = (((2024, 3, 31), (2024, 10, 27)), ((2024, 3, 10), (2024, 11, 3)))
"""The days on which the clocks change, for each of `ZONES` after UTC."""


def calendar_scenarios(search: SearchPass) -> Batches:
    subject, signature = search.subject, search.subject.domain.signature
    if not subject.domain.takes("date", "datetime"):
        return
    parents = search.of_each_path(lambda each: any(map(moment_of, each.parts)))[:MAX_PARENTS]
    ends = [datetime(*day) for day in _MONTH_ENDS]
    yield [child for each in parents for child in _moved(each, signature, ends, whole_days=True)]
    timed = [each for each in parents if awareness([each])]
    if not timed or subject.domain.wants_aware is False:
        return
    in_utc, *local = (
        [signature.with_all_changed(each, in_zone(zone)) for each in timed] for zone in ZONES
    )
    outcomes = search.runner.observe(subject, in_utc).values()
    if not subject.domain.wants_aware and not any(map(has_answer, outcomes)):
        return
    found = list(in_utc)
    for scenarios, days in zip(local, _CLOCK_CHANGES, strict=True):
        nights = [datetime(y, m, d - 1, 23, 30) for y, m, d in days]
        nights += [datetime(*day, hour, 30) for day in days for hour in (1, 12)]
        found += [*scenarios, *_moved(scenarios[0], signature, nights, whole_days=False)]
        # Try the same nights in UTC, for code that takes the zone as a separate argument.
        found += _moved(in_utc[0], signature, nights[:2], whole_days=False)
    yield found


def _moved(
    scenario: Scenario, signature: Signature, targets: Sequence[datetime], *, whole_days: bool
) -> Iterator[Scenario]:
    """Move each date in turn to each target. The others move with it, to keep their order."""
    moments = dict.fromkeys(filter(None, map(moment_of, scenario.parts)))
    for moment in list(moments)[:MAX_MOMENTS]:
        for target in targets:
            span = target.date() - moment.date() if whole_days else target - moment
            yield signature.with_all_changed(scenario, partial(_moved_by, span))


def _moved_by(span: timedelta, _key: object, part: object) -> object:
    moment = moment_of(part)
    if not isinstance(part, Construct) or not moment or not 1900 < moment.year < 2200:
        return part
    count = 3 if part.name == "date" else max(len(part.args[:6]), 5)
    return replace(part, args=(*(moment + span).timetuple()[:count], *part.args[6:]))

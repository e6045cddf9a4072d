"""`check --differences`: showing how changed functions now behave, which may be intended."""

from collections.abc import Sequence
from dataclasses import replace

from adversarial_validator.commands.check.against import open_against
from adversarial_validator.commands.check.work import Job, attempt
from adversarial_validator.commands.session import Session
from adversarial_validator.project.git.changed_functions import ChangesSinceRef
from adversarial_validator.reports.python_text import on_one_line
from adversarial_validator.reports.text import shortened
from adversarial_validator.settings import SECONDS_WITHOUT_MODEL, Settings

_LONGEST = 200


def show_differences(
    session: Session, changes: ChangesSinceRef, jobs: Sequence[Job], settings: Settings
) -> None:
    """Print one difference for each function. This adds no result, and keeps the exit code."""
    targets = [job.target for job in jobs]
    assert targets[0].path
    folder = targets[0].path.parent
    if not (base := changes.repository(folder).base(changes.ref)):
        return
    settings = replace(settings, time_budget=settings.time_budget or SECONDS_WITHOUT_MODEL)
    lines = []
    with open_against(base, folder, settings) as against:
        for job in jobs:
            if not (earlier := against.earlier(job.target, targets)):
                continue
            tried = attempt(replace(job, earlier=earlier, wants_tests=False), settings)
            if tried.error:
                session.warn(f"{job.target.label} was not compared. {tried.result.reason}")
            if finding := next((each for each in tried.result.findings if each.is_bug), None):
                call, before, now = (
                    shortened(on_one_line(text), _LONGEST)
                    for text in (finding.call, finding.expected, finding.actual)
                )
                lines += [
                    f"  {job.target.label}: {call}",
                    f"    before: {before}",
                    f"    now:    {now}",
                ]
    if lines:
        session.say(f"These behave otherwise than at {changes.ref}. See that you meant it:", *lines)

"""The steps of a logged run, as lines of text."""

from collections.abc import Iterator

from adversarial_validator.events import ModelAnswered
from adversarial_validator.records.workflows import RunKind
from adversarial_validator.reports.progress import outcome
from adversarial_validator.reports.run_log import LoggedRun
from adversarial_validator.reports.text import printable, source_lines


def replay(run: LoggedRun, *, with_prompts: bool) -> Iterator[str]:
    version = run.versions.get("adversarial_validator", "unknown")
    method = f"preset {run.settings.preset}" if run.kind is RunKind.VALIDATION else run.kind
    yield printable(
        f"Run of {run.target or 'a function'} on {run.started:%Y-%m-%d at %H:%M %Z} "
        f"(advval {version}, {method}, seed {run.settings.seed})"
    )
    for round_ in run.rounds:
        for timed in round_.events:
            if line := outcome(timed.event):
                role, words = line
                yield f"{timed.at:7.1f} s  round {round_.number}  {role.title():<9}  {words}"
            if with_prompts and isinstance(timed.event, ModelAnswered):
                yield from _exchange(timed.event)
    if run.result is None:
        yield "This log is partial, with no verdict: the run is still going, or was killed."


def _exchange(event: ModelAnswered) -> Iterator[str]:
    turns = [(message.role, message.content) for message in event.prompt.messages]
    for speaker, content in [*turns, ("reply", event.reply.text)]:
        yield printable(f"    {speaker}:")
        yield from (f"    | {printable(line.expandtabs(4))}" for line in source_lines(content))

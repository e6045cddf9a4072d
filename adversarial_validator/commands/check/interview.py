"""`advval check --ask`: putting a run's questions to the user, and saving the answers."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from adversarial_validator.commands.check.work import Job
from adversarial_validator.commands.session import Session
from adversarial_validator.records import Finding
from adversarial_validator.source.targets import label_of
from adversarial_validator.spec.answers import Answers


def interview(
    session: Session, answers: Answers, jobs: Sequence[Job], check: Callable[[Sequence[Job]], None]
) -> None:
    """Each answer is saved at once. What was answered is checked again, and may ask more."""
    asked: set[tuple[str, str]] = set()
    while jobs := [again for job in jobs if (again := _ask_about(job, session, answers, asked))]:
        check(jobs)


def _ask_about(
    job: Job, session: Session, answers: Answers, asked: set[tuple[str, str]]
) -> Job | None:
    target = job.target
    result = session.checked.get(target.label)
    if session.input_ended or not result or result.has_bug:
        return None

    def waive(finding: Finding) -> None:
        session.mention("answers", label_of(answers.leave_open(target, finding.call)))
        session.keep(answers.without_waived(target, result))

    if questions := [f for f in result.findings if (target.label, f.call) not in asked]:
        session.say("", f"{target.file_label}:{result.first_line}: {target.name}")
    for finding in questions:
        asked.add((target.label, finding.call))
        if example := session.ask(finding, target.name, waive):  # It may settle the others too.
            session.mention("answers", label_of(answers.save_example(target, example)))
            return replace(job, examples=_in_saved_order(job, answers))
    return None


def _in_saved_order(job: Job, answers: Answers) -> tuple[str, ...]:
    """As the next run will have them, so that it can reuse the result."""
    saved = answers.examples(job.target)
    return *(example for example in job.examples if example not in saved), *saved

"""`advval check --ask`: putting a run's questions to the user, and saving the answers."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial

from adversarial_validator.commands.check.work import Job
from adversarial_validator.commands.session import Session
from adversarial_validator.project.spec.answers import Answers
from adversarial_validator.records import Finding, Result
from adversarial_validator.reports.grouping import ranked_questions
from adversarial_validator.source.targets import label_of


def interview(
    session: Session, answers: Answers, jobs: Sequence[Job], check: Callable[[Sequence[Job]], None]
) -> None:
    """Ask the open questions, and check each answered function again, until none are left."""
    asked: set[tuple[str, str]] = set()
    while jobs := _ask_about(jobs, session, answers, asked):
        check(jobs)


def _ask_about(
    jobs: Sequence[Job], session: Session, answers: Answers, asked: set[tuple[str, str]]
) -> list[Job]:
    """Ask in report order, and return the jobs that got an answer.

    A job gets one answer in each round, because that may settle its other questions too.
    """
    waiting = {job.target.label: job for job in jobs}
    answered, shown = [], ""
    for result, finding in ranked_questions(r for r in session.results if r.target in waiting):
        job = waiting.get(result.target)
        if session.input_ended or not job or (result.target, finding.call) in asked:
            continue
        target = job.target
        asked.add((target.label, finding.call))
        if shown != target.label:
            session.say("", f"{target.file_label}:{result.first_line}: {target.name}")
        shown = target.label
        waive = partial(_waive, session, answers, job, result)
        if example := session.ask(finding, target.name, waive):
            session.mention("answers", label_of(answers.save_example(target, example)))
            del waiting[target.label]
            answered.append(replace(job, examples=_in_saved_order(job, answers)))
    return answered


def _waive(session: Session, answers: Answers, job: Job, result: Result, finding: Finding) -> None:
    session.mention("answers", label_of(answers.leave_open(job.target, finding.call)))
    session.keep(answers.without_waived(job.target, result))


def _in_saved_order(job: Job, answers: Answers) -> tuple[str, ...]:
    """Return the examples in the order that the next run will use, so that it hits the cache."""
    saved = answers.examples(job.target)
    return *(example for example in job.examples if example not in saved), *saved

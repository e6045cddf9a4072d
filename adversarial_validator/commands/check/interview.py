"""`advval check --ask`: putting a run's questions to the user, and saving the answers."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from adversarial_validator.cli.dialog import say
from adversarial_validator.cli.questions import Questioner
from adversarial_validator.cli.session import Session
from adversarial_validator.commands.check.work import Job
from adversarial_validator.records import Finding
from adversarial_validator.source.targets import label_of
from adversarial_validator.spec.answers import Answers


class Interview:
    def __init__(self, session: Session, answers: Answers) -> None:
        self._session, self._answers = session, answers
        self._asked: set[tuple[str, str]] = set()
        self._has_ended = False

    def hold(self, jobs: Sequence[Job], check: Callable[[Sequence[Job]], None]) -> None:
        """Each answer is saved at once. What was answered is checked again, and may ask more."""
        while jobs := [answered for job in jobs if (answered := self._ask_about(job))]:
            check(jobs)

    def _ask_about(self, job: Job) -> Job | None:
        target, session, answers = job.target, self._session, self._answers
        result = session.result_of(target.label)
        if self._has_ended or not result or result.has_bug:
            return None
        questions = [f for f in result.findings if (target.label, f.call) not in self._asked]

        def waive(finding: Finding) -> None:
            session.mention("answers", label_of(answers.leave_open(target, finding.call)))
            session.keep(answers.without_waived(target, result))

        questioner = Questioner(target.name, waive=waive)
        if questions:
            say("", f"{target.file_label}:{result.first_line}: {target.name}")
        for finding in questions:
            self._asked.add((target.label, finding.call))
            example = questioner(finding)
            self._has_ended = questioner.input_ended
            if example:  # It may settle the other questions too.
                session.mention("answers", label_of(answers.save_example(target, example)))
                return replace(job, examples=_in_saved_order(job, answers))
        return None


def _in_saved_order(job: Job, answers: Answers) -> tuple[str, ...]:
    """As the next run will have them, so that it can reuse the result."""
    saved = answers.examples(job.target)
    return *(example for example in job.examples if example not in saved), *saved

"""Asking the model reviewers in parallel, each of whom reads the change independently."""

import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

from adversarial_validator.agents.specialists import ReviewMaterial, read_change
from adversarial_validator.commands.workflow import WorkflowRun
from adversarial_validator.engine.run.asking import Asker
from adversarial_validator.errors import ModelError, OutOfTimeError, PromptTooLargeError
from adversarial_validator.events import Event, ReviewerAnswered
from adversarial_validator.project.git.change import FileChange
from adversarial_validator.project.git.diff_view import parts_of
from adversarial_validator.records import Role
from adversarial_validator.records.reviewing import ReviewerReport, ReviewFinding, Specialty
from adversarial_validator.source.files import split_lines

READING_CHARACTERS = 16_000
"""About 5,000 tokens of code, which leaves room for the checklist and the reply."""
PAGE_CHARACTERS = 4_000
MOST_KNOWN = 15
MOST_OBSERVED = 5


def readings_of(files: Sequence[FileChange], requirement: str, traps: str) -> list[ReviewMaterial]:
    """Split the change, the requirement and the traps into prompts that fit, omitting nothing."""
    needs, warnings = pages_of(requirement), pages_of(traps)
    count = max(len(needs), len(warnings))
    pages = [(needs[n % len(needs)], warnings[n % len(warnings)]) for n in range(count)]
    room = READING_CHARACTERS - max(len(need) + len(warning) for need, warning in pages)
    return [ReviewMaterial(part, *page) for part in parts_of(files, room) for page in pages]


def pages_of(text: str) -> list[str]:
    pages = [""]
    for line in split_lines(text.strip()):
        for start in range(0, len(line), PAGE_CHARACTERS):
            piece = line[start : start + PAGE_CHARACTERS]
            if len(pages[-1]) + len(piece) > PAGE_CHARACTERS:
                pages.append("")
            pages[-1] += piece
    return pages


class Panel:
    def __init__(self, run: WorkflowRun, readings: Sequence[ReviewMaterial]) -> None:
        self.reports: list[ReviewerReport] = []
        self._run, self.readings = run, readings
        self._is_abandoned = threading.Event()

    def ask(
        self,
        specialties: Sequence[Specialty],
        known: Sequence[ReviewFinding] = (),
        observed: Sequence[ReviewFinding] = (),
    ) -> list[ReviewFinding]:
        """Return what the reviewers find. `observed` are the changes of behaviour seen so far."""
        found: dict[Specialty, list[ReviewFinding]] = {specialty: [] for specialty in specialties}
        failures: dict[Specialty, str] = {}
        names = ", ".join(specialty.replace("_", " ") for specialty in specialties)
        parts = len(self.readings)
        with ThreadPoolExecutor(len(specialties), "reviewer") as pool:
            try:
                # One reading at a time, so that Ollama reads its text once for all reviewers.
                for number, reading in enumerate(self.readings, 1):
                    place = f" (part {number} of {parts})" if parts > 1 else ""
                    self._run.asker.announce(Role.REVIEWER, f"reading{place} for {names}")
                    here = [each for each in observed if each.file in reading.part.files]
                    told = replace(reading, observed=tuple(here[:MOST_OBSERVED]))
                    answers = {
                        specialty: pool.submit(list, self._read(specialty, told, known))
                        for specialty in specialties
                        if specialty not in failures
                    }
                    for specialty, answer in answers.items():
                        try:
                            found[specialty] += answer.result()
                        except (ModelError, OutOfTimeError) as error:
                            failures[specialty] = str(error)
            except BaseException:
                self._is_abandoned.set()
                raise
        for specialty in specialties:
            report = ReviewerReport(specialty, len(found[specialty]), failures.get(specialty, ""))
            self.reports.append(report)
            self._run.emit(ReviewerAnswered(report))
        return [finding for specialty in specialties for finding in found[specialty]]

    def _read(
        self, specialty: Specialty, reading: ReviewMaterial, known: Sequence[ReviewFinding]
    ) -> Iterator[ReviewFinding]:
        """Yield one reviewer's findings. A part too large for the model is read in halves."""
        run, files = self._run, reading.part.files
        asker = Asker(run.asker.models, run.budget, run.settings.seed, self._emit)
        here = sorted(known, key=lambda finding: finding.file not in files)[:MOST_KNOWN]
        try:
            findings = read_change(asker, specialty, reading, here)
        except PromptTooLargeError:
            if not (halves := reading.part.halves()):
                raise ModelError(
                    "The model's context is too small for one line of the change. "
                    "Choose another with --reviewer-model."
                ) from None
            for half in halves:
                yield from self._read(specialty, replace(reading, part=half), known)
            return
        if findings is None:
            raise ModelError("Its replies were unusable. Try --seed or --reviewer-model.")
        yield from findings

    def _emit(self, event: Event) -> None:
        """Forward an event, or raise to cancel the request. Events come at least twice a second."""
        if self._is_abandoned.is_set():
            raise OutOfTimeError("The review was stopped.")
        self._run.emit(event)

"""Turning the command line into jobs, and validating every input before a model starts."""

import os
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

from adversarial_validator.commands.check.work import Job
from adversarial_validator.errors import InputError
from adversarial_validator.project.git.changed_functions import ChangesSinceRef
from adversarial_validator.project.spec.answers import Answers
from adversarial_validator.project.spec.examples import parse_given_example
from adversarial_validator.project.spec.properties import read_property
from adversarial_validator.project.testing.recording import Say, record
from adversarial_validator.settings import Settings
from adversarial_validator.source.outline import Outline
from adversarial_validator.source.project import Project
from adversarial_validator.source.targets import GivenTests, Target, find_targets


def read_changed(value: str, specs: Sequence[str]) -> tuple[ChangesSinceRef, list[str]]:
    """Return the changes and targets for `--changed VALUE`. A path as VALUE is the first target."""
    if "-" in (value, *specs):
        raise InputError("Standard input has no history. Drop - or --changed.")
    changes, path = ChangesSinceRef(value), Path(value.partition("::")[0])
    if value != "HEAD" and value and os.path.lexists(path):
        if changes.repository(path if path.is_dir() else path.parent).commit(value):
            raise InputError(
                f"{value!r} is both a commit and a path. "
                f"Write --changed ./{value} for the path, or --changed {value}~0 for the commit."
            )
        return ChangesSinceRef("HEAD"), [value, *specs]
    return changes, [*specs] or [os.path.relpath(changes.repository(Path.cwd()).root)]


def with_project_examples(
    jobs: Sequence[Job], answers: Answers, project: Project, settings: Settings, say: Say = None
) -> list[Job]:
    """Add the calls of the project's tests, and the user's saved answers, to the jobs."""
    return [
        replace(
            job,
            examples=(*job.examples, *answers.examples(job.target)),
            properties=(*job.properties, *answers.properties(job.target)),
        )
        for job in with_project_tests(jobs, project, settings, say)
    ]


def with_project_tests(
    jobs: Sequence[Job], project: Project, settings: Settings, say: Say = None
) -> list[Job]:
    recordings = record([job.target for job in jobs], project, settings, say)
    return [replace(job, recording=recordings.get(job.target.label, job.recording)) for job in jobs]


def plan_jobs(
    targets: Sequence[Target],
    spec: str | None,
    examples: Sequence[str],
    reference: str | None,
    properties: Sequence[str] = (),
    tests: Sequence[GivenTests] = (),
) -> list[Job]:
    """Give each target the examples that call it, the properties that fit it, and its reference."""
    if spec and len(targets) > 1:
        raise InputError(
            f"--spec describes one function, and there are {len(targets)} to check. "
            f"Name one, as in: advval check {targets[0].label}"
        )
    own_examples = _distribute(targets, examples, lambda text, t: parse_given_example(text, t.name))
    own_properties = _distribute(targets, properties, _read_property)
    references = _match_references(targets, reference) if reference else {}
    copies = Counter(target.file_label for target in targets)
    return [
        Job(
            replace(t, tests=tuple(tests)),
            spec or "",
            own_examples[t.label],
            references.get(t.name),
            copies[t.file_label],
            properties=own_properties[t.label],
        )
        for t in targets
    ]


def _read_property(text: str, target: Target) -> object:
    return read_property(text, Outline(target.file.text, target.name))


def _distribute(
    targets: Sequence[Target], texts: Sequence[str], read: Callable[[str, Target], object]
) -> dict[str, tuple[str, ...]]:
    """Give each text to the targets for which `read` accepts it. Raise if none does."""
    texts_by_label: dict[str, tuple[str, ...]] = {target.label: () for target in targets}
    for text in texts:
        errors = []
        for target in targets:
            try:
                read(text, target)
            except InputError as error:
                errors.append(error)
            else:
                texts_by_label[target.label] += (text,)
        if len(errors) == len(targets):
            raise errors[0]
    return texts_by_label


def _match_references(targets: Sequence[Target], spec: str) -> dict[str, Target]:
    try:
        references = find_targets(spec)
    except InputError as error:
        raise InputError(f"--reference: {error}") from None
    if len(targets) == len(references) == 1:
        return {targets[0].name: references[0]}
    by_name = {reference.name: reference for reference in references}
    if not any(target.name in by_name for target in targets):
        raise InputError(
            f"--reference {spec} has no function named like one that is checked. Pair them "
            f"yourself: advval check {targets[0].label} --reference {references[0].label}"
        )
    return by_name

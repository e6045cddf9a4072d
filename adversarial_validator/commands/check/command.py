"""One run of `advval check`, from its targets to its outputs."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from adversarial_validator.commands.check import outputs
from adversarial_validator.commands.check.advice import show_differences
from adversarial_validator.commands.check.against import Against, open_against
from adversarial_validator.commands.check.checker import Checker
from adversarial_validator.commands.check.fingerprints import Fingerprints
from adversarial_validator.commands.check.interview import interview
from adversarial_validator.commands.check.jobs import (
    plan_jobs,
    read_changed,
    with_project_examples,
    with_project_tests,
)
from adversarial_validator.commands.check.rewriting import apply_repairs
from adversarial_validator.commands.check.selection import Selection, Selector
from adversarial_validator.commands.check.store import ResultStore
from adversarial_validator.commands.check.tests_out import plan_test_files, write_tests
from adversarial_validator.commands.check.work import Job
from adversarial_validator.commands.configuration import (
    Configuration,
    excludes_around,
    unused_settings,
)
from adversarial_validator.commands.files import check_destination, refuse_same_names
from adversarial_validator.commands.session import Session
from adversarial_validator.commands.workers import usable_cores
from adversarial_validator.errors import InputError
from adversarial_validator.project.git.changed_functions import ChangesSinceRef
from adversarial_validator.project.spec.answers import Answers
from adversarial_validator.project.testing.given import read_tests
from adversarial_validator.records import Result, Verdict
from adversarial_validator.settings import SECONDS_TO_COMPARE, Preset
from adversarial_validator.source.discovery import Patterns
from adversarial_validator.source.project import Project
from adversarial_validator.source.targets import Target

_NOT_WITH_AGAINST = (
    *("changed", "reference", "spec", "properties", "scheduler"),
    *("ask", "write", "write_likely", "patch_out"),
)


@dataclass(frozen=True)
class CheckOptions:
    """The flags of `check` that are not settings."""

    specs: Sequence[str]
    spec: str | None
    examples: Sequence[str]
    properties: Sequence[str]
    reference: str | None
    tests: Sequence[Path]
    changed: str | None
    differences: bool
    against: str | None
    names_model: bool
    """Whether `--model` is on the command line. Only then does a comparison use a model."""
    exclude: Sequence[str]
    force_exclude: bool
    allow_empty: bool
    jobs: int | None
    scheduler: str | None
    ask: bool
    write: bool
    write_likely: bool
    tests_out: Path | None
    patch_out: Path | None
    junit: Path | None
    sarif: Path | None


def run_check(
    session: Session,
    request: CheckOptions,
    configuration: Configuration,
    read_input: Callable[[], bytes],
) -> list[list[str]]:
    """Run the check, and return groups of labels. Each group must have a checked function."""
    _refuse_clashes(request, session)
    strict = configuration.strict
    with (
        outputs.writing_reports(session, request.junit, request.sarif, strict=strict) as wanted,
        _changes(request, configuration) as (changes, specs),
    ):
        project, answers = Project(configuration.settings.python), Answers()
        selector = _selector(request, project, changes, specs)
        is_about_one = bool(request.spec or request.reference or request.properties)
        selections = [
            Selection.pasted(read_input, with_helpers=not is_about_one)
            if spec == "-"
            else selector.select(spec)
            for spec in dict.fromkeys(specs)
        ]
        targets = list({t.label: t for each in selections for t in each.targets}.values())
        skipped = list({r.target: r for each in selections for r in each.skipped}.values())
        requests, beyond = selector.requests(selections), []
        if isinstance(changes, Against):
            is_asked = partial(_is_asked, request, selector, specs)
            beyond = changes.beyond_functions(targets, is_asked, configuration.settings.seed)
            skipped += [*map(changes.as_new, filter(changes.is_new, targets)), *beyond]
            targets = [target for target in targets if not changes.is_new(target)]
            if not any(each.is_mistaken for each in selections):
                requests = [[*labels, *(r.target for r in beyond)] for labels in requests]
            for note in changes.notes:
                session.warn(note)
        wanted += requests
        folders = sorted({*_folders_of(specs), *(t.path.parent for t in targets if t.path)})
        _warn_of_unused(session, folders, answers, project)
        if requests and not targets and not beyond:
            for result in skipped if session.as_json else ():
                session.keep(result)
            raise InputError(*_why_nothing(request, skipped))
        labels = [*(result.target for result in skipped), *(target.label for target in targets)]
        session.expect(labels, strict=strict)
        if targets:
            _check(session, request, configuration, project, answers, targets, skipped, changes)
        else:
            for result in skipped:
                session.add(result)
            if not beyond:
                session.say("There is nothing to check.")
    return requests


def check_paste(session: Session, jobs: Sequence[Job], configuration: Configuration) -> None:
    """Check pasted code for plain `advval`. It has no cached results and no saved answers."""
    project, settings = Project(configuration.settings.python), configuration.settings
    jobs = [replace(job, wants_tests=True) for job in with_project_tests(jobs, project, settings)]
    try:
        Checker(session, configuration, ResultStore(project, None), Answers()).watch_each(jobs)
    finally:
        if any(result.verdict is not Verdict.SKIPPED for result in session.results):
            outputs.save_paste(session, jobs[0].target)


def _check(
    session: Session,
    request: CheckOptions,
    configuration: Configuration,
    project: Project,
    answers: Answers,
    targets: Sequence[Target],
    skipped: Sequence[Result],
    changes: ChangesSinceRef | None,
) -> None:
    settings, against = configuration.settings, changes if isinstance(changes, Against) else None
    tests = [read_tests(path) for path in request.tests]
    jobs = plan_jobs(
        targets, request.spec, request.examples, request.reference, request.properties, tests
    )
    # Any test may be the one that the change breaks, so a comparison waits longer for them.
    patient = replace(settings, time_budget=settings.time_budget or SECONDS_TO_COMPARE)
    test_settings = patient if against else settings
    jobs = with_project_examples(jobs, answers, project, test_settings, session.say)
    jobs = [replace(job, wants_tests=bool(request.tests_out)) for job in jobs]
    if against:
        jobs = [replace(job, earlier=against.earlier(job.target, targets)) for job in jobs]
        use_model = settings.use_model and request.names_model
        settings = replace(settings, use_model=use_model, cache=False, preset=Preset.FULL)
        configuration = replace(configuration, settings=settings)
    test_files = plan_test_files(request.tests_out, targets) if request.tests_out else {}
    if request.patch_out:
        check_destination(request.patch_out, "--patch-out")
    for result in skipped:
        session.add(result)

    fingerprints = Fingerprints(project, settings, request.scheduler) if settings.cache else None
    checker = Checker(session, configuration, ResultStore(project, fingerprints), answers)
    is_alone, processes = len(jobs) == 1, request.jobs or usable_cores()
    with checker.ready(processes, request.scheduler, is_alone=is_alone) as check:
        if against and not (settings.use_model or request.tests_out):
            _check_edits_first(session, against, jobs, check)
        else:
            check(jobs)
        if request.ask:
            interview(session, answers, jobs, check)

    if request.differences and changes:
        show_differences(session, changes, jobs, settings)
    if request.tests_out:
        write_tests(session, request.tests_out, test_files, configuration.settings)
    if request.patch_out:
        outputs.write_patch(session, request.patch_out)
    if request.write or request.write_likely:
        apply_repairs(session, targets, project, also_likely=request.write_likely)


def _check_edits_first(
    session: Session, against: Against, jobs: Sequence[Job], check: Callable[[Sequence[Job]], None]
) -> None:
    """Compare the edited functions before their callers, which need less search if those pass."""
    earlier = {job: job.earlier for job in jobs if job.earlier}
    edited = [job for job in jobs if earlier[job].touched.is_changed]
    callers = [job for job in jobs if job not in edited]
    if not (edited and callers and against.lies_within([job.target for job in edited])):
        check(jobs)
        return
    check(edited)
    passed = {result.target for result in session.results if result.verdict is Verdict.PASSED}
    have_passed = all(job.target.label in passed for job in edited)
    check([replace(j, earlier=replace(earlier[j], has_edit_passed=have_passed)) for j in callers])


def _warn_of_unused(
    session: Session, folders: Sequence[Path], answers: Answers, project: Project
) -> None:
    for warning in answers.unused(folders, project):
        session.has_unused = True
        session.warn(warning)
    for path in unused_settings(folders):
        session.warn(f"Of the settings in {path}, only exclude is used. Run from its folder.")


@contextmanager
def _changes(
    request: CheckOptions, configuration: Configuration
) -> Iterator[tuple[ChangesSinceRef | None, Sequence[str]]]:
    """Yield the changes that narrow the targets, if any, together with the targets."""
    if request.against is not None:
        folder = next(filter(Path.is_dir, _folders_of(request.specs)), Path.cwd())
        with open_against(request.against, folder, configuration.settings) as against:
            yield against, request.specs or [os.path.relpath(against.repository(folder).root)]
    elif request.changed is not None:
        yield read_changed(request.changed, request.specs)
    else:
        yield None, request.specs


def _selector(
    request: CheckOptions, project: Project, changes: ChangesSinceRef | None, specs: Sequence[str]
) -> Selector:
    here, named = Path.cwd(), _folders_of(specs)
    elsewhere = sorted(folder for folder in named if not folder.is_relative_to(here))
    given = [*excludes_around([here, *named]).items()]
    given += [(base, tuple(request.exclude)) for base in (*elsewhere, here)]
    excludes = [Patterns.from_user(base, lines) for base, lines in given if lines]
    return Selector(project, excludes, changes, request.force_exclude, request.allow_empty)


def _is_asked(request: CheckOptions, selector: Selector, specs: Sequence[str], file: Path) -> bool:
    """Return whether a target covers `file`. The reports of an earlier run do not count."""
    reports = {path.resolve() for path in (request.junit, request.sarif) if path}
    return file not in reports and any(selector.covers(spec, file) for spec in specs)


def _folders_of(specs: Sequence[str]) -> list[Path]:
    paths = [Path(os.path.realpath(spec.partition("::")[0])) for spec in specs if spec != "-"]
    return sorted({path if os.path.isdir(path) else path.parent for path in paths})  # noqa: PTH112


def _refuse_clashes(request: CheckOptions, session: Session) -> None:
    if "-" in request.specs and (request.write or request.write_likely or request.ask):
        raise InputError(
            "--write and --ask need a file. Save the code, and name that instead of -."
        )
    if request.ask and not session.is_interactive:
        raise InputError("--ask needs a terminal. Drop it here; saved answers still count.")
    if request.jobs and request.scheduler:
        raise InputError("--jobs is for this machine, and --scheduler for a cluster. Give one.")
    for name in _NOT_WITH_AGAINST:
        if request.against is not None and getattr(request, name):
            flag = "--property" if name == "properties" else f"--{name.replace('_', '-')}"
            raise InputError(f"--against only compares two versions. Drop it, or drop {flag}.")
    if request.differences and request.changed is None:
        raise InputError("--differences compares with the REF of --changed. Add --changed.")
    if request.against is not None and "-" in request.specs:
        raise InputError("Standard input has no history. Drop - or --against.")
    refuse_same_names([request.tests_out, request.patch_out, request.junit, request.sarif])


def _why_nothing(request: CheckOptions, skipped: Sequence[Result]) -> list[str]:
    if skipped:
        return [result.reason for result in skipped]
    is_changes = request.changed or request.against
    cause = "No function has changed" if is_changes else "No function is left"
    return [f"{cause}, so there is nothing to check. To let that pass, add --allow-empty."]

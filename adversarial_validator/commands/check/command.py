"""One run of `advval check`, from its targets to its outputs."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from adversarial_validator.cli.configuration import Configuration, excludes_around, unused_settings
from adversarial_validator.cli.dialog import is_interactive, say
from adversarial_validator.cli.session import Session
from adversarial_validator.commands.check import outputs
from adversarial_validator.commands.check.applying import apply_repairs
from adversarial_validator.commands.check.checker import Checker
from adversarial_validator.commands.check.fingerprints import Fingerprints
from adversarial_validator.commands.check.interview import Interview
from adversarial_validator.commands.check.jobs import (
    plan_jobs,
    read_changed,
    select,
    with_project_examples,
)
from adversarial_validator.commands.check.selection import Selector
from adversarial_validator.commands.check.store import ResultStore
from adversarial_validator.errors import InputError
from adversarial_validator.records import Result
from adversarial_validator.source.discovery import Patterns
from adversarial_validator.source.project import Project
from adversarial_validator.source.targets import Target
from adversarial_validator.spec.answers import Answers
from adversarial_validator.spec.harvest import examples_from_tests
from adversarial_validator.workers import usable_cores


@dataclass(frozen=True)
class Request:
    """The flags of `check` that are not settings."""

    specs: Sequence[str]
    spec: str | None
    examples: Sequence[str]
    reference: str | None
    changed: str | None
    exclude: Sequence[str]
    force_exclude: bool
    allow_empty: bool
    jobs: int | None
    scheduler: str | None
    ask: bool
    write: bool
    write_likely: bool
    verbose: bool
    tests_out: Path | None
    patch_out: Path | None
    junit: Path | None
    sarif: Path | None


def run_check(session: Session, request: Request, configuration: Configuration) -> int:
    _refuse_clashes(request)
    with _writing_reports(session, request, configuration):
        project = Project(configuration.settings.python)
        selector, specs = _selector(request, project)
        selections = [select(spec, selector) for spec in dict.fromkeys(specs)]
        targets = list({t.label: t for each in selections for t in each.targets}.values())
        skipped = list({r.target: r for each in selections for r in each.skipped}.values())
        requests = selector.requests(selections)
        answers = Answers()
        folders = sorted({*_folders_of(specs), *(t.path.parent for t in targets if t.path)})
        for warning in answers.unused(folders, project):
            session.warn_unused(warning)
        for path in unused_settings(folders):
            session.warn(f"Of the settings in {path}, only exclude is used. Run from its folder.")
        if requests and not targets:
            for result in skipped if session.as_json else ():
                session.keep(result)
            raise InputError(*_why_nothing(request, skipped))
        labels = [*(result.target for result in skipped), *(target.label for target in targets)]
        is_brief = len(labels) > 1 and not request.verbose
        session.expect(labels, is_brief=is_brief, strict=configuration.strict)
        if targets:
            _check(session, request, configuration, project, answers, targets, skipped)
        else:
            for result in skipped:
                session.add(result)
            say("There is nothing to check.")
    return session.exit_code(requests, strict=configuration.strict)


def _check(
    session: Session,
    request: Request,
    configuration: Configuration,
    project: Project,
    answers: Answers,
    targets: Sequence[Target],
    skipped: Sequence[Result],
) -> None:
    settings = configuration.settings
    jobs = plan_jobs(targets, request.spec, request.examples, request.reference)
    jobs = with_project_examples(jobs, answers, examples_from_tests(targets, project))
    test_files = outputs.plan_test_files(request.tests_out, targets) if request.tests_out else {}
    if request.patch_out:
        outputs.check_patch_destination(request.patch_out)
    for result in skipped:
        session.add(result)

    fingerprints = Fingerprints(project, settings, request.scheduler) if settings.cache else None
    checker = Checker(session, configuration, ResultStore(project, fingerprints), answers)
    with checker.ready(
        is_alone=len(jobs) == 1,
        processes=request.jobs or usable_cores(),
        scheduler=request.scheduler,
    ) as check:
        check(jobs)
        if request.ask:
            Interview(session, answers).hold(jobs, check)

    if test_files:
        outputs.write_tests(session, test_files)
    if request.patch_out:
        outputs.write_patch(session, request.patch_out)
    if request.write or request.write_likely:
        apply_repairs(session, targets, project, also_likely=request.write_likely)


def _selector(request: Request, project: Project) -> tuple[Selector, Sequence[str]]:
    changes, specs = None, request.specs
    if request.changed is not None:
        changes, specs = read_changed(request.changed, specs)
    here, named = Path.cwd(), _folders_of(specs)
    elsewhere = sorted(folder for folder in named if not folder.is_relative_to(here))
    given = [*excludes_around([here, *named]).items()]
    given += [(base, tuple(request.exclude)) for base in (*elsewhere, here)]
    excludes = [Patterns.from_user(base, lines) for base, lines in given if lines]
    return Selector(project, excludes, changes, request.force_exclude, request.allow_empty), specs


def _folders_of(specs: Sequence[str]) -> list[Path]:
    paths = [Path(os.path.realpath(spec.partition("::")[0])) for spec in specs if spec != "-"]
    return sorted({path if os.path.isdir(path) else path.parent for path in paths})  # noqa: PTH112


def _refuse_clashes(request: Request) -> None:
    if "-" in request.specs and (request.write or request.write_likely or request.ask):
        raise InputError(
            "--write and --ask need a file. Save the code, and name that instead of -."
        )
    if request.ask and not is_interactive():
        raise InputError("--ask needs a terminal. Drop it here; saved answers still count.")
    if request.jobs and request.scheduler:
        raise InputError("--jobs is for this machine, and --scheduler for a cluster. Give one.")
    files = (request.tests_out, request.patch_out, request.junit, request.sarif)
    paths = [os.path.realpath(path) for path in files if path]
    if len(set(paths)) < len(paths):
        raise InputError("Two outputs have the same name. Give each its own.")


def _why_nothing(request: Request, skipped: Sequence[Result]) -> list[str]:
    if skipped:
        return [result.reason for result in skipped]
    cause = "No function has changed" if request.changed else "No function is left"
    return [f"{cause}, so there is nothing to check. To let that pass, add --allow-empty."]


@contextmanager
def _writing_reports(
    session: Session, request: Request, configuration: Configuration
) -> Iterator[None]:
    """However the run ends, so that CI never reads an earlier run's report as this one's."""
    wanted = {"--junit": request.junit, "--sarif": request.sarif}
    paths = {flag: path for flag, path in wanted.items() if path}
    for flag, path in paths.items():
        outputs.check_report_destination(path, flag)
    try:
        yield
    finally:
        for flag, path in paths.items():
            outputs.write_report(session, path, flag, strict=configuration.strict)

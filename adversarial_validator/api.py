"""The Python API: `validate()`."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from adversarial_validator.commands.check.jobs import with_project_tests
from adversarial_validator.commands.check.single import SilentChecker, is_path, only_function
from adversarial_validator.commands.check.work import Job
from adversarial_validator.project.testing.given import read_tests
from adversarial_validator.records import Result
from adversarial_validator.reports.run_log import RunLog
from adversarial_validator.settings import Settings
from adversarial_validator.source.interpreter import prepare_to_parse
from adversarial_validator.source.project import Project
from adversarial_validator.source.targets import Target, find_targets, pasted_targets


def validate(
    code: str | Path,
    name: str | None = None,
    *,
    spec: str = "",
    examples: Sequence[str] = (),
    properties: Sequence[str] = (),
    reference: str | Path | None = None,
    tests: str | Path | None = None,
    settings: Settings | None = None,
    log_dir: str | Path | None = None,
) -> Result:
    """Look for a bug in one function, and repair it. No source file is changed.

    `code` and `reference` are each source text, a path, or `"file.py::name"`. `name` picks one
    of several functions. `examples` are claims such as `"f(2) == 4"`, and `properties` are
    claims about every call, such as `"result >= 0"`. `tests` is a pytest file's text or path.
    Nothing is downloaded: unless `settings` names a model or host, a missing model means a run
    without one.

    Raises `InputError` for code that cannot be read, and another `AdvvalError` if Ollama or
    the sandbox fails.
    """
    settings = settings or Settings()
    prepare_to_parse(code if _is_path(code) else "", settings.python)
    target = _one_target(code, name or "")
    if tests is not None:
        target = replace(target, tests=(read_tests(Path(tests) if _is_path(tests) else tests),))
    trusted = None if reference is None else _one_target(reference, "", preferred=target.name)
    job = Job(target, spec, tuple(examples), trusted, properties=tuple(properties))
    [job] = with_project_tests([job], Project(settings.python), settings)
    logs = [] if log_dir is None else [RunLog(Path(log_dir), settings, target.label)]
    with SilentChecker() as checker:
        return checker.check(job, settings, logs)


def _is_path(code: str | Path) -> bool:
    return isinstance(code, Path) or is_path(code)


def _one_target(code: str | Path, name: str, preferred: str = "") -> Target:
    text = str(code)
    if _is_path(code):
        targets = find_targets(f"{text.partition('::')[0]}::{name}" if name else text)
    else:
        targets = pasted_targets(text, name)
    return only_function(targets, "Name one of", preferred)

"""The way in for other programs."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path

from adversarial_validator.errors import InputError, ModelError
from adversarial_validator.events import Listener
from adversarial_validator.models import Model, SilentDialog, open_models
from adversarial_validator.orchestrator import Brief, run_validation
from adversarial_validator.records import Result, Role
from adversarial_validator.reports.run_log import RunLog
from adversarial_validator.settings import Settings
from adversarial_validator.source.interpreter import prepare_to_parse
from adversarial_validator.source.targets import Target, find_targets, pasted_targets


def validate(
    code: str | Path,
    name: str | None = None,
    *,
    spec: str = "",
    examples: Sequence[str] = (),
    reference: str | Path | None = None,
    settings: Settings | None = None,
    log_dir: str | Path | None = None,
) -> Result:
    """Look for a bug in one function, and repair it. No source file is changed.

    `code` and `reference` are each source text, a path, or `"file.py::name"`. `name` picks one
    of several functions. `examples` are claims such as `"f(2) == 4"`. Nothing is downloaded:
    unless `settings` names a model or host, a missing model means a run without one.

    Raises `InputError` for code that cannot be read, and another `AdvvalError` if Ollama or
    the sandbox fails.
    """
    settings = settings or Settings()
    prepare_to_parse(code if _is_path(code) else "", settings.python)
    target = _one_target(code, name or "")
    trusted = None if reference is None else _one_target(reference, "", preferred=target.name)
    brief = Brief(spec, tuple(examples), trusted)
    listeners: list[Listener] = (
        [] if log_dir is None else [RunLog(Path(log_dir), settings, target.label)]
    )
    with ExitStack() as stack:
        models: Mapping[Role, Model] = {}
        try:
            if settings.use_model:
                models = stack.enter_context(open_models(settings, SilentDialog()))
        except ModelError as error:
            if settings.requires_model:
                raise
            target = replace(target, notes=(*target.notes, f"Ran without a model. {error}"))
        return run_validation(target, settings, brief=brief, models=models, listeners=listeners)


def _is_path(code: str | Path) -> bool:
    return isinstance(code, Path) or ("\n" not in code and code.partition("::")[0].endswith(".py"))


def _one_target(code: str | Path, name: str, preferred: str = "") -> Target:
    text = str(code)
    if _is_path(code):
        targets = find_targets(f"{text.partition('::')[0]}::{name}" if name else text)
    else:
        targets = pasted_targets(text, name)
    targets = [target for target in targets if target.name == preferred] or targets
    if len(targets) > 1:
        names = ", ".join(target.name for target in targets[:10])
        raise InputError(f"There are several functions here. Name one of: {names}.")
    return targets[0]

"""Turning the command line into work, with every input checked before a model is started."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from adversarial_validator.cli.standard_input import read_all
from adversarial_validator.errors import InputError
from adversarial_validator.orchestrator import Brief
from adversarial_validator.records import Result, StopReason, Verdict
from adversarial_validator.source.examples import parse_given_example
from adversarial_validator.source.files import parse_module, read_source
from adversarial_validator.source.outline import functions_in
from adversarial_validator.source.targets import (
    Target,
    find_targets,
    pasted_targets,
    source_files,
)


@dataclass(frozen=True)
class Job:
    target: Target
    brief: Brief


@dataclass(frozen=True)
class Selection:
    """What one TARGET on the command line stands for."""

    targets: list[Target]
    skipped: list[Result]


def select(spec: str) -> Selection:
    """A file that cannot be used becomes a skipped result, so that it never stops the rest."""
    try:
        if spec == "-":
            return Selection(pasted_targets(read_all()), [])
        if not spec:
            raise InputError("A target is empty. Name a file, file.py::name or a folder.")
        if "::" not in spec and Path(spec).is_dir():
            return _select_folder(Path(spec))
        return Selection(find_targets(spec), [])
    except InputError as error:
        return Selection([], [_skipped(spec, str(error))])
    except OSError as error:
        reason = f"Cannot read {spec}: {error.strerror}. Check the path."
        return Selection([], [_skipped(spec, reason)])


def _select_folder(folder: Path) -> Selection:
    selection = Selection([], [])
    for file in source_files(folder):
        try:
            if functions_in(parse_module(read_source(file).text, str(file))):
                selection.targets.extend(find_targets(str(file)))
        except InputError as error:
            selection.skipped.append(_skipped(file.as_posix(), str(error)))
    if not selection.targets and not selection.skipped:
        raise InputError(f"There is no function in {folder}. Name a file that holds a `def`.")
    return selection


def _skipped(label: str, reason: str) -> Result:
    return Result(label, Verdict.SKIPPED, reason, StopReason.ERROR)


def plan_jobs(
    targets: Sequence[Target], spec: str | None, examples: Sequence[str], reference: str | None
) -> list[Job]:
    """Give each target the examples that call it, and its reference."""
    if spec and len(targets) > 1:
        raise InputError(
            f"--spec describes one function, and there are {len(targets)} to check. "
            f"Name one, as in: advval check {targets[0].label}"
        )
    own_examples = _share_examples(targets, examples)
    references = _match_references(targets, reference) if reference else {}
    return [
        Job(target, Brief(spec or "", own_examples[target.label], references.get(target.name)))
        for target in targets
    ]


def _share_examples(
    targets: Sequence[Target], examples: Sequence[str]
) -> dict[str, tuple[str, ...]]:
    shares: dict[str, tuple[str, ...]] = {target.label: () for target in targets}
    for example in examples:
        errors = []
        for target in targets:
            try:
                parse_given_example(example, target.name)
            except InputError as error:
                errors.append(error)
            else:
                shares[target.label] += (example,)
        if len(errors) == len(targets):
            raise errors[0]
    return shares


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

"""Choosing the profile that decides which reviewers a change gets."""

import ast
import re

from adversarial_validator.errors import InputError
from adversarial_validator.project.git.change import Change, FileChange
from adversarial_validator.records.reviewing import SPECIALISTS, Profile, Specialty
from adversarial_validator.source.files import parse_module
from adversarial_validator.source.outline import Function

FULL_ABOVE_LINES = 100
RED_TEAM_ABOVE_LINES = 200
TRIVIAL_LINES = 10
PANELS = {Profile.FULL: SPECIALISTS, Profile.BUGFIX: (Specialty.CORRECTNESS, Specialty.SECURITY)}

_OPTED_IN = "This repository has the evidence profile, which needs no panel either."
_RESEARCH_SUFFIXES = (".csv", ".tsv", ".jsonl", ".parquet", ".bib", ".tex", ".svg")


def choose_profile(
    change: Change, asked: Profile | None, *, is_evidence_enough: bool = False
) -> tuple[Profile, str]:
    """Return the profile, and a note if it is not the one that was asked for."""
    if asked is Profile.EVIDENCE and not is_evidence_enough:
        raise InputError(
            "The evidence profile is refused, as this repository has not opted into it. First "
            'review and commit `review-profile = "evidence"` in [tool.advval] of pyproject.toml.'
        )
    if asked is Profile.REFACTOR:
        return asked, ""
    if is_evidence_enough and asked not in PANELS:
        return Profile.EVIDENCE, "" if asked in (None, Profile.EVIDENCE) else _OPTED_IN
    lines = change.changed_lines
    if lines > FULL_ABOVE_LINES:
        note = f"{lines:,} lines changed, and over {FULL_ABOVE_LINES} get the full profile."
        return Profile.FULL, "" if asked in (None, Profile.FULL) else note
    code = [file for file in change.files if is_code_change(file, asked)]
    if asked is None:
        return Profile.FULL if code else Profile.DOCS, ""
    if asked in (Profile.DOCS, Profile.RESEARCH) and code:
        raise InputError(
            f"The {asked} profile is refused, as code changed in {code[0].path}. "
            "Use --profile full, bugfix or trivial."
        )
    if asked is Profile.TRIVIAL and lines > TRIVIAL_LINES:
        raise InputError(
            f"The trivial profile is refused, as {lines} lines changed and it allows "
            f"{TRIVIAL_LINES}. Use --profile full or bugfix."
        )
    if asked is Profile.TRIVIAL and (opaque := [file for file in code if file.is_binary]):
        raise InputError(
            f"The trivial profile is refused, as {opaque[0].path} is binary, and so of unknown "
            "size. Use --profile full or bugfix."
        )
    return asked, ""


def can_be_run(change: Change) -> bool:
    """Return whether all the changed code is Python, so that both versions can be run."""
    code = (file for file in change.files if is_code_change(file, None))
    return all(file.is_python and not file.special for file in code)


def is_code_change(file: FileChange, profile: Profile | None) -> bool:
    """Return whether the change may affect behaviour. Settings and scripts count as code."""
    if file.special:
        return True
    if file.is_python:
        return file.status != "modified" or not _differs_only_in_prose(file)
    names = (file.path, file.path_before)
    is_research = all(name.lower().endswith(_RESEARCH_SUFFIXES) for name in names)
    return not file.is_document and not (is_research and profile is Profile.RESEARCH)


def _differs_only_in_prose(file: FileChange) -> bool:
    try:
        return _without_prose(file.old_text) == _without_prose(file.new_text)
    except InputError:
        return False


def _without_prose(source: str) -> str:
    tree = parse_module(source)
    for node in ast.walk(tree):
        if isinstance(node, ast.Module | ast.ClassDef | Function) and ast.get_docstring(node):
            del node.body[0]
    return ast.dump(tree) + "".join(re.findall(r"\A#!.*", source))

"""Turns a function in a file into the program that the sandbox loads."""

from adversarial_validator.sandbox import Program
from adversarial_validator.source.outline import called_name
from adversarial_validator.source.pytest_settings import pythonpath_for
from adversarial_validator.source.targets import Target


def program_of(target: Target, called: str | None = None) -> Program:
    """`called` is the name that calls will use, for a reference that has another."""
    theirs, own = called_name(called or target.name), called_name(target.name)
    alias = f"{theirs} = {own}" if theirs != own else ""
    return Program(
        target.file.text,
        target.name,
        target.path,
        target.module,
        target.import_root,
        alias,
        search_path=pythonpath_for(target.path and target.path.parent),
    )

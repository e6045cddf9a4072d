"""Loads a module plainly where that will do, and otherwise as the project's tests load it.

A project's test set-up takes about a second, and most functions behave the same without it.
"""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace

from adversarial_validator.engine.arguments.classes import LiveField, LiveTypes
from adversarial_validator.engine.run.runner import Runner
from adversarial_validator.engine.run.subject import Subject
from adversarial_validator.errors import LoadError
from adversarial_validator.project.testing.setup import needed_setup, setup_for
from adversarial_validator.sandbox import INTROSPECTION, agree
from adversarial_validator.sandbox.values import parse
from adversarial_validator.source.scripts import demonstration, interactive_part


def loaded(subject: Subject, runner: Runner) -> Subject:
    """Return the subject once its module imports. Raise `LoadError` if neither way works."""
    return _with_live_types(_imported(subject, runner), runner)


def loaded_as_script(subject: Subject, runner: Runner, note: Callable[[str], None]) -> Subject:
    """Like `loaded`, but leave out a script's top-level steps if they ask for input or fail."""
    try:
        return loaded(subject, runner)
    except LoadError as error:
        asks = "standard input" in str(error)
        part = interactive_part(subject.code) if asks else demonstration(subject.code)
        if not part:
            raise
    lines = subject.code.source.split("\n")
    omitted = tuple(lines[step.lineno - 1].strip() for step in part)
    subject = replace(subject, program=replace(subject.program, omitted=omitted))
    runner.load(subject.program)
    why = "it asks for input" if asks else "the module does not load with them"
    note(f"The script's steps from line {part[0].lineno} on were not run: {why}.")
    return subject


def _with_live_types(subject: Subject, runner: Runner) -> Subject:
    """Add what only the imported module can tell: a wrapped function's path, and class fields."""
    code, callee, fields = subject.code, "", {}
    if code.function.decorator_list and code.holder is code.function:
        call = f"{INTROSPECTION}.path_to_function({code.called}, {code.function.name!r})"
        path = parse(runner.run(subject.program, [call])[0].value)
        is_path = isinstance(path, str) and re.fullmatch(r"(\.\w+)+", path)
        callee = f"{code.called}{path}" if is_path else ""
    for name in sorted(subject.domain.library_classes):
        [outcome] = runner.run(subject.program, [f"{INTROSPECTION}.fields_of({name})"])
        if rows := _fields_in(parse(outcome.value)):
            fields[name] = rows
    return replace(subject, live=LiveTypes(callee, fields)).told() if callee or fields else subject


def _fields_in(rows: object) -> tuple[LiveField, ...]:
    """Return the rows that are well formed. They come from the sandbox, so none is trusted."""
    found = []
    for row in rows if isinstance(rows, list) else ():
        match row:
            case str(), str(), str(), bool():
                found.append(LiveField(*row))
    return tuple(found)


def _imported(subject: Subject, runner: Runner) -> Subject:
    program = subject.program
    if setup := needed_setup(program, subject.recorded.get(program.name, ())):
        try:
            runner.load(subject.with_setup(setup).program)
            return subject.with_setup(setup)
        except LoadError:
            if needed_setup(program, ()):
                raise
    try:
        runner.load(program)
    except LoadError as error:
        if not (setup := setup_for(program)):
            raise
        try:
            runner.load(subject.with_setup(setup).program)
        except LoadError as later:
            # If the set-up got the module further, its error is nearer the cause.
            raise (later if ", line " in str(later) else error) from None
        return subject.with_setup(setup)
    return subject


def set_up_if_it_matters(subject: Subject, calls: Sequence[str], runner: Runner) -> Subject | None:
    """Return the subject with its project's set-up, if that changes how one of the calls ends."""
    if subject.program.setup or not calls or not (setup := setup_for(subject.program)):
        return None
    set_up = subject.with_setup(setup)
    with suppress(LoadError):
        runner.load(set_up.program)
        before, after = (runner.run(each.program, calls) for each in (subject, set_up))
        if not all(map(agree, before, after)):
            return set_up
    return None

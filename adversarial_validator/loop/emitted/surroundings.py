"""Works out what the emitted tests need around them to pass under the project's own pytest."""

from collections.abc import Callable
from dataclasses import replace

from adversarial_validator.engine.run.runner import Runner
from adversarial_validator.engine.run.subject import Subject
from adversarial_validator.project.testing.configuration import configuration_for
from adversarial_validator.records import Property, Suite
from adversarial_validator.sandbox import Status, agree, local_time_zone
from adversarial_validator.sandbox.values import parse, pauses_in
from adversarial_validator.source.layout import project_root
from adversarial_validator.source.modules import changed_variables
from adversarial_validator.source.outline import globals_used

_IN_ANOTHER_ZONE = "import os, time\nos.environ['TZ'] = 'XXX-13:45'\ntime.tzset()\n"
_HAS_HYPOTHESIS = "__import__('importlib.util').util.find_spec('hypothesis') is not None"


def runnable(
    properties: list[Property], subject: Subject, runner: Runner, note: Callable[[str], None]
) -> list[Property]:
    """Return the properties, or none if the project's Python lacks Hypothesis."""
    if properties and runner.run(subject.program, [_HAS_HYPOTHESIS])[0].value != "True":
        note("The tests leave out the properties, as your Python has no Hypothesis to run them.")
        return []
    return properties


def with_surroundings(suite: Suite, subject: Subject, runner: Runner) -> Suite:
    """Add the warnings, module state, time zone and set-up that the tests must allow for."""
    program = subject.program
    calls = [check.call for check in suite.checks if not check.guarded]
    outcomes = runner.run(program, calls, measure=True)
    suite = replace(
        suite,
        warns=any(outcome.warned for outcome in outcomes),
        state=_state_used(subject),
    )
    plain = {call: o for call, o in zip(calls, outcomes, strict=True) if not pauses_in(call)}
    elsewhere = replace(program, overlay=f"{program.overlay}\n{_IN_ANOTHER_ZONE}")
    moved = zip(plain.values(), runner.run(elsewhere, [*plain]), strict=True)
    if not subject.variability and any(
        there.status is not Status.NOT_RUN and not agree(here, there) for here, there in moved
    ):
        suite = replace(suite, time_zone=local_time_zone())
    return _with_setup(suite, subject, runner) if program.setup else suite


def _with_setup(suite: Suite, subject: Subject, runner: Runner) -> Suite:
    """Add the part of the project's set-up that pytest's plugins and `conftest.py` do not do."""
    program = subject.program
    assert program.path
    settings = configuration_for(project_root(program.path.parent), program.path.parent)
    importer = str(parse(runner.run(program, ["__spec__.loader.imported_by"])[0].value))
    is_module = importer.replace(".", "_").isidentifier()
    is_cycle = is_module and importer.rpartition(".")[2] in program.source
    return replace(
        suite,
        is_set_up=True,
        first_imports=tuple(filter(None, [settings.setup_module, importer if is_cycle else ""])),
        manage_script=str(settings.manage_script or ""),
    )


def _state_used(subject: Subject) -> tuple[str, ...]:
    """Return the module's variables that it uses, and that some function changes."""
    code = subject.code
    used = set().union(*map(globals_used, (*code.own_parts, *code.dependencies)))
    return tuple(sorted(used & changed_variables(code.tree)))

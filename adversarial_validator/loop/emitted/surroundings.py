"""Works out what the emitted tests need around them to pass under the project's own pytest."""

from collections.abc import Callable, Collection
from dataclasses import replace

from adversarial_validator.engine.run.runner import Runner
from adversarial_validator.engine.run.subject import Subject
from adversarial_validator.project.testing.configuration import configuration_for
from adversarial_validator.records import Suite
from adversarial_validator.sandbox import Outcome, Status, agree, local_time_zone
from adversarial_validator.sandbox.values import parse, pauses_in
from adversarial_validator.source.layout import project_root
from adversarial_validator.source.modules import changed_variables
from adversarial_validator.source.outline import globals_used

_IN_ANOTHER_ZONE = "import os, time\nos.environ['TZ'] = 'XXX-13:45'\ntime.tzset()\n"
_IMPORT_HAS_EFFECTS = (
    "Importing {} uses files, or leaves work for a thread or the exit. "
    "The tests import it in a temporary folder, and refuse changes outside that."
)
_NEEDS_VARIABLES = (
    "The tests take {} from [tool.advval.env] or else from the environment, "
    "and are skipped if one is missing."
)


def with_import_facts(
    suite: Suite,
    subject: Subject,
    runner: Runner,
    outcomes: Collection[Outcome],
    note: Callable[[str], None],
) -> Suite:
    """Add what the import does besides defining names, and the variables that the code reads."""
    tried = runner.run(subject.program, [check.call for check in suite.checks[:1]], measure=True)
    if any(outcome.import_has_effects for outcome in tried):
        suite = replace(suite, import_has_effects=True)
        note(_IMPORT_HAS_EFFECTS.format(suite.module))
    for log in {outcome.diverted_log for outcome in tried} - {""}:
        note(f"Nothing was written to the log {log}, which importing {suite.module} opens.")
    if read := {name for outcome in (*outcomes, *tried) for name in outcome.variables}:
        suite = replace(suite, variables=tuple(sorted(read)))
        note(_NEEDS_VARIABLES.format(", ".join(suite.variables)))
    return suite


def with_surroundings(suite: Suite, subject: Subject, runner: Runner) -> Suite:
    """Add the warnings, module state, time zone and set-up that the tests must allow for."""
    program = subject.program
    calls = [check.call for check in suite.checks if not check.guarded]
    outcomes = runner.run(program, calls, measure=True)
    suite = replace(suite, warns=any(o.warned for o in outcomes), state=_state_used(subject))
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

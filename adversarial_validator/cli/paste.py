"""Plain `advval`: paste a function, and watch it being validated."""

from dataclasses import replace
from typing import Any

from adversarial_validator.cli import standard_input
from adversarial_validator.cli.configuration import configuration_from
from adversarial_validator.cli.dialog import ask_yes_or_no, say
from adversarial_validator.cli.session import TerminalSession
from adversarial_validator.commands.check.command import check_paste
from adversarial_validator.commands.check.jobs import plan_jobs
from adversarial_validator.commands.configuration import Configuration
from adversarial_validator.project.testing.given import read_tests
from adversarial_validator.source.targets import pasted_targets


def run_paste_mode(flags: dict[str, Any]) -> int:
    spec, examples = flags.pop("spec"), flags.pop("examples")
    reference, properties = flags.pop("reference"), flags.pop("properties")
    as_json, assume_yes = flags.pop("as_json"), flags.pop("assume_yes")
    with TerminalSession(as_json=as_json, assume_yes=assume_yes) as session:
        tests = list(map(read_tests, flags.pop("tests")))
        configuration = configuration_from(**flags)
        if standard_input.is_terminal():
            say("Paste a Python function, then type END on a line of its own.")
        is_about_one = bool(spec or reference or properties)
        targets = pasted_targets(standard_input.read_until_end(), with_helpers=not is_about_one)
        jobs = plan_jobs(targets, spec, examples, reference, properties, tests)
        if flags["guided"] is None:
            configuration = _with_chosen_guidance(configuration)
        check_paste(session, jobs, configuration)
    return session.exit_code([[target.label for target in targets]], strict=configuration.strict)


def _with_chosen_guidance(configuration: Configuration) -> Configuration:
    settings = configuration.settings
    if standard_input.is_terminal():
        guided = ask_yes_or_no("Guide the Adversary with branch coverage?", default=settings.guided)
    else:
        answer = standard_input.read_piped_answer()
        guided = settings.guided if answer is None else answer
    return replace(configuration, settings=replace(settings, guided=guided))

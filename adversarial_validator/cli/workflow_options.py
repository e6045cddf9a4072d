"""The flags that `write`, `improve`, `review` and `bench write` share."""

from typing import Any

import click

from adversarial_validator.cli.configuration import configuration_from
from adversarial_validator.cli.options import (
    ENV_OPTION,
    OUTPUT_OPTIONS,
    PYTHON_OPTION,
    SEED_OPTION,
    Option,
    count_option,
    model_options,
    path_option,
    switch_off,
)
from adversarial_validator.commands.configuration import Configuration
from adversarial_validator.errors import InputError
from adversarial_validator.records import Role
from adversarial_validator.settings import WORKFLOW_SECONDS, WRITING_ROUNDS, Preset

OUT_OPTION = path_option(
    "--out",
    "FOLDER",
    "For the files. Nothing in it is replaced. [default: a new one in advval_output]",
)


def workflow_options(
    *roles: Role, no_model_help: str = "", default_seconds: str = f"{WORKFLOW_SECONDS:g}"
) -> list[Option]:
    return [
        model_options,
        *(
            click.option(
                f"--{role}-model",
                metavar="NAME[,NAME]",
                multiple=True,
                callback=lambda _context, _option, names: ",".join(names) or None,
                help=f"The {role.title()}'s models, in the order in which to try them.",
            )
            for role in roles
        ),
        switch_off("--no-model", "use_model", no_model_help),
        switch_off("--no-cache", "cache", "Ask afresh, ignoring stored replies."),
        SEED_OPTION,
        click.option(
            "--time-budget",
            type=float,
            metavar="SECONDS",
            help=f"For the whole run. [default: {default_seconds}]",
        ),
        click.option("--preset", metavar="|".join(Preset), help="For the validator."),
        click.option("--coverage/--no-coverage", "guided", default=None, help="For the validator."),
        click.option("--threshold", type=float, metavar="PERCENT", help="For the validator."),
        PYTHON_OPTION,
        ENV_OPTION,
        *OUTPUT_OPTIONS,
    ]


WRITING_OPTIONS = [
    count_option("--max-rounds", "rounds", default=WRITING_ROUNDS, help="The most drafts."),
    *workflow_options(Role.WRITER, Role.CRITIC),
]


def workflow_configuration(**flags: Any) -> Configuration:
    chosen = configuration_from(**flags)
    if not chosen.settings.use_model:
        raise InputError("This command needs a model. Drop --no-model, or give --model.")
    return chosen

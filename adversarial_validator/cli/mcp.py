"""`advval mcp`."""

import os
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import click

from adversarial_validator.cli.configuration import configuration_from
from adversarial_validator.cli.dialog import is_interactive, say
from adversarial_validator.cli.entry import INTERRUPTED
from adversarial_validator.cli.options import (
    ENV_OPTION,
    PROJECT_TESTS_OPTION,
    PYTHON_OPTION,
    SEARCH_OPTIONS,
    model_options,
    with_options,
)
from adversarial_validator.errors import AdvvalError


@click.command(short_help="Serve a coding agent over the Model Context Protocol.")
@model_options
@with_options(*SEARCH_OPTIONS, PROJECT_TESTS_OPTION, PYTHON_OPTION, ENV_OPTION)
def mcp(**flags: Any) -> None:
    """Let a coding agent have its functions attacked, over MCP on standard input and output.

    The server changes no file, downloads nothing, and takes paths only below the current folder.
    """
    settings = configuration_from(**flags).settings
    # The second name tells the SDK from its 1.x releases, which have another interface.
    if not (find_spec("mcp") and find_spec("mcp.server.mcpserver")):
        raise AdvvalError(
            "This needs the MCP SDK, version 2 or later, from the `mcp` extra. "
            'In a clone of advval, run: pip install ".[mcp]"'
        )
    from adversarial_validator.mcp.server import serve

    if is_interactive():
        say("Waiting for an MCP client. Add `advval mcp` to your agent's servers. Ctrl-D ends it.")
    try:
        serve(settings, Path.cwd().resolve())
    except KeyboardInterrupt:
        # The SDK reads its input in a thread that no signal ends, and that Python would wait for.
        os._exit(INTERRUPTED)

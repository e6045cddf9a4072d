"""`advval mcp`."""

import os
from pathlib import Path
from typing import Any

import click

from adversarial_validator.cli import options
from adversarial_validator.cli.configuration import configuration_from
from adversarial_validator.cli.dialog import is_interactive, say
from adversarial_validator.cli.entry import INTERRUPTED
from adversarial_validator.extras import require


@click.command(short_help="Serve a coding agent over the Model Context Protocol.")
@options.models
@options.group(options.search, options.project_tests, options.environment)
def mcp(**flags: Any) -> None:
    """Let a coding agent have its functions attacked, over MCP on standard input and output.

    The server changes no file, downloads nothing, and takes paths only below the current folder.
    """
    settings = configuration_from(**flags).settings
    require("mcp.server.mcpserver", extra="mcp")  # The 1.x releases of the SDK lack this module.
    from adversarial_validator.mcp.server import serve

    if is_interactive():
        say("Waiting for an MCP client. Add `advval mcp` to your agent's servers. Ctrl-D ends it.")
    try:
        serve(settings, Path.cwd().resolve())
    except KeyboardInterrupt:
        # The SDK reads its input in a thread that no signal ends, and that Python would wait for.
        os._exit(INTERRUPTED)

"""`advval studio`."""

from typing import Any

import click

from adversarial_validator.cli import options
from adversarial_validator.cli.configuration import configuration_from
from adversarial_validator.cli.dialog import say
from adversarial_validator.extras import require


@click.command(short_help="Watch the agents work, and explore runs, in a browser.")
@click.option(
    "--port",
    type=click.IntRange(0, 65535),
    metavar="N",
    help="0 picks a free one. [default: 8642, or a free one if that is taken]",
)
@click.option("--no-browser", is_flag=True, help="Only print the address.")
@options.models
@options.group(options.method, options.search, options.environment, options.log_dir)
def studio(port: int | None, no_browser: bool, **flags: Any) -> None:
    """Serve a page on which to validate and write functions, and to replay any logged run.

    It listens on 127.0.0.1 only, needs the token in the address that it prints, and downloads
    nothing. The flags set what the page starts with. Ctrl-C stops it.
    """
    configuration = configuration_from(**flags)
    for module in ("starlette", "uvicorn"):
        require(module, extra="studio")
    from adversarial_validator.studio.server import serve

    def announce(address: str) -> None:
        click.echo(address)
        say("The studio is open at that address. Whoever has it can run code. Ctrl-C stops it.")

    settings, folder = configuration.settings, configuration.log_folder
    serve(settings, folder, port, announce, opens_browser=not no_browser)

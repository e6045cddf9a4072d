"""`advval setup` gets Ollama and the model. `advval doctor` says what works."""

import click

from adversarial_validator.cli import options
from adversarial_validator.cli.configuration import configuration_from
from adversarial_validator.cli.dialog import TerminalDialog
from adversarial_validator.errors import ModelError
from adversarial_validator.models import open_models
from adversarial_validator.reports.text import printable


@click.command()
@options.models
@options.yes
def setup(assume_yes: bool, **flags: str | None) -> None:
    """Get Ollama and the model. Afterwards, nothing needs a network."""
    with open_models(configuration_from(**flags).settings, TerminalDialog(assume_yes)) as models:
        for identity in dict.fromkeys(model.identity for model in models.values()):
            click.echo(printable(f"Ready: {identity.name} on Ollama {identity.server_version}."))


@click.command()
@options.models
@options.as_json
def doctor(as_json: bool, **flags: str | None) -> None:
    """Report on the server, the model, its speed and the sandbox. Downloads nothing."""
    from adversarial_validator.commands.doctor import diagnose
    from adversarial_validator.reports.json_data import document

    diagnoses = diagnose(configuration_from(**flags).settings, _RefusingDialog(assume_yes=False))
    healthy = all(diagnosis.ok for diagnosis in diagnoses)
    if as_json:
        click.echo(document(ok=healthy, checks=diagnoses), nl=False)
    else:
        for diagnosis in diagnoses:
            heading = f"{'ok' if diagnosis.ok else 'FAIL':6}{diagnosis.subject:9}"
            summary = printable(diagnosis.summary, keep="\n")
            click.echo(heading + summary.replace("\n", "\n" + " " * len(heading)))
    if not healthy:
        raise SystemExit(ModelError.exit_code)


class _RefusingDialog(TerminalDialog):
    def confirm(self, question: str) -> bool:
        return False

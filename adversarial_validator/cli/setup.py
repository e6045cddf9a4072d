"""`advval setup` gets Ollama and the model. `advval doctor` says what works."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, field, replace

import click
import orjson

from adversarial_validator.cli.dialog import TerminalDialog
from adversarial_validator.cli.options import model_options, settings_from
from adversarial_validator.errors import ModelError, SandboxError
from adversarial_validator.models import Model, open_models
from adversarial_validator.models.server import open_server
from adversarial_validator.models.speed import tokens_per_second
from adversarial_validator.reports.text import printable
from adversarial_validator.settings import Settings


@click.command()
@model_options
@click.option("--yes", "-y", "assume_yes", is_flag=True, help="Agree to any download.")
def setup(assume_yes: bool, **flags: str | None) -> None:
    """Get Ollama and the model. Afterwards, nothing needs a network."""
    with open_models(settings_from(**flags), TerminalDialog(assume_yes)) as models:
        for identity in dict.fromkeys(model.identity for model in models.values()):
            click.echo(printable(f"Ready: {identity.name} on Ollama {identity.server_version}."))


@click.command()
@model_options
@click.option("--json", "as_json", is_flag=True, help="Print one JSON document.")
def doctor(as_json: bool, **flags: str | None) -> None:
    """Report on the server, the model, its speed and the sandbox. Downloads nothing."""
    diagnoses = [*_examine_ollama(settings_from(**flags)), _examine_sandbox()]
    healthy = all(diagnosis.ok for diagnosis in diagnoses)
    if as_json:
        document = {"format": 1, "ok": healthy, "checks": diagnoses}
        click.echo(orjson.dumps(document, option=orjson.OPT_INDENT_2))
    else:
        for diagnosis in diagnoses:
            click.echo(diagnosis.as_text())
    if not healthy:
        raise SystemExit(ModelError.exit_code)


@dataclass(frozen=True)
class _Diagnosis:
    subject: str
    ok: bool
    summary: str
    facts: Mapping[str, object] = field(default_factory=dict)

    def as_text(self) -> str:
        heading = f"{'ok' if self.ok else 'FAIL':6}{self.subject:9}"
        return heading + printable(self.summary, keep="\n").replace("\n", "\n" + " " * len(heading))


class _RefusingDialog(TerminalDialog):
    def __init__(self) -> None:
        super().__init__(assume_yes=False)

    def confirm(self, question: str) -> bool:
        return False


def _examine_ollama(settings: Settings) -> Iterator[_Diagnosis]:
    from adversarial_validator.models.client import OllamaClient

    try:
        with open_server(settings.host, _RefusingDialog()) as server:
            version = OllamaClient(server.url).version
            if server.program:
                summary = f"Ollama {version}, started for each run from {server.program}"
            else:
                summary = f"Ollama {version}, running at {server.url}"
            facts = {"version": version, "url": server.url, "private": bool(server.program)}
            yield _Diagnosis("server", True, summary, facts)
            served = replace(server.with_threads(settings), host=server.url)
            yield from _examine_models(replace(served, cache=False))
    except ModelError as error:
        yield _Diagnosis("server", False, str(error))


def _examine_models(settings: Settings) -> Iterator[_Diagnosis]:
    try:
        with open_models(settings, _RefusingDialog()) as by_role:
            for model in dict.fromkeys(by_role.values()):
                name, digest = model.identity.name, model.identity.digest
                roles = [role.value for role in by_role if by_role[role] is model]
                summary = f"{name} ({digest[:12]}) as {', '.join(roles)}"
                facts = {"name": name, "digest": digest, "roles": roles}
                yield _Diagnosis("model", True, summary, facts)
                yield _examine_speed(model)
    except ModelError as error:
        yield _Diagnosis("model", False, str(error))


def _examine_speed(model: Model) -> _Diagnosis:
    try:
        speed = round(tokens_per_second(model), 1)
    except ModelError as error:
        return _Diagnosis("speed", False, str(error))
    return _Diagnosis("speed", True, f"{speed} tokens a second", {"tokens_per_second": speed})


def _examine_sandbox() -> _Diagnosis:
    from adversarial_validator.sandbox import Sandbox

    try:
        with Sandbox() as sandbox:
            protections = sandbox.protections()
    except SandboxError as error:
        return _Diagnosis("sandbox", False, str(error))
    enforced = sum(protection.enforced for protection in protections)
    lines = [f"{enforced} of {len(protections)} protections are enforced"]
    lines += [f"{'yes' if p.enforced else 'NO':4}{p.name}: {p.detail}" for p in protections]
    facts = {"protections": [asdict(protection) for protection in protections]}
    return _Diagnosis("sandbox", True, "\n".join(lines), facts)

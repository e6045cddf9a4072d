"""`advval doctor`: checking the server, the model, its speed and the sandbox."""

from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, field, replace

from adversarial_validator.errors import ModelError, SandboxError
from adversarial_validator.models import Model, SetupDialog, open_models
from adversarial_validator.models.client import OllamaClient
from adversarial_validator.models.server import open_server
from adversarial_validator.models.speed import speeds_of
from adversarial_validator.models.traits import upgrade_advice
from adversarial_validator.sandbox import Sandbox
from adversarial_validator.settings import Settings


@dataclass(frozen=True)
class Diagnosis:
    subject: str
    ok: bool
    summary: str
    facts: Mapping[str, object] = field(default_factory=dict)


def diagnose(settings: Settings, dialog: SetupDialog) -> list[Diagnosis]:
    return [*_examine_ollama(settings, dialog), _examine_sandbox()]


def _examine_ollama(settings: Settings, dialog: SetupDialog) -> Iterator[Diagnosis]:
    try:
        with open_server(settings.host, dialog) as server:
            version = OllamaClient(server.url).version
            if server.program:
                summary = f"Ollama {version}, started for each run from {server.program}"
            else:
                summary = f"Ollama {version}, running at {server.url}"
            facts = {"version": version, "url": server.url, "private": bool(server.program)}
            yield Diagnosis("server", True, summary, facts)
            served = replace(server.with_threads(settings), host=server.url)
            yield from _examine_models(replace(served, cache=False), dialog)
    except ModelError as error:
        yield Diagnosis("server", False, str(error))


def _examine_models(settings: Settings, dialog: SetupDialog) -> Iterator[Diagnosis]:
    try:
        with open_models(settings, dialog) as by_role:
            for model in dict.fromkeys(by_role.values()):
                name, digest = model.identity.name, model.identity.digest
                roles = [role.value for role in by_role if by_role[role] is model]
                summary = f"{name} ({digest[:12]}) as {', '.join(roles)}"
                facts = {"name": name, "digest": digest, "roles": roles}
                yield Diagnosis("model", True, summary, facts)
                yield _examine_speed(model)
    except ModelError as error:
        yield Diagnosis("model", False, str(error))


def _examine_speed(model: Model) -> Diagnosis:
    try:
        reading, writing = (round(speed, 1) for speed in speeds_of(model))
    except ModelError as error:
        return Diagnosis("speed", False, str(error))
    summary = f"reads {reading} and writes {writing} tokens a second"
    if advice := upgrade_advice(model.identity.server_version):
        summary += f"\n{advice}"
    facts = {"tokens_per_second": writing, "tokens_read_per_second": reading}
    return Diagnosis("speed", True, summary, facts)


def _examine_sandbox() -> Diagnosis:
    try:
        with Sandbox() as sandbox:
            protections = sandbox.protections()
    except SandboxError as error:
        return Diagnosis("sandbox", False, str(error))
    enforced = sum(protection.enforced for protection in protections)
    lines = [f"{enforced} of {len(protections)} protections are enforced"]
    lines += [f"{'yes' if p.enforced else 'NO':4}{p.name}: {p.detail}" for p in protections]
    facts = {"protections": [asdict(protection) for protection in protections]}
    return Diagnosis("sandbox", True, "\n".join(lines), facts)

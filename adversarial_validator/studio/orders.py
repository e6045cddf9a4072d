"""From what the page asks for to work that is ready to run, with every input checked."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError

from adversarial_validator.commands.check.jobs import plan_jobs
from adversarial_validator.commands.check.work import Job
from adversarial_validator.commands.write.description import WriteRequest
from adversarial_validator.errors import InputError
from adversarial_validator.records import Role
from adversarial_validator.records.workflows import RunKind
from adversarial_validator.settings import WRITING_ROUNDS, Settings
from adversarial_validator.source.targets import pasted_targets
from adversarial_validator.studio.ollama import Ollama

MAX_DRAFTS = 10


class SeveralFunctionsError(InputError):
    def __init__(self, names: list[str]) -> None:
        super().__init__("There are several functions here. Choose the one to validate.")
        self.names = names


class _Form(BaseModel):
    model_config = ConfigDict(extra="forbid")

    examples: str = ""
    """One on each line."""
    model: str = ""
    """Empty for the one that the flags choose."""
    seed: int | None = None

    @property
    def example_lines(self) -> tuple[str, ...]:
        return _lines_of(self.examples)


class _ValidationForm(_Form):
    kind: Literal["validation"]
    code: str
    name: str = ""
    spec: str = ""
    properties: str = ""
    """One on each line."""
    guided: bool | None = None
    use_model: bool | None = None


class _WritingForm(_Form):
    kind: Literal["write"]
    description: str
    rounds: int = Field(WRITING_ROUNDS, ge=1, le=MAX_DRAFTS)


_FORMS: TypeAdapter[_ValidationForm | _WritingForm] = TypeAdapter(
    Annotated[_ValidationForm | _WritingForm, Field(discriminator="kind")]
)


@dataclass(frozen=True)
class Order:
    kind: RunKind
    label: str
    work: Job | WriteRequest
    settings: Settings
    ollama_url: str | None
    log_folder: Path
    form: dict[str, Any]
    """What the page sent, with which it can fill its form again."""


def order_from(body: bytes, settings: Settings, ollama: Ollama, log_folder: Path) -> Order:
    try:
        form = _FORMS.validate_json(body)
    except ValidationError as error:
        first = error.errors()[0]
        place = first["loc"][-1] if first["loc"] else "request"
        raise InputError(f"The {place} cannot be used. {first['msg']}.") from None
    chosen: dict[str, Any] = {"seed": form.seed}
    work: Job | WriteRequest
    if isinstance(form, _ValidationForm):
        work = _job(form)
        label = work.target.label
        chosen |= {"guided": form.guided, "use_model": form.use_model}
    else:
        work = WriteRequest(form.description, form.example_lines, rounds=form.rounds)
        label = work.name or "a function"
        chosen["use_model"] = True
    settings = replace(settings, **{k: value for k, value in chosen.items() if value is not None})
    url = None
    if settings.use_model:
        server = ollama.server()
        url, settings = server.url, server.with_threads(settings)
    if url and form.model:
        ollama.require_installed(form.model)
        for_no_role: dict[str, Any] = {f"{role}_model": None for role in Role}
        settings = replace(settings, model=form.model, **for_no_role)
    return Order(RunKind(form.kind), label, work, settings, url, log_folder, form.model_dump())


def _job(form: _ValidationForm) -> Job:
    targets = pasted_targets(form.code, form.name, with_helpers=True)
    if len(targets) > 1:
        raise SeveralFunctionsError([target.name for target in targets])
    [job] = plan_jobs(targets, form.spec, form.example_lines, None, _lines_of(form.properties))
    return replace(job, wants_tests=True)


def _lines_of(text: str) -> tuple[str, ...]:
    return tuple(filter(None, map(str.strip, text.split("\n"))))

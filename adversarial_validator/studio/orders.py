"""Checking what the page asks for, and turning it into work that is ready to run."""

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
from adversarial_validator.source.files import SourceFile, parse_module
from adversarial_validator.source.outline import functions_in, is_test_definition
from adversarial_validator.source.paste import clean_paste
from adversarial_validator.source.paste_lines import numbered_as_pasted
from adversarial_validator.source.targets import pasted_targets, unchecked_notes
from adversarial_validator.studio.ollama import Ollama

MAX_DRAFTS = 10


class SeveralFunctionsError(InputError):
    def __init__(self, names: list[str]) -> None:
        super().__init__("There are several functions here. Choose the one to validate.")
        self.names = names


class _OrderForm(BaseModel):
    model_config = ConfigDict(extra="forbid")

    examples: str = ""
    """One on each line."""
    model: str = ""
    """Empty for the one that the flags choose."""
    seed: int | None = None

    @property
    def example_lines(self) -> tuple[str, ...]:
        return _lines_of(self.examples)


class _ValidationForm(_OrderForm):
    kind: Literal["validation"]
    code: str
    name: str = ""
    spec: str = ""
    properties: str = ""
    """One on each line."""
    guided: bool | None = None
    use_model: bool | None = None


class _WritingForm(_OrderForm):
    kind: Literal["write"]
    description: str
    rounds: int = Field(WRITING_ROUNDS, ge=1, le=MAX_DRAFTS)


_FORMS: TypeAdapter[_ValidationForm | _WritingForm] = TypeAdapter(
    Annotated[_ValidationForm | _WritingForm, Field(discriminator="kind")]
)


@dataclass(frozen=True)
class Order:
    """All that a worker needs to carry out one run."""

    kind: RunKind
    label: str
    work: Job | WriteRequest
    settings: Settings
    ollama_url: str | None
    log_folder: Path
    form: dict[str, Any]
    """What the page sent, with which it can fill its form again."""
    functions: list[str]
    """The functions of the paste that the page can offer."""


def order_from(body: bytes, settings: Settings, ollama: Ollama, log_folder: Path) -> Order:
    try:
        form = _FORMS.validate_json(body)
    except ValidationError as error:
        first = error.errors()[0]
        place = first["loc"][-1] if first["loc"] else "request"
        raise InputError(f"The {place} cannot be used. {first['msg']}.") from None
    chosen: dict[str, Any] = {"seed": form.seed}
    work: Job | WriteRequest
    functions = []
    if isinstance(form, _ValidationForm):
        functions = [target.name for target in pasted_targets(form.code, with_helpers=True)]
        if len(functions) > 1 and not form.name:
            raise SeveralFunctionsError(functions)
        work = _job(form, form.name or functions[0])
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
        no_role_models: dict[str, Any] = {f"{role}_model": None for role in Role}
        settings = replace(settings, model=form.model, **no_role_models)
    kind = RunKind(form.kind)
    return Order(kind, label, work, settings, url, log_folder, form.model_dump(), functions)


def _job(form: _ValidationForm, name: str) -> Job:
    """Plan the run of one function, with every line numbered as in the page's box."""
    targets = pasted_targets(form.code, name, with_helpers=True)
    target = next(each for each in targets if each.name == name)
    paste = clean_paste(form.code)
    tree = parse_module(paste.code)
    tree.body = [each for each in tree.body if not is_test_definition(each)]
    target = replace(
        target,
        file=SourceFile(numbered_as_pasted(form.code, paste.code)),
        notes=paste.notes + unchecked_notes(functions_in(tree), [target.name]),
    )
    [job] = plan_jobs([target], form.spec, form.example_lines, None, _lines_of(form.properties))
    return replace(job, wants_tests=True)


def _lines_of(text: str) -> tuple[str, ...]:
    return tuple(filter(None, map(str.strip, text.split("\n"))))

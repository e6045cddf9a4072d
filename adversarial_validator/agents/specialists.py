"""The specialists who review a change. All see the same material, each with its own checklist."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Annotated

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field, create_model

from adversarial_validator.agents.prompts import render_prompt
from adversarial_validator.agents.schemas import SourceText, ask_for_json
from adversarial_validator.engine.run.asking import Asker
from adversarial_validator.project.git.diff_view import DiffPart
from adversarial_validator.records import Message, Prompt, Role
from adversarial_validator.records.reviewing import Level, ReviewFinding, Specialty

MAX_FINDINGS = 3
REPLY_TOKENS = 900

CHECKLISTS: Mapping[Specialty, str] = {
    Specialty.CORRECTNESS: (
        "wrong results, off-by-one errors, wrong conditions, empty or None input, "
        "code that breaks its docstring"
    ),
    Specialty.SECURITY: (
        "SQL or shell injection, eval or pickle of outside data, path traversal, "
        "secrets in code or logs, removed permission checks, weak cryptography"
    ),
    Specialty.PERFORMANCE: (
        "a scan or query inside a loop, work that is repeated, a lost cache or early exit, "
        "reading everything into memory"
    ),
    Specialty.API_CONTRACT: (
        "renamed, removed or reordered parameters, changed defaults, "
        "another return type or exception than callers expect"
    ),
    Specialty.INTEGRATION: (
        "callers and imports that were not updated, keys, units or formats "
        "that two parts no longer agree on"
    ),
    Specialty.OPERATIONAL: (
        "swallowed errors, missing timeouts, endless retries, files or connections left open, "
        "state that grows without limit"
    ),
    Specialty.RED_TEAM: (
        "what all of them missed: hostile input, failure halfway, races, "
        "faults that span two specialties"
    ),
    Specialty.META_REVIEW: (
        "deployment context (paths, variables, permissions), operational scaling, formats across "
        "boundaries, the first run against the steady state, architectural integrity"
    ),
}

_Short = Annotated[SourceText, Field(json_schema_extra={"maxLength": 160})]


class _Finding(BaseModel):
    file: str
    line: int
    problem: _Short
    severity: Annotated[Level, BeforeValidator(lambda value: str(value).upper())]
    confidence: Annotated[int, AfterValidator(lambda value: min(max(value, 1), 10))] = Field(
        json_schema_extra={"enum": [*range(1, 11)]}
    )
    fix: _Short = ""
    test: Annotated[SourceText, Field(json_schema_extra={"maxLength": 240})] = ""


class _Report(BaseModel):
    findings: Sequence[_Finding]


@dataclass(frozen=True)
class ReviewMaterial:
    """Everything that a specialist is shown."""

    part: DiffPart
    requirement: str = ""
    traps: str = ""
    observed: tuple[ReviewFinding, ...] = ()
    """The differences that running both versions showed."""


def read_change(
    asker: Asker, specialty: Specialty, reading: ReviewMaterial, known: Sequence[ReviewFinding] = ()
) -> list[ReviewFinding] | None:
    """Return one specialist's findings, or None if no reply was usable.

    `known` holds the other specialists' findings, which only the Red Team is given.
    """
    title, checklist = specialty.replace("_", " "), CHECKLISTS[specialty]
    request = render_prompt(
        "review_change", reading=reading, specialty=title, checklist=checklist, known=known
    )
    return ask_for_findings(asker, specialty, request, reading.part.files)


def ask_for_findings(
    asker: Asker, specialty: Specialty, request: str, files: Sequence[str]
) -> list[ReviewFinding] | None:
    """Ask the Yes/No question in `request`, then ask for a report unless the answer is No.

    Return None if no report was usable.
    """
    # A model that is asked for a report straight away describes harmless changes for minutes.
    question = Message("user", request)
    answer = asker.insist(Role.REVIEWER, [Prompt((question,), 1, 0.0, 0)], lambda reply: reply)
    if answer and answer.text.strip().lower() == "no":
        return []
    messages = (
        question,
        Message("assistant", "Yes."),
        Message("user", render_prompt("review_report")),
    )
    prompt = Prompt(messages, REPLY_TOKENS, 0.0, asker.seed(0))
    report = ask_for_json(asker, Role.REVIEWER, prompt, _Report, _report_grammar(files))
    if report is None:
        return None
    # `call` holds the model's test until that has been run.
    return [
        ReviewFinding(
            **each.model_dump(exclude={"test"}),
            call=each.test,
            topic=specialty,
            raised_by=(specialty,),
        )
        for each in report.findings
    ]


def _report_grammar(files: Sequence[str]) -> type[BaseModel]:
    """Return a schema that allows only these files, since a small model misspells paths."""
    is_ascii = all(name.isascii() and name.isprintable() for name in files)
    file = Field(json_schema_extra={"enum": [*files]} if is_ascii else None)
    finding = create_model("Finding", __base__=_Finding, file=(str, file))
    findings = Field(json_schema_extra={"maxItems": MAX_FINDINGS})
    return create_model("Report", findings=(list[finding], findings))  # type: ignore[valid-type]

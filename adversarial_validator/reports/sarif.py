"""SARIF 2.1.0, for GitHub code scanning and editors.

`sarif_log` writes any alerts. `sarif_document` is the mapping from validation results to them.
"""

import hashlib
import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, TypeAlias
from urllib.parse import quote

from adversarial_validator.records import Fault, Finding, Grade, Result, StopReason, Verdict
from adversarial_validator.reports.findings import summary_of, title_of
from adversarial_validator.reports.grouping import file_of
from adversarial_validator.reports.json_data import to_json
from adversarial_validator.reports.text import code_span, printable, shortened, source_lines
from adversarial_validator.reports.versions import installed_versions
from adversarial_validator.source.patches import differing

SarifLevel: TypeAlias = Literal["error", "warning", "note"]
_Json: TypeAlias = dict[str, Any]

_SCHEMA = (
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
)
_LONGEST_VALUE = 300
_LONGEST_MESSAGE = 4000


@dataclass(frozen=True)
class Rule:
    id: str
    title: str
    description: str
    tag: str = "correctness"


@dataclass(frozen=True)
class Fix:
    """A whole file before and after. Only the lines that differ are written."""

    description: str
    before: str
    after: str


@dataclass(frozen=True)
class Alert:
    rule: Rule
    level: SarifLevel
    message: str
    file: str
    line: int
    function: str = ""
    """With the file and the rule, this identifies the alert while its line moves."""
    fix: Fix | None = None


@dataclass(frozen=True)
class Notice:
    """Something that could not be judged, which is not an alert about the code."""

    level: SarifLevel
    message: str
    file: str


_LEVELS: dict[Grade, SarifLevel] = {
    Grade.CONFIRMED: "error",
    Grade.LIKELY: "warning",
    Grade.QUESTION: "note",
}
_RULE_TEXTS = {
    Fault.WRONG_VALUE: ("Wrong result", "A call gives another result than the one expected."),
    Fault.CRASH: ("Crash", "A call raises an exception that the function does not intend."),
    Fault.HANG: ("Hang", "A call does not finish within its time or memory limit."),
    Fault.WRONG_TYPE: ("Wrong type", "A result does not fit the return annotation."),
    Fault.CHANGED_ARGUMENT: ("Changed argument", "A call changes a value that it was given."),
    Fault.LEAKED_STATE: ("Leaked state", "A call's result depends on the calls before it."),
    Fault.WRONG_CALLS: ("Wrong calls", "A call makes the wrong calls to a collaborator."),
}


def sarif_document(results: Sequence[Result]) -> bytes:
    alerts = [_alert(result, finding) for result in results for finding in result.findings]
    notices = [
        Notice(
            _level_of(result),
            f"{result.target} is {result.verdict}. {result.reason}",
            file_of(result),
        )
        for result in results
        if result.verdict in (Verdict.SKIPPED, Verdict.INCONCLUSIVE)
    ]
    # GitHub discards all alerts of an unfinished run, so one function's error does not count.
    is_interrupted = any(result.stop_reason is StopReason.INTERRUPTED for result in results)
    return sarif_log(alerts, notices, finished=not is_interrupted)


def _level_of(result: Result) -> SarifLevel:
    if result.verdict is Verdict.SKIPPED:
        return "warning"
    return "error" if result.stop_reason is StopReason.ERROR else "note"


def _as_code(text: str) -> str:
    """Quote text that GitHub would otherwise read as Markdown."""
    return code_span(text) if re.search(r"[`*_<~&]", text) else text


def _alert(result: Result, finding: Finding) -> Alert:
    summary = summary_of(finding, _LONGEST_VALUE, _as_code)
    fix = None
    if finding.is_bug and result.fixed_source is not None:
        description = "; ".join(repair.description for repair in result.repairs)
        fix = Fix(description or result.reason, result.source, result.fixed_source)
    # A finding made after a repair counts the repaired code's lines, of which there may be more.
    line = min(finding.line or result.first_line, len(source_lines(result.source)))
    return Alert(
        Rule(finding.fault.replace("_", "-"), *_RULE_TEXTS[finding.fault]),
        _LEVELS[finding.grade],
        f"{title_of(finding).capitalize()} in {summary}. {finding.basis}",
        file_of(result),
        line,
        result.target.rpartition("::")[2],
        fix,
    )


def sarif_log(
    alerts: Sequence[Alert], notices: Sequence[Notice] = (), *, finished: bool = True
) -> bytes:
    rules = list(dict.fromkeys(alert.rule for alert in alerts))
    driver = {
        "name": "advval",
        "version": installed_versions()["adversarial_validator"],
        "rules": [_descriptor(rule) for rule in rules],
    }
    invocation = {
        "executionSuccessful": finished,
        "toolExecutionNotifications": [
            {
                "level": notice.level,
                "message": _message(notice.message),
                "locations": [{"physicalLocation": {"artifactLocation": _artifact(notice.file)}}],
            }
            for notice in notices
        ],
    }
    run = {
        "tool": {"driver": driver},
        "invocations": [invocation],
        "columnKind": "unicodeCodePoints",
        "newlineSequences": ["\r\n", "\n", "\r"],
        "results": [
            _result(alert, rules.index(alert.rule), fingerprint)
            for alert, fingerprint in zip(alerts, _fingerprints(alerts), strict=True)
        ],
    }
    return to_json({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]})


def _descriptor(rule: Rule) -> _Json:
    return {
        "id": rule.id,
        "name": re.sub(r"\W", "", rule.title.title()),
        "shortDescription": _message(rule.title),
        "fullDescription": _message(rule.description),
        "help": _message(rule.description),
        "properties": {"tags": [rule.tag]},
    }


def _fingerprints(alerts: Sequence[Alert]) -> Iterator[str]:
    """Yield an id for each alert that ignores lines and inputs, which vary while the bug stays."""
    seen: Counter[str] = Counter()
    for alert in alerts:
        identity = ascii((alert.file, alert.function, alert.rule.id))
        seen[identity] += 1
        yield f"{hashlib.sha256(identity.encode()).hexdigest()[:32]}:{seen[identity]}"


def _result(alert: Alert, rule_index: int, fingerprint: str) -> _Json:
    artifact, line = _artifact(alert.file), max(alert.line, 1)
    region = {"startLine": line, "endLine": line}
    location: _Json = {"physicalLocation": {"artifactLocation": artifact, "region": region}}
    if alert.function:
        location["logicalLocations"] = [{"fullyQualifiedName": alert.function, "kind": "function"}]
    result: _Json = {
        "ruleId": alert.rule.id,
        "ruleIndex": rule_index,
        "level": alert.level,
        "message": _message(alert.message),
        "locations": [location],
        # GitHub's upload action adds its own primaryLocationLineHash, and objects to another.
        "partialFingerprints": {"advvalFunctionRule/v1": fingerprint},
    }
    if alert.fix and (replacements := list(_replacements(alert.fix))):
        change = {"artifactLocation": artifact, "replacements": replacements}
        result["fixes"] = [
            {"description": _message(alert.fix.description), "artifactChanges": [change]}
        ]
    return result


def _replacements(fix: Fix) -> Iterator[_Json]:
    # SARIF does not count a byte order mark as a character.
    old, new = (
        re.split(r"(?<=\n)|(?<=\r)(?!\n)", text.removeprefix("\ufeff"))
        for text in (fix.before, fix.after)
    )

    def start_of(index: int) -> tuple[int, int]:
        return (index + 1, 1) if index < len(old) else (len(old), len(old[-1]) + 1)

    for old_from, old_to, new_from, new_to in differing(old, new):
        corners = (*start_of(old_from), *start_of(old_to))
        keys = ("startLine", "startColumn", "endLine", "endColumn")
        yield {
            "deletedRegion": dict(zip(keys, corners, strict=True)),
            "insertedContent": {"text": "".join(new[new_from:new_to])},
        }


def _artifact(file: str) -> _Json:
    if Path(file).is_absolute():
        return {"uri": Path(file).as_uri()}
    return {"uri": quote(os.fsencode(file)), "uriBaseId": "%SRCROOT%"}


def _message(text: str) -> _Json:
    """Return an escaped message. In SARIF, `{0}` is a placeholder and `[x](1)` is a link."""
    text = printable(shortened(text, _LONGEST_MESSAGE), keep="\n")
    if "](" in text:
        text = re.sub(r"[\[\]\\]", r"\\\g<0>", text)
    return {"text": text.replace("{", "{{").replace("}", "}}")}

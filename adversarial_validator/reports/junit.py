"""Results as JUnit XML: a suite for each file, and a test case for each function."""

from collections.abc import Collection, Iterator, Sequence
from xml.etree.ElementTree import Element, indent, tostring

from adversarial_validator.records import Result, StopReason, Verdict
from adversarial_validator.reports.findings import place_of, summary_of, title_of
from adversarial_validator.reports.grouping import by_file, file_of
from adversarial_validator.reports.text import printable, shortened
from adversarial_validator.source.silencing import SILENCED

_LONGEST_VALUE = 1000
_LONGEST_TEXT = 100_000
_COUNTED_TAGS = {"failures": "failure", "errors": "error", "skipped": "skipped"}


def junit_document(
    results: Sequence[Result], *, strict: bool, required: Collection[str] = ()
) -> bytes:
    """Return the XML. A result that means exit code 1 is a failure, and a higher code an error.

    `required` has the labels whose skipping is an error even without `strict`.
    """
    root = _element("testsuites", name="advval")
    for file, own_results in by_file(results).items():
        suite = _element("testsuite", name=file)
        suite.extend([_case(result, strict, result.target in required) for result in own_results])
        _add_totals(suite, own_results)
        root.append(suite)
    _add_totals(root, results)
    indent(root)
    document: bytes = tostring(root, encoding="utf-8", xml_declaration=True)
    return document + b"\n"


def _element(tag: str, text: str = "", /, **attributes: str) -> Element:
    """Build an element. XML cannot hold most control characters, so they get Python's escapes."""
    element = Element(tag, {key: printable(value) for key, value in attributes.items()})
    element.text = printable(shortened(text, _LONGEST_TEXT).replace("\r\n", "\n"), keep="\n\t")
    return element


def _add_totals(parent: Element, results: Sequence[Result]) -> None:
    parent.set("tests", str(len(results)))
    for attribute, tag in _COUNTED_TAGS.items():
        parent.set(attribute, str(len(parent.findall(f".//{tag}"))))
    parent.set("time", f"{sum(result.seconds for result in results):.3f}")


def _case(result: Result, strict: bool, is_required: bool) -> Element:
    file = file_of(result)
    case = _element(
        "testcase",
        # Jenkins reads dots as packages, and GitLab drops cases that share both names.
        classname=file.removesuffix(".py").strip("/").replace("/", "."),
        name=result.target.rpartition("::")[2],
        file=file,
        time=f"{result.seconds:.3f}",
    )
    if result.first_line:
        case.set("line", str(result.first_line))
    details = "\n\n".join(_details(result))
    bug = next((finding for finding in result.findings if finding.is_bug), None)
    if result.has_bug or (strict and result.verdict is Verdict.INCONCLUSIVE):
        message = summary_of(bug, _LONGEST_VALUE) if bug else result.reason
        case.append(_element("failure", details, message=message, type=result.verdict))
        return case
    if result.verdict is Verdict.SKIPPED:
        is_error = is_required or (strict and result.reason != SILENCED)
    else:
        is_error = result.stop_reason in (StopReason.ERROR, StopReason.INTERRUPTED)
    if is_error or result.verdict is not Verdict.PASSED:
        tag = "error" if is_error else "skipped"
        case.append(_element(tag, message=result.reason, type=result.verdict))
    case.append(_element("system-out", details))
    return case


def _details(result: Result) -> Iterator[str]:
    yield result.reason
    for finding in result.findings:
        summary = summary_of(finding, _LONGEST_VALUE)
        yield f"{place_of(result, finding)}: {title_of(finding)}\n{summary}\n{finding.basis}"
    for note in result.notes:
        yield f"Note: {note}"
    if result.patch:
        yield result.patch

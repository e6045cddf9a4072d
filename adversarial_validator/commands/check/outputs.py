"""The patches, reports and saved pastes that a check writes."""

import shlex
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from adversarial_validator.commands import files
from adversarial_validator.commands.check.merging import FileRepair, merge_repairs
from adversarial_validator.commands.session import Session
from adversarial_validator.records import Result, StopReason, Verdict
from adversarial_validator.reports.files import Files, patch_bytes
from adversarial_validator.reports.grouping import by_file
from adversarial_validator.reports.pytest_file import has_tests, render_module_tests
from adversarial_validator.source.targets import Target


@contextmanager
def writing_reports(
    session: Session, junit: Path | None, sarif: Path | None, *, strict: bool
) -> Iterator[list[list[str]]]:
    """Write the reports however the run ends, so that CI never reads an earlier run's.

    The caller fills the yielded list with groups of labels. Each group must have a checked
    function.
    """
    paths = {flag: path for flag, path in (("--junit", junit), ("--sarif", sarif)) if path}
    for flag, path in paths.items():
        files.check_destination(path, flag)
    requests: list[list[str]] = []
    ending = ""
    try:
        yield requests
    except BaseException as error:
        ending = str(error) if isinstance(error, Exception) else "Interrupted."
        raise
    finally:
        for flag, path in paths.items():
            is_sarif = flag == "--sarif"
            report = _sarif(session) if is_sarif else _junit(session, requests, ending, strict)
            files.write_output(path, flag, report)
            session.mention(flag.removeprefix("--"), path)


def _sarif(session: Session) -> bytes:
    from adversarial_validator.reports.sarif import sarif_document

    return sarif_document(session.results)


def _junit(session: Session, requests: list[list[str]], ending: str, strict: bool) -> bytes:
    """Return the JUnit report. Errors that belong to no function get a test case of their own."""
    from adversarial_validator.reports.junit import junit_document

    results, errors = session.results, [*map(str, session.errors), ending]
    if strict and session.has_unused:
        errors += session.warnings
    if reason := " ".join(filter(None, dict.fromkeys(errors))):
        results.append(Result("advval", Verdict.SKIPPED, reason, StopReason.ERROR))
    checked = {result.target for result in results if result.verdict is not Verdict.SKIPPED}
    required = [label for labels in requests if checked.isdisjoint(labels) for label in labels]
    return junit_document(results, strict=strict, required=["advval", *required])


def write_patch(session: Session, path: Path) -> None:
    repairs = [_merged_repair(session, results) for results in by_file(session.results).values()]
    patch = b"".join(patch_bytes(repair.patch, repair.encoding) for repair in repairs if repair)
    if patch:
        files.write_output(path, "--patch-out", patch)
        session.mention("patch", path)
        session.mention("apply", f"git apply {shlex.quote(str(path))}")
    elif path.exists():
        files.write_output(path, "--patch-out", b"")
        session.warn(f"There is no repair, so the earlier patch in {path} was emptied.")


def save_paste(session: Session, target: Target) -> None:
    """Keep the code, its repair and its tests together in a folder of their own."""
    name, stem, encoding = target.file_label, Path(target.file_label).stem, target.file.encoding
    pasted = target.file.saved_text.encode(encoding)
    saved: Files = {"code": (name, pasted)}
    if repair := _merged_repair(session, session.results):
        saved = {
            "repaired": (name, repair.source.encode(encoding)),
            "original": (f"{stem}_as_pasted.py", pasted),
            "patch": (f"{stem}.patch", patch_bytes(repair.patch, repair.encoding)),
        }
    try:
        folder = files.fresh_folder(target.module)
        if any(map(has_tests, session.results)):
            tests = render_module_tests(session.results, folder / f"test_{name}")
            saved["tests"] = (f"test_{name}", tests.encode())
        files.save_files(session, folder, saved)
    except OSError as error:
        session.warn(
            f"Cannot save the files in {files.USUAL_FOLDER}: {error.strerror}. "
            "Run from another folder."
        )
        return
    if "tests" in saved:
        session.mention("run them", shlex.join([_python(), "-m", "pytest", str(folder)]))


def _python() -> str:
    """Return the path of our own interpreter, which is sure to have pytest and Hypothesis."""
    python = Path(sys.executable)
    return str(python.relative_to(Path.cwd()) if Path.cwd() in python.parents[1:-1] else python)


def _merged_repair(session: Session, results: Sequence[Result]) -> FileRepair | None:
    repair = merge_repairs(results)
    for target in repair.left_out if repair else ():
        session.warn(
            f"The repair of {target} is not in the patch, as another changes the same lines. "
            "Apply the patch, then check again."
        )
    return repair

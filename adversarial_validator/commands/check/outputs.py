"""The files that a command writes, other than logs. None replaces a file of the user's."""

import os
import re
import shlex
import sys
from collections import defaultdict
from collections.abc import Sequence
from itertools import count
from pathlib import Path

from adversarial_validator.cli.session import Session
from adversarial_validator.commands.check.merging import FileRepair, merge_repairs
from adversarial_validator.errors import AdvvalError, InputError
from adversarial_validator.records import Result
from adversarial_validator.reports.files import patch_bytes
from adversarial_validator.reports.pytest_file import has_tests, is_ours, render_module_tests
from adversarial_validator.source.targets import Target
from adversarial_validator.storage import make_ignored_folder, write_atomically

PASTE_FOLDER = Path("advval_output")
_REPORT_OPENINGS = {
    "--junit": re.compile(rb"\s*(<\?xml[^>]*>)?\s*<testsuite"),
    "--markdown": re.compile(rb"<!-- advval review -->"),
    "--sarif": re.compile(rb'\s*\{.{0,200}?("\$schema": ?"[^"]*sarif|"runs")', re.DOTALL),
}


def plan_test_files(destination: Path, targets: Sequence[Target]) -> dict[str, Path]:
    """Where the tests of each source file go: `destination` is a .py file, or else a folder."""
    modules = {target.file_label: target.module for target in targets}
    if destination.suffix == ".py":
        if len(modules) > 1:
            raise InputError(
                f"The targets are in {len(modules)} files, and each gets its own test file. "
                "Give --tests-out a folder."
            )
        paths = dict.fromkeys(modules, destination)
    else:
        paths = {}
        for label, module in modules.items():
            stem = f"test_{module.replace('.', '_')}"
            names = (f"{stem}_{number}.py" if number > 1 else f"{stem}.py" for number in count(1))
            paths[label] = next(
                destination / name for name in names if destination / name not in paths.values()
            )
    for path in paths.values():
        _check_tests_destination(path)
    return paths


def _check_tests_destination(path: Path) -> None:
    if (content := _present_content(path, "--tests-out")) and not is_ours(content):
        raise InputError(
            f"{path} exists, and is not marked as written by advval, so it is left alone. "
            "Give --tests-out another name."
        )


def check_patch_destination(path: Path) -> None:
    if (content := _present_content(path, "--patch-out")) and not content.startswith(b"--- a/"):
        raise InputError(
            f"{path} exists, and is not a patch of advval's, so it is left alone. "
            "Give --patch-out another name."
        )


def check_report_destination(path: Path, flag: str) -> None:
    content = _present_content(path, flag)
    is_report = _REPORT_OPENINGS[flag].match(content) or not content.strip()
    if path.suffix in (".py", ".pyi") or not is_report:
        raise InputError(
            f"{path} is no place for a report, so it is left alone. Give {flag} another name."
        )


def write_report(session: Session, path: Path, flag: str, *, strict: bool) -> None:
    from adversarial_validator.reports.junit import junit_document
    from adversarial_validator.reports.sarif import sarif_document

    results = session.results
    document = (
        junit_document(results, strict=strict) if flag == "--junit" else sarif_document(results)
    )
    check_report_destination(path, flag)
    write_file(path, document)
    session.mention(flag.removeprefix("--"), str(path))


def _present_content(path: Path, flag: str) -> bytes:
    """Also fails for a path that could not be written, which is better known before the run."""
    try:
        holder = next(folder for folder in path.resolve().parents if folder.exists())
        if not holder.is_dir() or not os.access(holder, os.W_OK):
            raise InputError(f"Cannot write in {holder}. Give {flag} another place.")
        if path.exists() and not path.is_file():
            raise InputError(f"{path} is not a plain file. Give {flag} a file name.")
        return path.read_bytes() if path.exists() else b""
    except OSError as error:
        raise InputError(f"Cannot use {path}: {error.strerror}. Give {flag} another.") from None


def write_tests(session: Session, paths: dict[str, Path]) -> None:
    by_file = _by_file([result for result in session.results if has_tests(result)])
    for label, results in by_file.items():
        path = paths[label]
        _check_tests_destination(path)
        write_file(path, render_module_tests(results, path).encode(errors="backslashreplace"))
        session.mention("tests", str(path))
        if results[0].suite.import_root is None:
            session.warn(f"{path} needs the code beside it, saved as {results[0].suite.module}.py.")
    if not by_file:
        session.warn("The run found nothing to assert, so no tests were written.")


def write_patch(session: Session, path: Path) -> None:
    repairs = [_repair_of(session, results) for results in _by_file(session.results).values()]
    patch = b"".join(_patch_bytes(repair) for repair in repairs if repair)
    check_patch_destination(path)
    if patch:
        write_file(path, patch)
        session.mention("patch", str(path))
        session.mention("apply", f"git apply {shlex.quote(str(path))}")
    elif path.exists():
        write_file(path, b"")
        session.warn(f"There is no repair, so the earlier patch in {path} was emptied.")


def save_paste(session: Session, target: Target) -> None:
    """Keep the code, its repair and its tests together in a folder of their own."""
    repair = _repair_of(session, session.results)
    try:
        folder = _fresh_folder(target.module)
        module = folder / target.file_label
        pasted, encoding = target.file.saved_text, target.file.encoding
        write_file(module, (repair.source if repair else pasted).encode(encoding))
        session.mention("repaired" if repair else "code", str(module))
        if repair:
            original = module.with_stem(f"{module.stem}_as_pasted")
            write_file(original, pasted.encode(encoding))
            write_file(patch := module.with_suffix(".patch"), _patch_bytes(repair))
            session.mention("original", str(original))
            session.mention("patch", str(patch))
        if any(map(has_tests, session.results)):
            tests = module.with_stem(f"test_{module.stem}")
            text = render_module_tests(session.results, tests)
            write_file(tests, text.encode(errors="backslashreplace"))
            session.mention("tests", str(tests))
            session.mention("run them", shlex.join([_python(), "-m", "pytest", str(folder)]))
    except AdvvalError as error:
        session.warn(str(error))


def _fresh_folder(name: str) -> Path:
    try:
        make_ignored_folder(PASTE_FOLDER)
        number = 1
        while True:
            folder = PASTE_FOLDER / (f"{name}_{number}" if number > 1 else name)
            try:
                folder.mkdir()
            except FileExistsError:
                number += 1
            else:
                return folder
    except OSError as error:
        raise AdvvalError(
            f"Cannot save the files in {PASTE_FOLDER}: {error.strerror}. Run from another folder."
        ) from None


def _python() -> str:
    """Our own interpreter, which is sure to have pytest and Hypothesis."""
    python = Path(sys.executable)
    return str(python.relative_to(Path.cwd()) if Path.cwd() in python.parents[1:-1] else python)


def _by_file(results: Sequence[Result]) -> dict[str, list[Result]]:
    groups = defaultdict(list)
    for result in results:
        groups[result.target.rpartition("::")[0]].append(result)
    return groups


def _repair_of(session: Session, results: Sequence[Result]) -> FileRepair | None:
    repair = merge_repairs(results)
    for target in repair.left_out if repair else ():
        session.warn(
            f"The repair of {target} is not in the patch, as another changes the same lines. "
            "Apply the patch, then check again."
        )
    return repair


def _patch_bytes(repair: FileRepair) -> bytes:
    return patch_bytes(repair.patch, repair.encoding)


def write_file(path: Path, content: bytes) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(path.resolve(), content)
    except OSError as error:
        raise AdvvalError(f"Cannot write {path}: {error.strerror}. Choose another place.") from None

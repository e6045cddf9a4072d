"""Builds the files that a result gives the user: tests, patches, code and plots."""

import os
from pathlib import PurePosixPath
from typing import TypeAlias

from adversarial_validator.records import Result, StopReason, Verdict
from adversarial_validator.records.improving import ImproveResult
from adversarial_validator.records.writing import WriteResult
from adversarial_validator.reports.plot import render_plot
from adversarial_validator.reports.pytest_file import has_tests, render_tests
from adversarial_validator.source.paste_lines import as_pasted
from adversarial_validator.source.patches import make_patch

Files: TypeAlias = dict[str, tuple[str, bytes]]
"""The name and content of each file, by label. A file that the result lacks is empty."""


def patch_bytes(patch: str | None, encoding: str) -> bytes:
    """Encode a patch: the file names as the system does, and the hunks as the source file does."""
    if not patch:
        return b""
    old_name, new_name, hunks = patch.split("\n", 2)
    return os.fsencode(f"{old_name}\n{new_name}\n") + hunks.encode(encoding)


def validation_files(result: Result, pasted: str = "") -> Files:
    """Return the tests, the patch and the code. The patch applies to `pasted`, if that is given."""
    module = _module_of(result.target)
    label = "repaired" if result.fixed_source else "code"
    code = (result.fixed_source or result.source).encode(result.encoding, "backslashreplace")
    files = {
        "tests": (f"test_{module.stem}.py", _tests_of(result)),
        "patch": (f"{module.stem}.patch", patch_bytes(result.patch, result.encoding)),
        # A paste's code starts with blank lines where it had prose or a fence.
        label: (f"{module.stem}.py", code.lstrip(b"\n") if pasted else code),
    }
    if pasted and result.fixed_source:
        repaired = as_pasted(pasted, result.source, result.fixed_source)
        patch = make_patch(pasted, repaired, module.name)
        files["patch"] = f"{module.stem}.patch", patch_bytes(patch, result.encoding)
        # A browser turns every line end into LF, so we cannot tell which the user's file has.
        before, after = (text.replace("\n", "\r\n") for text in (pasted, repaired))
        patch = make_patch(before, after, str(module))
        files["crlf_patch"] = f"{module.stem}.crlf.patch", patch.encode()
    return files


def _tests_of(result: Result) -> bytes:
    tests = render_tests(result, None) if has_tests(result) else ""
    return tests.encode(errors="backslashreplace")


def written_files(result: WriteResult) -> Files:
    module = _module_of(result.target)
    tests = _written_tests(result)
    return {"code": (module.name, result.source.encode()), "tests": (f"test_{module.name}", tests)}


def _written_tests(result: WriteResult) -> bytes:
    """Return the tests to put beside the code, which are empty if there is nothing to assert."""
    if (best := result.best) is None:
        return b""
    verdict = Verdict.BUG if best.bugs else Verdict.PASSED
    validation = Result(
        result.target,
        verdict,
        result.reason,
        StopReason.PASSED,
        source=best.source,
        suite=best.suite,
    )
    return _tests_of(validation)


def improved_files(result: ImproveResult) -> Files:
    name = result.target.rpartition("::")[2]
    best = (result.improved_source or "").encode(result.encoding)
    plot = "" if result.baseline is None else render_plot(result)
    return {
        "patch": (f"{name}.patch", patch_bytes(result.patch, result.encoding)),
        "best": (f"{_module_of(result.target).stem}_improved.py", best),
        "plot": (f"{name}.svg", plot.encode()),
    }


def _module_of(target: str) -> PurePosixPath:
    return PurePosixPath(target.rpartition("::")[0])

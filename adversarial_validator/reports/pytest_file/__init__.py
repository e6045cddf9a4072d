"""A result's tests, as a pytest file that needs nothing of advval's to run."""

import re
import subprocess
import sys
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain
from pathlib import Path

from adversarial_validator.records import Origin, Result
from adversarial_validator.reports.pytest_file.earlier import EarlierTests
from adversarial_validator.reports.pytest_file.functions import PREFIXES, FunctionWriter
from adversarial_validator.reports.pytest_file.loading import ImportWriter
from adversarial_validator.reports.pytest_file.naming import own_name
from adversarial_validator.reports.pytest_file.scope import FileScope, is_helper
from adversarial_validator.source.outline import called_name

MARK = "# Written by advval, which may replace this file. Delete this line to keep your edits."
_RUFF = (("check", "--fix-only", "--no-unsafe-fixes", "--extend-select=I001,F401"), ("format",))


def has_tests(result: Result) -> bool:
    return bool(result.suite.checks or result.suite.properties)


def is_ours(content: bytes) -> bool:
    return content.startswith(MARK.encode())


def render_tests(result: Result, destination: Path | None) -> str:
    """Return the test file of one function. With no destination, it is for the current folder."""
    return render_module_tests([result], destination)


def render_module_tests(
    results: Sequence[Result],
    destination: Path | None,
    helpers: str = "",
    *,
    has_namesakes: bool = False,
    earlier: EarlierTests | None = None,
) -> str:
    """Return one test file for several functions of one module.

    It imports its helpers from the module `helpers`, if given, and keeps the `earlier` tests of the
    module's other functions.
    """
    earlier = earlier or EarlierTests()
    owners = earlier.owners
    results = [result for result in results if has_tests(result)]
    wanted = [r for r in results if not _is_detail(r) or owner_of(r) in owners.values()]
    results = wanted or results
    if not results:
        return f"{MARK}\n# The run found nothing to assert.\n"

    replaced = {"", *map(owner_of, results)}
    kept = earlier.texts([test for test, owner in owners.items() if owner not in replaced])
    needed = earlier.needs(kept) - kept.keys()
    imported = dict(earlier.imports(needed))
    # A helper is called `same_` where the user has a `same`, and it must keep that name.
    bare = {name: name.rstrip("_") for name in needed - imported.keys()}
    ours = {name: helper for name, helper in bare.items() if is_helper(helper)}
    support = earlier.texts(needed - ours.keys())

    suites = [result.suite for result in results]
    variables = [name for suite in suites for each in suite.properties for name in each.strategies]
    variables += re.findall(r"(\w+) := ", "\n".join(c.call for s in suites for c in s.checks))
    lines = [*(line for s in suites for line in s.imports), *imported.values()]
    scope = FileScope(lines, [*variables, *support, *(set(ours.values()) - ours.keys())], helpers)
    for helper in ours.values():
        scope.use(helper)

    folder = destination.resolve().parent if destination else Path.cwd().resolve()
    needs_of_kept = [replace(suites[0], variables=tuple(earlier.variables))] if kept else []
    importer = ImportWriter(scope, [*suites, *needs_of_kept], folder, has_namesakes=has_namesakes)
    writer = FunctionWriter(scope, results, kept, is_confined=importer.is_confined)
    by_owner = {owner: [kept[t] for t in kept if owners[t] == owner] for owner in owners.values()}
    builders = [*support.values(), *writer.builders.definitions()]
    for result in results:
        by_owner.setdefault(owner_of(result), []).extend(writer.blocks(result))
    tests = [*builders, *chain(*by_owner.values())]

    imports, later = importer.blocks()
    origins = {check.origin for suite in suites for check in suite.checks}
    kept_prefixes = {test.split("_")[1] for test in kept}
    legend = [
        f"# test_{prefix}_*: {meaning}."
        for origin, (prefix, meaning) in PREFIXES.items()
        if origin in origins or prefix in kept_prefixes
    ]
    top = "\n".join([MARK, *legend, "", imports])
    return formatted("\n\n\n".join([top, *scope.helpers(), *later, *tests]) + "\n", destination)


def render_helpers(names: Iterable[str], destination: Path) -> str:
    """Return the module of helpers that a folder's test files share."""
    scope = FileScope((), ())
    for name in filter(is_helper, names):
        scope.use(name)
    top = "\n".join([MARK, "", *scope.own_imports()])
    return formatted("\n\n\n".join([top, *scope.helpers()]) + "\n", destination)


def formatted(text: str, destination: Path | None) -> str:
    """Return the text as the project's own ruff settings lay it out, or unchanged if ruff fails."""
    place = ["--stdin-filename", str(destination.resolve())] if destination else ["--isolated"]
    content = text.encode(errors="backslashreplace")
    for step in _RUFF:
        # With -P, a ruff.py in the working folder cannot stand in for it.
        command = [sys.executable, "-P", "-m", "ruff", *step, "--no-cache", "--quiet", *place, "-"]
        done = subprocess.run(command, input=content, capture_output=True, check=False)
        content = done.stdout if done.returncode == 0 and done.stdout else content
    return content.decode()


def owner_of(result: Result) -> str:
    return called_name(own_name(result))


def _is_detail(result: Result) -> bool:
    """Return whether this is a private function with no bug and no stated behaviour to test."""
    name = re.split(r"[.:]", result.target)[-1]
    origins = {check.origin for check in result.suite.checks}
    is_promised = result.has_bug or origins & {Origin.USER, Origin.USER_REFERENCE}
    return name.startswith("_") and not name.endswith("__") and not is_promised

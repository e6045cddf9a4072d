"""Finds the files that git ignores, and the constants in them. Both are treated as private."""

import ast
import os
import subprocess
from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path

SHORTEST_SECRET = 4
"""A shorter text cannot be told from an ordinary result."""


def ignored_files(root: Path, files: Collection[Path], target: Path | None = None) -> set[Path]:
    """Return the ignored `files`, which all lie under `root`.

    The user asked for `target`, so the rule that ignores it does not count.
    """
    rules = _rules_for(root, [*files, *filter(None, [target])]) if files else {}
    lifted = rules.get(target) if target else None
    return {file for file, rule in rules.items() if rule != lifted}


def private_constants(tree: ast.AST) -> list[ast.Constant]:
    """Return the constants of an ignored module that could be secrets. Those in types cannot."""
    places = ("annotation", "returns", "slice")
    types = (getattr(node, place, None) for node in ast.walk(tree) for place in places)
    typed = {node for each in types if each for node in ast.walk(each)}
    return [
        node
        for node in ast.walk(tree)
        if isinstance(node, ast.Constant) and node not in typed and _is_long(node.value)
    ]


def _is_long(value: object) -> bool:
    if isinstance(value, str | bytes):
        return len(value) >= SHORTEST_SECRET
    return isinstance(value, int) and 10**7 <= value < 10**1000


def _rules_for(root: Path, files: Collection[Path]) -> dict[Path, object]:
    """Map each ignored file to something that identifies the rule which ignores it."""
    command = ["git", "-c", "core.fsmonitor=false", "check-ignore", "-vz", "--stdin"]
    names = b"\0".join(os.fsencode(f"./{file.relative_to(root)}") for file in files)
    # In a hook, git's variables would describe the repository as seen from another folder.
    variables = {k: v for k, v in os.environ.items() if k not in ("GIT_DIR", "GIT_INDEX_FILE")}
    with suppress(OSError):
        done = subprocess.run(command, cwd=root, input=names, env=variables, capture_output=True)
        if done.returncode in (0, 1):
            fields = os.fsdecode(done.stdout).split("\0")
            rows = (fields[at : at + 4] for at in range(0, len(fields) - 1, 4))
            return {root / name: rule for *rule, name in rows if not rule[-1].startswith("!")}
    return _rules_without_git(files)


def _rules_without_git(files: Iterable[Path]) -> dict[Path, object]:
    found: dict[Path, object] = {}
    for folder in sorted({folder for file in files for folder in file.parents}):
        with suppress(OSError, ValueError):
            if (folder / ".gitignore").is_file():
                from pathspec import GitIgnoreSpec

                lines = (folder / ".gitignore").read_text("utf-8", "replace").splitlines()
                rules = GitIgnoreSpec.from_lines(lines)
                for file in (file for file in files if file.is_relative_to(folder)):
                    if (match := rules.check_file(file.relative_to(folder))).include:
                        found[file] = folder, match.index
    return found

"""Asks git what it ignores, which is treated as private, and what came with the clone."""

import ast
import os
import subprocess
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from adversarial_validator.source.discovery import ignores_in

SHORTEST_SECRET = 4
"""A shorter text cannot be told from an ordinary result."""


def ignored_files(root: Path, files: Collection[Path], target: Path | None = None) -> set[Path]:
    """Return the ignored `files`, which all lie under `root`.

    The user asked for `target`, so the rule that ignores it does not count.
    """
    rules = _rules_for(root, [*files, *filter(None, [target])]) if files else {}
    lifted = rules.get(target) if target else None
    return {file for file, rule in rules.items() if rule != lifted}


def is_committed(path: Path) -> bool:
    """Tell whether the repository around `path`, or the one that GIT_DIR names, tracks it."""
    question = ("ls-files", "--", path.name)
    return any(_ask_git(path.parent, question, env) for env in (_outside_hooks(), os.environ))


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
    names = b"\0".join(os.fsencode(f"./{file.relative_to(root)}") for file in files)
    answer = _ask_git(root, ("check-ignore", "-vz", "--stdin"), _outside_hooks(), names)
    if answer is None:
        return _rules_without_git(files)
    fields = answer.split("\0")
    rows = (fields[at : at + 4] for at in range(0, len(fields) - 1, 4))
    return {root / name: rule for *rule, name in rows if not rule[-1].startswith("!")}


def _rules_without_git(files: Collection[Path]) -> dict[Path, object]:
    folders = sorted({folder for file in files for folder in file.parents})
    return {
        file: (folder, rule)
        for folder in folders
        for patterns in ignores_in(folder)
        for file in files
        if (rule := patterns.rule_against(file)) is not None
    }


def _outside_hooks() -> dict[str, str]:
    """Return the environment less a hook's variables, which make any folder pass for the root."""
    return {k: v for k, v in os.environ.items() if k not in ("GIT_DIR", "GIT_INDEX_FILE")}


def _ask_git(
    folder: Path, question: Sequence[str], env: Mapping[str, str], request: bytes = b""
) -> str | None:
    """Return what git prints, or None if there is no git or no repository."""
    command = ["git", "-c", "core.fsmonitor=false", *question]
    try:
        done = subprocess.run(command, cwd=folder, input=request, env=env, capture_output=True)
    except OSError:
        return None
    return os.fsdecode(done.stdout) if done.returncode in (0, 1) else None

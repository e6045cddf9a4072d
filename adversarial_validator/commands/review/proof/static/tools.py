"""Running our own copies of ruff and ty, and telling their new diagnostics from the old.

Nothing in the project can configure the tools.
"""

import ast
import json
import re
import subprocess
import sys
from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path

from adversarial_validator.errors import AdvvalError
from adversarial_validator.project.git.versions import Versions
from adversarial_validator.sandbox.temporary import temporary_folder
from adversarial_validator.source.files import split_lines
from adversarial_validator.source.outline import last_line, last_name
from adversarial_validator.source.trees import Tree

_SECONDS = 120
_PYTHON = "3.13"
_SUPPRESSION = re.compile(r"\b(?:ty|type): *ignore")


@dataclass(frozen=True)
class Hit:
    """One diagnostic of a tool."""

    file: str
    line: int
    code: str
    message: str
    tree: Tree = field(compare=False)

    @property
    def text(self) -> str:
        """Return the flagged line, without its indentation."""
        return "".join(split_lines(self.tree.text)[self.line - 1 : self.line]).strip()

    @property
    def statements(self) -> list[ast.stmt]:
        """Return the statements that contain the flagged line, outermost first."""
        found = (node for node in self.tree.parents if isinstance(node, ast.stmt))
        return [node for node in found if node.lineno <= self.line <= last_line(node)]

    @property
    def function(self) -> str:
        return self.tree.name_at(self.statements[-1]) if self.statements else ""

    @property
    def may_not_fail(self) -> bool:
        """Return whether an error here may be caught or expected, or the line may never run."""
        for statement in self.statements:
            match statement:
                case ast.Try(body=body, handlers=[_, *_]) if self.line <= last_line(body[-1]):
                    return True
                case ast.With(items=items) if any(_expects_error(i.context_expr) for i in items):
                    return True
                case ast.If(test=test) if last_name(test) in ("TYPE_CHECKING", "hasattr"):
                    return True
        # An annotation is often a string, or is never evaluated.
        return any(
            f"`{node.id}`" in self.message and self.tree.is_in_annotation(node)
            for node in self.tree.parents
            if isinstance(node, ast.Name) and node.lineno == self.line
        )


def _expects_error(manager: ast.expr) -> bool:
    return last_name(manager).startswith(("raises", "assertRaises", "suppress"))


def run_ruff(texts: Mapping[str, str], rules: Iterable[str]) -> list[Hit]:
    """Run ruff on `texts`, which holds each file's source by its path from the project's root."""
    options = ["--isolated", "--no-cache", "--ignore-noqa", f"--select={','.join(rules)}"]
    options += [f"--target-version=py{_PYTHON.replace('.', '')}"]
    with temporary_folder("advval-ruff-") as folder:
        return _run("ruff", options, folder, texts, texts)


def run_ty(
    texts: Mapping[str, str], checked: Collection[str], roots: Iterable[str], rules: Iterable[str]
) -> list[Hit]:
    """Check some of the files in `texts`. `roots` are the folders from which they are imported."""
    with temporary_folder("advval-ty-") as folder:
        # With no libraries, the result depends on the project alone.
        (folder / "empty" / "lib" / f"python{_PYTHON}" / "site-packages").mkdir(parents=True)
        (folder / "ty.toml").touch()
        options = ["--python=../empty", "--config-file=../ty.toml", f"--python-version={_PYTHON}"]
        options += ["--ignore=all", *(f"--error={rule}" for rule in rules)]
        options += [f"--extra-search-path=./{root}" for root in roots]
        unsilenced = {name: _SUPPRESSION.sub("", text) for name, text in texts.items()}
        return _run("ty", options, folder, unsilenced, checked)


def _run(
    tool: str,
    options: Sequence[str],
    folder: Path,
    texts: Mapping[str, str],
    checked: Collection[str],
) -> list[Hit]:
    if not checked:
        return []
    project = folder / "project"
    # With -P, a file of the project cannot stand in for the tool.
    command = [sys.executable, "-P", "-m", tool, "check", "--exit-zero", "--output-format=gitlab"]
    # A file that is named is checked even in a folder that the tool leaves out, such as `build`.
    command += [*options, f"@{folder / 'files.txt'}"]
    # The tools cannot report on a name that has a line break, or that is not UTF-8.
    saved = {n: n if n.isprintable() else f"renamed-{at}.py" for at, n in enumerate(texts)}
    try:
        (folder / "files.txt").write_text("\n".join(f"./{saved[n]}" for n in checked), "utf-8")
        for name, text in texts.items():
            (project / saved[name]).parent.mkdir(parents=True, exist_ok=True)
            (project / saved[name]).write_text(text, "utf-8", "replace")
        done = subprocess.run(
            command, cwd=project, env={}, input=b"", capture_output=True, timeout=_SECONDS
        )
        if done.returncode:
            raise ValueError(" ".join(done.stderr.decode(errors="replace").split())[:300])
        rows = json.loads(done.stdout)
    except (OSError, ValueError, subprocess.TimeoutExpired) as error:
        raise AdvvalError(
            f"{tool} failed: {error}. Run `{sys.executable} -m pip install --upgrade {tool}`."
        ) from error
    names, tree_of = {path: name for name, path in saved.items()}, cache(Tree)
    return [
        Hit(
            file=label,
            line=row["location"]["positions"]["begin"]["line"],
            code=row["check_name"],
            message=row["description"].removeprefix(f"{row['check_name']}: ").rstrip(". "),
            tree=tree_of(texts[label]),
        )
        for row in rows
        if (label := names.get(row["location"]["path"]))
    ]


_IDENTITIES: tuple[Callable[[Hit], Hashable], ...] = (
    lambda hit: (hit.file, hit.function, hit.code, hit.text),
    lambda hit: (hit.code, hit.text),
    lambda hit: (hit.file, hit.function, hit.code, hit.message),
)
"""A diagnostic is an old one if it stayed in place, if it moved, or if its line was reworded."""


def new_hits(versions: Versions, before: Sequence[Hit], after: Sequence[Hit]) -> list[Hit]:
    renamed = {file.path_before: file.path for file in versions.files}
    old = [replace(hit, file=renamed.get(hit.file, hit.file)) for hit in before]
    # Unchanged lines come first, so that of two copies the one that was already there is matched.
    new = sorted(after, key=lambda hit: is_on_changed_line(versions, hit))
    for identity in _IDENTITIES:
        old, new = _unmatched(old, new, identity), _unmatched(new, old, identity)
    return sorted(new, key=lambda hit: (hit.file, hit.line, hit.message))


def is_on_changed_line(versions: Versions, hit: Hit) -> bool:
    return any(file.path == hit.file and hit.line in file.added_lines for file in versions.files)


def _unmatched(
    these: Sequence[Hit], those: Sequence[Hit], identity: Callable[[Hit], Hashable]
) -> list[Hit]:
    spare = Counter(map(identity, those))
    left = []
    for hit in these:
        spare[identity(hit)] -= 1
        if spare[identity(hit)] < 0:
            left.append(hit)
    return left

"""Keeps secrets inside the sandbox, since what comes out reaches tests, logs and prompts.

The secrets are the values of the user's variables, and the constants of the ignored modules
that the code has loaded. A value comes out as `${NAME}`, and a part of a secret as a mark such
as `${local.py[3:20]}`. Each goes back in as itself, so results still compare as they would.
"""

import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import Any

from ..source.ignored import ignored_files
from .confinement.access import files_under
from .model import Outcome, Program
from .secret import PIECE, Secret, constants_in

PART_MARK = re.compile(r"\$\{([\w./-]+)\[(\d{1,9}):(\d{1,9})\]\}")
# A string, an object's own `repr` or a long integer. The rest of a value is syntax.
_DATA = re.compile(r""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|<[^'"]*|(?<![\w.])\d{8,}(?![\w.])""")
# The group is text between marks, quotes and escapes, which reads the same however it is quoted.
_PLAIN = re.compile(r"""\$\{\S+?\}|\\+(?:x\w\w|u\w{4}|[nrt])?|((?:(?!\$\{)[^\\'"\x00-\x1f])+)""")
_CALL_FIELDS = ("calls", "expectations")
_PROJECT_MARKS = (".git", "pyproject.toml", "advval-answers.toml")


class Mask:
    """Hides secrets in outcomes, and restores them in the calls that are sent back in."""

    def __init__(self, variables: Mapping[str, str], public: Sequence[str | Path]) -> None:
        """Text in a `public` string, or in the code of a `public` folder, is no secret."""
        self._variables = dict(sorted(variables.items(), key=lambda pair: -len(pair[1])))
        self._secrets = {name: Secret([value]) for name, value in variables.items()}
        self._public = public
        self._program = Program("", "")
        self._seen: set[Path] = set()
        self._code_in = cache(self._read_code)

    def use(self, program: Program) -> None:
        """Switch to `program`. Its source and its project's code count as public too."""
        self._program = program

    def learn(self, files: Iterable[Path]) -> None:
        """Treat the constants of any git-ignored module among `files` as secrets."""
        by_project: dict[Path, list[Path]] = {}
        for file in set(files) - self._seen:
            by_project.setdefault(_project_of(file.parent), []).append(file)
            self._seen.add(file)
        for root, own in by_project.items():
            for file in self._ignored(root, own):
                name = re.sub(r"[^\w./-]", "_", file.relative_to(root).as_posix())
                self._secrets[name] = Secret(constants_in(file))

    def hide(self, outcome: Outcome) -> Outcome:
        if not self._secrets:
            return outcome
        changed, in_data = outcome.changed_arguments, self._hide_in_data
        return replace(
            outcome,
            value=in_data(outcome.value),
            message=self._hide(outcome.message),
            printed=self._hide(outcome.printed),
            outside_use=self._hide(outcome.outside_use),
            missing_variable=self._hide(outcome.missing_variable),
            missing_file=self._hide(outcome.missing_file),
            diverted_log=self._hide(outcome.diverted_log),
            changed_arguments=changed and in_data(changed),
            fake_calls=tuple(
                call._replace(arguments=in_data(call.arguments), answer=in_data(call.answer))
                for call in outcome.fake_calls
            ),
        )

    def resembles_secret(self, text: str) -> bool:
        """Return whether `text` holds even a short part of a secret, as a search's input may."""
        parts = (part for secret in self._secrets.values() for part in secret.short_parts(text))
        return not all(map(self._is_public, parts))

    def reveal(self, fields: Mapping[str, object]) -> dict[str, object]:
        return {k: self._reveal(part) if k in _CALL_FIELDS else part for k, part in fields.items()}

    def _hide_in_data(self, source: str) -> str:
        return _DATA.sub(lambda data: self._hide(data[0]), source)

    def _hide(self, text: str) -> str:
        for name, value in self._variables.items():
            for spelling in (repr(f'"{value}')[2:-1], repr(value)[1:-1], value):
                if len(value) >= PIECE and spelling in text and not self._is_public(value):
                    text = text.replace(spelling, f"${{{name}}}")
        for name in sorted(self._secrets):
            text = self._hide_parts(text, name)
        return text

    def _hide_parts(self, text: str, name: str) -> str:
        secret = self._secrets[name]

        def mark(part: str) -> str:
            if self._is_public(part):
                return part
            start = secret.text.index(part)
            place = "" if part == self._variables.get(name) else f"[{start}:{start + len(part)}]"
            return f"${{{name}{place}}}"

        return _PLAIN.sub(lambda run: secret.replace(run[0], mark) if run[1] else run[0], text)

    def _reveal(self, part: Any) -> Any:
        if isinstance(part, list | tuple):
            return [self._reveal(each) for each in part]
        if not isinstance(part, str) or "${" not in part:
            return part
        for name, value in self._variables.items():
            part = part.replace(f"${{{name}}}", _escaped(value))
        return PART_MARK.sub(self._reveal_part, part)

    def _reveal_part(self, mark: re.Match[str]) -> str:
        name = mark[1]
        if name not in self._secrets and ".." not in name:  # Another sandbox may have made it.
            files = (_project_of(root) / name.lstrip("/") for root in self._program.roots)
            self.learn(file for file in files if file.suffix == ".py" and file.is_file())
        part = self._secrets.get(name, Secret([])).text[int(mark[2]) : int(mark[3])]
        # The search edits its inputs, and an edited mark could name a part too short to mask.
        return part if part and self._hide_parts(part, name) == mark[0] else mark[0]

    def _is_public(self, text: str) -> bool:
        places = (self._program.source, *self._public, *map(_project_of, self._program.roots))
        return any(text in (p if isinstance(p, str) else self._code_in(p)) for p in places)

    def _read_code(self, root: Path) -> str:
        files = {Path(file) for file, _ in files_under(root) if file.name.endswith(".py")}
        texts = []
        is_installed = "site-packages" in root.parts  # Our own harness, in an ignored venv.
        for file in files if is_installed else files - self._ignored(root, list(files)):
            with suppress(OSError):
                texts.append(file.read_text("utf-8", "replace"))
        # A secret that once got into an emitted test has not become public by that.
        return "\0".join(text for text in texts if not text.startswith("# Written by advval"))

    def _ignored(self, root: Path, files: Sequence[Path]) -> set[Path]:
        # A program that only runs a project's tests has no path, so its first root stands in.
        folder = next(iter(self._program.roots), root)
        target = (self._program.path or folder / "any.py").resolve()
        return ignored_files(root, files, target if target.is_relative_to(root) else None)


@cache
def _project_of(folder: Path) -> Path:
    folders = (folder := folder.resolve(), *folder.parents)
    return next((f for f in folders if any((f / m).exists() for m in _PROJECT_MARKS)), folder)


def _escaped(value: str) -> str:
    """Escape `value` so that it can stand between either kind of quotes."""
    return repr(f'"{value}')[2:-1].replace('"', '\\"')

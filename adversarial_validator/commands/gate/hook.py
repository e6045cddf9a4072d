"""Installing the pre-push hook, while keeping any hook that is already there."""

import os
import re
import shlex
import sys
from dataclasses import dataclass
from pathlib import Path

from adversarial_validator.commands.gate.history import note_install
from adversarial_validator.errors import AdvvalError
from adversarial_validator.project.git.repository import Repository
from adversarial_validator.storage import write_atomically

LINE = (
    'refs=$(mktemp) && cat >"$refs" && exec <"$refs" 9<"$refs" && rm "$refs" && '
    'advval gate pre-push -- "$@" <&9 || exit 1'
)
"""The line to add to a hook that we cannot edit. Later lines can still read standard input."""

_OTHER = "pre-push.before-advval"
_MARK = b"# Written by `advval gate install`."
_SCRIPT = """\
#!/bin/sh
{mark}
python={python}
refs=$(cat; echo .)
other="$(dirname "$0")/{other}"
status=0
if [ -x "$other" ]; then
    printf %s "${{refs%.}}" | "$other" "$@" || status=$?
fi
# -P keeps the project's own files from standing in for advval.
if ! printf %s "${{refs%.}}" | "$python" -P -m adversarial_validator gate pre-push -- "$@"; then
    "$python" -P -c 'import adversarial_validator' 2>/dev/null ||
        echo 'advval is gone, so this push is refused.' \\
            'Install advval again, then run: advval gate install' >&2
    exit 1
fi
exit $status
"""
_OWN_FOLDER = re.compile(rb"""dirname (-- )?"?\$\{?0|\$\{0%/\*\}""")
_OWN_NAME = re.compile(
    rb"\$\{?0|basename|BASH_SOURCE|argv\[[01]\]|__file__|__FILE__|__filename|PROGRAM_NAME|\0|"
    rb"^\s*(\.|source)\s",
    re.MULTILINE,
)


@dataclass(frozen=True)
class Installation:
    hook: Path
    other: Path | None = None
    """The hook that was there before, and still runs."""
    obstacle: str = ""
    """Why nothing was written. The user must then add `LINE` by hand."""


def install(repository: Repository) -> Installation:
    folder = repository.git_path("--git-path", "hooks")
    try:
        installation = _install(repository, folder)
    except OSError as error:
        raise AdvvalError(
            f"Cannot write a hook in {folder}: {error.strerror}. "
            "Make it a writable folder, or change core.hooksPath."
        ) from None
    note_install(repository)
    return installation


def _install(repository: Repository, folder: Path) -> Installation:
    hook, other = folder / "pre-push", folder / _OTHER
    python = shlex.quote(sys.executable)
    # pre-commit moves a hook that it finds to pre-push.legacy, and goes on running it.
    ours = next((p for p in (hook, folder / "pre-push.legacy") if _MARK in _content(p)), None)
    if not ours and b"advval gate pre-push" in _content(hook) and os.access(hook, os.X_OK):
        return Installation(hook)
    if obstacle := _sharing(repository, folder) or ("" if ours else _clash(hook, other)):
        return Installation(hook, obstacle=obstacle)
    if ours:
        # Only this line changes, as the user may have added others.
        line = os.fsencode(f"python={python}")
        script = re.sub(rb"(?m)^python=.*$", lambda _: line, _content(ours), count=1)
    else:
        script = os.fsencode(_SCRIPT.format(mark=_MARK.decode(), python=python, other=_OTHER))
        folder.mkdir(parents=True, exist_ok=True)
        _keep_out_of_commits(repository, folder)
    draft = folder / ".advval-draft"
    write_atomically(draft, script)
    draft.chmod(0o755)
    if not ours and os.path.lexists(hook):
        hook.replace(other)
    draft.replace(ours or hook)
    return Installation(ours or hook, other if os.access(other, os.X_OK) else None)


def _sharing(repository: Repository, folder: Path) -> str:
    """Return why other people or repositories may share the hooks folder, or "" if none do."""
    real = folder.resolve()
    if real.is_relative_to(repository.git_path("--git-common-dir").resolve()):
        return ""
    if real.is_relative_to(repository.root):
        prefix = "" if real == repository.root else f"{real.relative_to(repository.root)}/"
        is_tracked = any(name.startswith(prefix) for name in repository.fields("ls-files", "-z"))
        return "its folder is tracked" if is_tracked else ""
    scope = repository.attempt("config", "--show-scope", "--get", "core.hooksPath").stdout
    is_own = scope.startswith((b"local", b"worktree")) and not folder.is_symlink()
    return "" if is_own else "other repositories may share its folder"


def _clash(hook: Path, other: Path) -> str:
    """Return why the existing hook cannot be moved aside, or "" if it can."""
    if not os.path.lexists(hook):
        return ""
    if os.path.lexists(other) and _content(other) != _content(hook):
        return f"another hook is there, and {_OTHER} is taken"
    if _OWN_NAME.search(_OWN_FOLDER.sub(b"", _content(hook))):
        return "the hook that is there may depend on its own name, so it cannot be moved"
    return ""


def _keep_out_of_commits(repository: Repository, folder: Path) -> None:
    """Make git ignore our hook if it lies in the working tree, where it would be a change."""
    real, common = folder.resolve(), repository.git_path("--git-common-dir").resolve()
    if real.is_relative_to(repository.root) and not real.is_relative_to(common):
        name = (real / "pre-push").relative_to(repository.root).as_posix()
        pattern = re.sub(r"[][*?\\]", r"\\\g<0>", name)
        (common / "info").mkdir(exist_ok=True)
        with (common / "info" / "exclude").open("ab") as file:
            file.write(os.fsencode(f"\n/{pattern}\n/{pattern}.before-advval\n"))


def _content(path: Path) -> bytes:
    return path.read_bytes() if path.is_file() else b""

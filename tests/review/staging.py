"""Two versions of a small project, with no repository."""

from textwrap import dedent

from adversarial_validator.project.git.change import FileChange
from adversarial_validator.project.git.versions import Versions


def stage_of(folder, before, after):
    """Both map paths to text. `after` lists only what changes, with None for a deletion."""
    old, new = (
        {
            name: dedent(text).lstrip("\n").encode()
            for name, text in side.items()
            if text is not None
        }
        for side in (before, before | after)
    )
    for side, contents in (("before", old), ("after", new)):
        for name, content in ({"pyproject.toml": b""} | contents).items():
            (folder / side / name).parent.mkdir(parents=True, exist_ok=True)
            (folder / side / name).write_bytes(content)
    files = tuple(FileChange(name, old.get(name), new.get(name)) for name in sorted(after))
    return Versions(folder / "before", folder / "after", files)

"""Small helpers for the text of a change and of its findings."""

from adversarial_validator.project.git.change import FileChange


def is_code(file: FileChange) -> bool:
    """Return whether the file is Python that can run, and not a stub or a link."""
    return file.is_python and not file.path.endswith(".pyi") and "link" not in file.special


def line_now(file: FileChange, old_line: int) -> int:
    """Return the line of the new version that corresponds to `old_line` of the old one."""
    if file.after is None:
        return old_line
    line = old_line
    for hunk in file.hunks:
        if old_line in hunk.old:
            line = hunk.new.start
        elif hunk.old.stop <= old_line:
            line = old_line + hunk.new.stop - hunk.old.stop
    return max(1, min(line, file.new_text.rstrip("\n").count("\n") + 1))


def clipped(text: str, most: int = 200) -> str:
    return text if len(text) <= most else text[: most - 3] + "..."


def one_line(text: str, most: int = 160) -> str:
    return clipped(" ".join(text.split()), most)

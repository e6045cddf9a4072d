"""Small questions about the text of a change."""

from adversarial_validator.project.git.change import FileChange


def is_code(file: FileChange) -> bool:
    """Python that runs, unlike a stub or a link."""
    return file.is_python and not file.path.endswith(".pyi") and "link" not in file.special


def line_now(file: FileChange, old_line: int) -> int:
    """Where a line of the old version was, counted in the new."""
    if file.after is None:
        return old_line
    line = old_line
    for hunk in file.hunks:
        if old_line in hunk.old:
            line = hunk.new.start
        elif hunk.old.stop <= old_line:
            line = old_line + hunk.new.stop - hunk.old.stop
    return max(1, min(line, file.new_text.rstrip("\n").count("\n") + 1))


def brief(text: str, most: int = 160) -> str:
    text = " ".join(text.split())
    return text if len(text) <= most else text[: most - 3] + "..."

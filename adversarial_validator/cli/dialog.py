"""Talks to the user on standard error, which leaves standard output to the results."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from adversarial_validator.reports.text import printable

_PLAIN_PROGRESS_STEPS = 5


def say(*lines: str) -> None:
    """Print each of `lines`, with any control character or line break in it escaped."""
    print("\n".join(map(printable, lines)), file=sys.stderr, flush=True)


def is_interactive() -> bool:
    return sys.stdin is not None and sys.stdin.isatty() and sys.stderr.isatty()


def ask(question: str, key: str = "") -> str | None:
    """Return one line from the user, or None at the end of input. `key` answers without Enter."""
    with _ending_lines_at(key):
        print(printable(question), end=" ", file=sys.stderr, flush=True)
        line = sys.stdin.buffer.read(1)
    if line in (b"", key.encode()):
        say("")
        return line.decode() or None
    if line != b"\n":
        line += sys.stdin.buffer.readline()
    return line.decode(sys.stdin.encoding, "replace").strip()


@contextmanager
def _ending_lines_at(key: str) -> Iterator[None]:
    """Have the terminal hand over a line at `key` too. Unlike raw mode, this keeps its editing."""
    if not (key and sys.stdin.isatty()):
        yield
        return
    import termios  # Windows lacks these two, and must get as far as the advice to use WSL.
    import tty

    usual, changed = termios.tcgetattr(sys.stdin), termios.tcgetattr(sys.stdin)
    changed[tty.CC][termios.VEOL] = key.encode()
    try:
        termios.tcsetattr(sys.stdin, termios.TCSANOW, changed)
        yield
    finally:
        termios.tcsetattr(sys.stdin, termios.TCSANOW, usual)


def yes_or_no(answer: str) -> bool | None:
    return {"y": True, "yes": True, "n": False, "no": False}.get(answer.strip().lower())


def ask_yes_or_no(question: str, *, default: bool) -> bool:
    while answer := ask(f"{question} [{'Y/n' if default else 'y/N'}]"):
        if (choice := yes_or_no(answer)) is not None:
            return choice
        say("Please answer y or n.")
    return default


class TerminalDialog:
    """Asks before set-up downloads anything. With no terminal, only `assume_yes` agrees."""

    def __init__(self, assume_yes: bool) -> None:
        self._assume_yes = assume_yes

    def confirm(self, question: str) -> bool:
        if self._assume_yes:
            say(f"{question} Yes (--yes).")
            return True
        if not is_interactive():
            return False
        return ask_yes_or_no(question, default=False)

    def say(self, message: str) -> None:
        say(message)

    @contextmanager
    def progress(self, label: str) -> Iterator[Callable[[int, int], None]]:
        """Yield a function that takes the completed and the total bytes."""
        if sys.stderr.isatty():
            with _progress_bar(label) as update:
                yield update
        else:
            yield _progress_lines(label)


@contextmanager
def _progress_bar(label: str) -> Iterator[Callable[[int, int], None]]:
    from rich import progress
    from rich.console import Console
    from rich.filesize import decimal

    with progress.Progress(
        progress.TextColumn("{task.description}", markup=False),
        progress.BarColumn(bar_width=24),
        progress.TextColumn("{task.fields[size]}"),
        progress.TimeElapsedColumn(),
        console=Console(stderr=True),
        redirect_stdout=False,
    ) as bar:
        task = bar.add_task(printable(label), total=None, size="")

        def update(completed: int, total: int) -> None:
            if total:
                size = f"{decimal(completed)} of {decimal(total)}"
                bar.update(task, completed=completed, total=total, size=size)

        yield update
        bar.update(task, completed=1, total=1)


def _progress_lines(label: str) -> Callable[[int, int], None]:
    say(label)
    steps_shown = 0

    def update(completed: int, total: int) -> None:
        nonlocal steps_shown
        steps = completed * _PLAIN_PROGRESS_STEPS // total if total else 0
        if steps > steps_shown:
            steps_shown = steps
            say(f"  {completed / 1e6:,.0f} of {total / 1e6:,.0f} MB")

    return update

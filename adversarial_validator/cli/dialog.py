"""Talks to the user on standard error, which leaves standard output to the results."""

import sys
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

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

    def progress(self, label: str) -> AbstractContextManager[Callable[[int, int], None]]:
        if not sys.stderr.isatty():
            return nullcontext(_progress_lines(label))
        from adversarial_validator.cli.live import download_bar

        return download_bar(label)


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

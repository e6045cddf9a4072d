"""Progress that moves on a terminal. This loads Rich, so import it only when there is one."""

import time
from collections.abc import Iterator
from contextlib import contextmanager

from rich import progress
from rich.console import Console
from rich.filesize import decimal
from rich.live import Live
from rich.spinner import Spinner
from rich.text import Text

from adversarial_validator.events import AgentStarted, Event, RoundStarted, TokensWritten
from adversarial_validator.models.protocols import ByteProgress
from adversarial_validator.records import Role
from adversarial_validator.reports.steps import brief_line, step_in_words
from adversarial_validator.reports.text import printable

_COLOURS = {
    Role.GENERATOR: "cyan",
    Role.ADVERSARY: "magenta",
    Role.REFINER: "green",
    Role.WRITER: "blue",
    Role.CRITIC: "yellow",
    Role.WORKER: "blue",
    Role.REVIEWER: "yellow",
    Role.JUDGE: "cyan",
}


class LiveProgress:
    """One moving line for the agent at work. `keeps_steps` leaves the finished steps above it."""

    def __init__(self, *, keeps_steps: bool) -> None:
        self._keeps_steps = keeps_steps
        self._target = self._activity = self._speed = ""
        self._role, self._round = Role.GENERATOR, 0
        self._began = time.monotonic()
        self._console = Console(stderr=True)
        self._spinner = Spinner("line" if self._console.options.ascii_only else "dots")
        self._live = Live(
            console=self._console,
            get_renderable=self._status,
            transient=True,
            refresh_per_second=8,
            redirect_stdout=False,
        )

    def __call__(self, event: Event) -> None:
        if isinstance(event, RoundStarted):
            self._round = event.number
        elif isinstance(event, AgentStarted):
            self._role, self._activity, self._speed = event.role, brief_line(event.activity), ""
        elif isinstance(event, TokensWritten):
            writing = f"{event.tokens} tokens, {event.tokens_per_second:.1f} tokens/s, "
            self._speed = writing if event.tokens > 1 else "waiting for the model, "
        elif step := step_in_words(event):
            self._speed = ""
            if self._keeps_steps:
                self._console.print(self._line(" ", *step), no_wrap=True, overflow="ellipsis")

    @contextmanager
    def showing(self, target: str, verb: str = "Checking") -> Iterator[None]:
        self._target, self._activity = printable(target), "starting"
        if self._keeps_steps:
            self._console.print(Text.assemble(f"{verb} ", (self._target, "bold")))
        with self._live:
            yield

    @contextmanager
    def paused(self) -> Iterator[None]:
        """Give the terminal back while the user answers a question."""
        self._live.stop()
        try:
            yield
        finally:
            self._live.start()

    def _line(self, mark: str, role: Role, words: str) -> Text:
        agent = (f"{role.title():<9}", _COLOURS[role])
        return Text.assemble(f"{mark} ", (f"round {self._round}  ", "dim"), agent, "  ", words)

    def _status(self) -> Text:
        seconds = time.monotonic() - self._began
        frame = self._spinner.frames[int(seconds * 8) % len(self._spinner.frames)]
        words = self._activity if self._keeps_steps else f"{self._target}: {self._activity}"
        figures = f"  {self._speed}{seconds:.0f} s"
        line = self._line(frame, self._role, words)
        line.truncate(max(self._console.width - len(figures) - 1, 1), overflow="ellipsis")
        return line.append(figures, "dim")


@contextmanager
def download_bar(label: str) -> Iterator[ByteProgress]:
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

"""The pieces that every report at a terminal is made of.

Everything from code or a model passes through `safe`, so it is never markup or an escape.
"""

from collections.abc import Iterable

from rich.console import Console
from rich.text import Text

from adversarial_validator.reports.text import excerpt

_LONGEST_SENTENCE = 1000


def safe(text: str, style: str = "", limit: int = _LONGEST_SENTENCE) -> Text:
    return Text(excerpt(text, limit), style)


def headline(console: Console, verdict: str, colour: str, title: str) -> Text:
    word = f" {verdict.upper()} " if console.color_system else verdict.upper()
    return Text.assemble((word, f"bold reverse {colour}"), " ", safe(title, "bold"))


def print_facts(console: Console, title: str, rows: Iterable[tuple[str, str]]) -> None:
    """Print labelled lines, such as saved paths. They are never wrapped, so they can be copied."""
    if lines := [(safe(label, "dim"), safe(value)) for label, value in rows]:
        console.print(Text.assemble("\n", (title, "bold")), soft_wrap=True)
        width = max(len(label) for label, _ in lines)
        for label, value in lines:
            label.set_length(width)
            console.print(Text.assemble("  ", label, "  ", value), soft_wrap=True)


def highlighted(console: Console, lines: list[str], language: str = "python") -> list[Text]:
    plain = [Text(line) for line in lines]
    if console.no_color or not console.color_system:
        return plain
    from rich.syntax import Syntax

    syntax = Syntax("", language, theme="ansi_dark", background_color="default")
    coloured = list(syntax.highlight("\n".join(lines)).split("\n", allow_blank=True))
    return (coloured + plain[len(coloured) :])[: len(lines)]

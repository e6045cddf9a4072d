"""Turning what people paste into Python: fences, prompts, indentation and odd spaces."""

import ast
import re
import textwrap
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from adversarial_validator.source.files import SourceFile, tree_of

# As in Markdown, a block ends at a fence that is as long as its first, and hardly further right.
_FENCED = re.compile(
    r"^(?P<margin>[ \t]*+)(?P<fence>(?P<mark>[`~])(?P=mark){2,}+)"
    r"[ \t]*+(?P<language>\w*+)[^`\n]*+\n"
    r"(?P<code>.*?)(?:^(?P=margin)? {0,3}(?P=fence)(?P=mark)*+[ \t]*+$|\Z)",
    re.M | re.S,
)
_OTHER_LANGUAGES = {"bash", "console", "diff", "ini", "json", "sh", "shell", "toml", "yaml"}
_PROMPTS = r"(?:(?P<first>>>>|In\s\[\d+\]:)|\.\.\.:?)"
_PROMPTED = re.compile(rf"\s*+{_PROMPTS}(?:\s|$)(?P<code>.*)")
_DEFINES = re.compile(rf"^[^\S\n]*+(?:{_PROMPTS}[^\S\n]++)?(?:async\s++)?def\s", re.M)
# The start of an import, a class, a decorator, a misspelt `def` or an assignment.
_RESEMBLES_BINDING = re.compile(
    r"\s*+(?:import\s|from\s\S++\simport|class\s|@\w|\w++\s++\w++\(.*:\s*+$"
    r"|[A-Za-z_][\w.]*+\s*+(?::[^=]++)?=(?!=))"
)
_FAILURE = re.compile(r"Traceback \(|^\s*+\w*Error\b")
_BINDINGS = (
    *(ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.Import, ast.ImportFrom),
    *(ast.Assign, ast.AnnAssign, ast.AugAssign),
)
_TRIPLE_QUOTES = ('"""', "'''")
_ODD_SPACES = str.maketrans("\u00a0\u2002\u2003\u2009\u202f", " " * 5, "\u200b\ufeff")
_CURLY_QUOTES = str.maketrans("\u201c\u201d\u2018\u2019", "\"\"''")


@dataclass(frozen=True)
class Paste:
    """Tidied code, with a note for each kind of tidying that it needed."""

    code: str
    notes: tuple[str, ...] = ()


def clean_paste(text: str) -> Paste:
    """Tidy the text until it parses. Text that is already Python is left as it is."""
    code = SourceFile(text).text
    notes = []
    for clean, note in _CLEANERS:
        cleaned = clean(code)
        if cleaned == code:
            continue
        if tree_of(code) and not _FENCED.match(code):  # Python reads ~~~python as arithmetic.
            break
        code = cleaned
        notes.append(note)
    return Paste(code if code.endswith("\n") else code + "\n", tuple(dict.fromkeys(notes)))


def bare_line(line: str) -> str:
    """Return the part of a line that is the same before and after tidying."""
    line = line.translate(_ODD_SPACES).translate(_CURLY_QUOTES)
    prompted = _PROMPTED.match(line)
    return (prompted["code"] if prompted else line).strip().removeprefix("# ")


def _binds_a_name(code: str) -> bool:
    """Tell definitions from calls and output. Broken ones count, so that their errors show."""
    if _DEFINES.search(code):
        return True
    if tree := tree_of(code):
        return any(isinstance(node, _BINDINGS) for node in ast.walk(tree))
    lines = code.split("\n")
    return any(map(_RESEMBLES_BINDING.match, lines)) and not any(map(_FAILURE.search, lines))


def _inside_fences(text: str) -> str:
    first = _FENCED.search(text)
    if not first or any(text.count(quotes, 0, first.start()) % 2 for quotes in _TRIPLE_QUOTES):
        return text  # Any fences are in a docstring.
    blocks = [
        block["code"]
        for block in _FENCED.finditer(text)
        if _DEFINES.search(block["code"]) or block["language"].lower() not in _OTHER_LANGUAGES
    ]
    if _DEFINES.search(text) and not any(map(_DEFINES.search, blocks)):
        return text  # The code is outside the fences.
    if len(blocks) == 1:
        return blocks[0]
    blocks = [_without_margin(_without_prompts(block)) for block in blocks]
    return "\n".join(filter(_binds_a_name, blocks))


def _without_prompts(text: str) -> str:
    definition = _DEFINES.search(text)
    if definition and not _PROMPTED.match(definition[0]):
        return text  # Any prompts are in a docstring.
    entries = list(_session_entries(text))
    kept = [
        code
        for code, output in entries
        if not any(map(_FAILURE.search, output))
        and (_binds_a_name(code) or (not output and re.match(r"\w+\.\w+\(", code)))
    ]
    return "\n".join(kept) if entries else text


def _session_entries(text: str) -> Iterator[tuple[str, list[str]]]:
    """Yield what was typed at each prompt, and the lines of output that followed."""
    typed: list[str] = []
    output: list[str] = []
    for line in [*text.split("\n"), ">>>"]:
        prompted = _PROMPTED.match(line)
        if prompted and prompted["first"]:
            if typed:
                yield "\n".join(typed).rstrip() + "\n", output
            typed, output = [prompted["code"]], []
        elif prompted and typed and not output:
            typed.append(prompted["code"])
        elif line.strip():
            output.append(line)


def _without_margin(text: str) -> str:
    # The first line of code sets the margin: comments and strings may lie further left.
    first = re.search(r"^([ \t]*+)[^\s#]", text, re.M)
    if not first or not first[1]:
        return text
    trimmed = "\n".join(line.removeprefix(first[1]) for line in text.split("\n"))
    return trimmed if tree_of(trimmed) else textwrap.dedent(text)


def _without_magics(text: str) -> str:
    return re.sub(r"^(?=%{1,2}[A-Za-z]|![A-Za-z])", "# ", text, flags=re.M)


_MARGIN_NOTE = "Removed the paste's indentation."
# The gentlest come first, as each may also change what is inside a string.
_CLEANERS: tuple[tuple[Callable[[str], str], str], ...] = (
    (_inside_fences, "Took the code from inside the Markdown fences."),
    (_without_prompts, "Removed the prompts, and the calls and output between them."),
    (_without_margin, _MARGIN_NOTE),
    (_without_magics, "Made comments of the notebook's % and ! lines."),
    (lambda text: text.translate(_ODD_SPACES), "Replaced non-breaking and invisible spaces."),
    (_without_margin, _MARGIN_NOTE),
    (lambda text: text.translate(_CURLY_QUOTES), "Replaced curly quotes."),
)

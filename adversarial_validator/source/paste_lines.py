"""From the lines of a tidied paste back to those of the text as it was pasted."""

import difflib
import re

from adversarial_validator.source.files import split_lines
from adversarial_validator.source.paste import bare_line
from adversarial_validator.source.patches import differing


def pasted_line(pasted: str, code: str, line: int) -> int:
    places = _places(split_lines(pasted), split_lines(code))
    return places[min(line, len(places)) - 1] + 1 if places else line


def as_pasted(pasted: str, code: str, repaired: str) -> str:
    """`pasted` with the repair of its `code`, inside the same fences, prompts and margin."""
    lines, old, new = (
        split_lines(pasted.removesuffix("\n") + "\n"),
        *map(split_lines, (code, repaired)),
    )
    places = _places(lines, old)
    for start, stop, new_start, new_stop in reversed(differing(old, new)):
        model = next(at for at in (*range(start, len(old)), *range(start)[::-1]) if old[at].strip())
        margin = _margin(lines[places[model]], old[model], is_first=start < stop)
        written = [margin + each if each.strip() else each for each in new[new_start:new_stop]]
        written[1:] = [each.replace(margin, _continuing(margin), 1) for each in written[1:]]
        at = places[start] if start < stop or not start else places[start - 1] + 1
        lines[at : places[stop - 1] + 1 if start < stop else at] = written
    text = "".join(lines)
    return text if pasted.endswith("\n") else text.removesuffix("\n")


def _places(pasted: list[str], code: list[str]) -> list[int]:
    """Of each line of the code. One that the tidying added goes with the line before it."""
    matcher = difflib.SequenceMatcher(
        None, [*map(bare_line, code)], [*map(bare_line, pasted)], False
    )
    found = {a + n: b + n for a, b, size in matcher.get_matching_blocks() for n in range(size)}
    places: list[int] = []
    for at in range(len(code)):
        places.append(found.get(at, places[-1] if places else 0))
    return places


def _margin(pasted: str, code: str, *, is_first: bool) -> str:
    margin = pasted.rstrip()[: max(0, len(pasted.rstrip()) - len(code.rstrip()))]
    return margin if is_first else _continuing(margin)


def _continuing(margin: str) -> str:
    return re.sub(
        r"In \[\d+\]:", lambda prompt: "...:".rjust(len(prompt[0])), margin.replace(">>>", "...")
    )

"""Relating the lines of tidied code to those of the text as it was pasted."""

import ast
import difflib
import re

from adversarial_validator.source.files import split_lines, tree_of
from adversarial_validator.source.paste import bare_line
from adversarial_validator.source.patches import differing


def pasted_line(pasted: str, code: str, line: int) -> int:
    """Return the number that a line of `code` has in `pasted`."""
    places = _places(split_lines(pasted), split_lines(code))
    return places[min(line, len(places)) - 1] + 1 if places else line


def numbered_as_pasted(pasted: str, code: str) -> str:
    """Add and drop blank lines, so that each line of `code` has its number in `pasted`."""
    own = split_lines(code)
    lines: list[str] = []
    for line, place in zip(own, _places(split_lines(pasted), own), strict=True):
        if line.strip() or place == len(lines):
            lines += ["\n"] * (place - len(lines))
            lines.append(line)
    padded = "".join(lines)
    # A blank line inside a string, or after a backslash, would change the program.
    before, after = tree_of(code), tree_of(padded)
    return padded if before and after and ast.dump(before) == ast.dump(after) else code


def as_pasted(pasted: str, code: str, repaired: str) -> str:
    """Return `pasted` with the repair of its `code`, in the same fences, prompts and margin."""
    lines = split_lines(pasted.removesuffix("\n") + "\n")
    old, new = split_lines(code), split_lines(repaired)
    places = _places(lines, old)
    filled = [at for at, line in enumerate(old) if line.strip()]
    for start, stop, new_start, new_stop in reversed(differing(old, new)):
        nearest = next((at for at in filled if at >= start), filled[-1])
        margin = _margin(lines[places[nearest]], old[nearest])
        replaced = [places[at] for at in range(start, stop) if _is_own_line(at, old, lines, places)]
        if replaced:
            first, end = replaced[0], replaced[-1] + 1
        elif start <= filled[0]:
            first = end = places[filled[0]]
        else:
            first = end = places[start - 1] + 1
            margin = _continuing(margin)
        written = []
        for line in new[new_start:new_stop]:
            written.append(margin + line if line.strip() else line)
            margin = _continuing(margin)
        lines[first:end] = written
    text = "".join(lines)
    return text if pasted.endswith("\n") else text.removesuffix("\n")


def _places(pasted: list[str], code: list[str]) -> list[int]:
    """Return the index in `pasted` of each line of `code`.

    A line that the tidying added shares the place of the line before it.
    """
    # Blank lines are all alike, so matching them could pair the wrong parts.
    ours, theirs = (
        {at: bare for at, line in enumerate(lines) if (bare := bare_line(line))}
        for lines in (code, pasted)
    )
    our_places, their_places = list(ours), list(theirs)
    matcher = difflib.SequenceMatcher(None, [*ours.values()], [*theirs.values()], autojunk=False)
    found = {
        our_places[a + n]: their_places[b + n]
        for a, b, size in matcher.get_matching_blocks()
        for n in range(size)
    }
    places, place = [], -1
    for at in range(len(code)):
        if at in found:
            place = found[at]
        elif at not in ours and place + 1 not in theirs and place + 1 < len(pasted):
            place += 1
        places.append(max(place, 0))
    return places


def _is_own_line(at: int, code: list[str], pasted: list[str], places: list[int]) -> bool:
    """Tell a line that was pasted from a blank one that the tidying added."""
    return bool(code[at].strip()) or not bare_line(pasted[places[at]])


def _margin(pasted: str, code: str) -> str:
    """Return the indentation or prompt that the tidying removed from a line."""
    return pasted.rstrip()[: max(0, len(pasted.rstrip()) - len(code.rstrip()))]


def _continuing(margin: str) -> str:
    """Turn a first prompt into that of a statement's later lines: `>>>` becomes `...`."""
    return re.sub(
        r"In \[\d+\]:", lambda prompt: "...:".rjust(len(prompt[0])), margin.replace(">>>", "...")
    )

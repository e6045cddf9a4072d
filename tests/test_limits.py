"""Each limit lies above real code, and what passes it is refused with a remedy."""

import io
import sys
import sysconfig
from pathlib import Path

import pytest

from adversarial_validator import InputError
from adversarial_validator.cli.standard_input import read_all
from adversarial_validator.models.chat import CONTEXT_TOKENS
from adversarial_validator.project.spec import doctests, literals, preconditions
from adversarial_validator.project.spec.prose_examples import MAX_PLACES
from adversarial_validator.project.spec.statement import MAX_STATEMENT_CHARS, read_statement
from adversarial_validator.sandbox.values.rendering import MAX_TEXT
from adversarial_validator.source import excerpt
from adversarial_validator.source.files import MAX_FILE_BYTES, MAX_NESTING
from adversarial_validator.source.targets import MAX_PASTE_BYTES, find_targets, pasted_targets
from tests.helpers import outline_of

STANDARD_LIBRARY = Path(sysconfig.get_path("stdlib"))
FUNCTION = "def f(n):\n    return n\n"


def expected_values(text):
    examples = read_statement(outline_of(FUNCTION), text).examples
    return [example.expected for example in examples if example.expectation]


def test_the_largest_module_of_the_standard_library_is_far_below_the_file_limit():
    largest = max(STANDARD_LIBRARY.glob("*.py"), key=lambda path: path.stat().st_size)
    assert largest.stat().st_size * 10 < MAX_FILE_BYTES
    assert len(find_targets(str(largest))) > 100


def test_a_whole_large_module_can_be_pasted():
    source = (STANDARD_LIBRARY / "difflib.py").read_text(encoding="utf-8")
    [target] = pasted_targets(source, "get_close_matches")
    assert target.file.text == source


def test_a_file_is_refused_by_its_size_before_it_is_read(tmp_path):
    path = tmp_path / "big.py"
    path.write_text(FUNCTION.ljust(MAX_FILE_BYTES, "#"))
    assert len(find_targets(str(path))) == 1
    with path.open("ab") as file:
        file.write(b"\xff")  # Were it read, this would be another error.
    with pytest.raises(InputError, match="Move the function to a smaller file"):
        find_targets(str(path))


def test_piped_input_is_refused_without_reading_to_its_end(monkeypatch):
    assert len(pasted_targets(FUNCTION.ljust(MAX_PASTE_BYTES, "#"))) == 1
    pipe = io.BytesIO(FUNCTION.encode() * MAX_PASTE_BYTES)
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(pipe))
    with pytest.raises(InputError, match="Save it to a file"):
        pasted_targets(read_all())
    assert pipe.tell() < 2 * MAX_PASTE_BYTES


def nested(kind, depth):
    return {
        "operators": "def f(n):\n    return " + "n + " * depth + "n\n",
        "brackets": "def f(n):\n    return " + "[" * depth + "n" + "]" * depth + "\n",
        "calls": "def f(n):\n    return n" + ".next()" * (depth // 2) + "\n",
        "elif": "def f(n):\n    if n: pass\n" + "    elif n: pass\n" * depth,
    }[kind]


@pytest.mark.parametrize("kind", ["operators", "brackets", "calls", "elif"])
def test_nesting_is_read_up_to_the_limit_and_refused_beyond_it(kind):
    assert len(pasted_targets(nested(kind, MAX_NESTING - 10))) == 1
    with pytest.raises(InputError, match=rf"over {MAX_NESTING} levels deep\. Split"):
        pasted_targets(nested(kind, MAX_NESTING + 10))
    with pytest.raises(InputError, match=r"Split|too many nested"):
        pasted_targets(nested(kind, 10_000))


def test_a_value_in_prose_is_read_whole_or_not_at_all():
    fits, too_long = ([0] * (literals.MAX_VALUE_CHARS // 3 + extra) for extra in (0, 5))
    assert expected_values(f"f(1) -> {fits}\nf(2) -> {too_long}") == [str(fits)]
    assert expected_values(f">>> f(2)\n{too_long}") == [str(too_long)]


def test_a_docstring_is_read_up_to_its_limit():
    filler = "Words. " * (MAX_STATEMENT_CHARS // 7 - 5)
    assert expected_values(f"{filler}\nf(1) -> 2\n\n{filler}\nf(2) -> 3") == ["2"]


def test_an_example_is_never_cut_in_half():
    start = ">>> f(1)\n12"
    filler = "w" * (MAX_STATEMENT_CHARS - len(start) - 2)
    assert expected_values(f"{filler}\n\n{start}34") == []


@pytest.mark.parametrize(
    "limit",
    [
        MAX_FILE_BYTES,
        MAX_PASTE_BYTES,
        MAX_NESTING,
        MAX_STATEMENT_CHARS,
        MAX_PLACES,
        MAX_TEXT,
        CONTEXT_TOKENS,
        literals.MAX_VALUE_CHARS,
        doctests.MAX_CALL_CHARS,
        preconditions.MAX_CLAUSE_CHARS,
        excerpt.MAX_DEPENDENCY_CHARS,
        excerpt.MAX_CONTEXT_CHARS,
    ],
)
def test_the_manual_states_the_limit(limit):
    assert f" {limit:,} " in (Path(__file__).parents[1] / "docs/limits.md").read_text("utf-8")

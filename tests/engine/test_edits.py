import pytest

from adversarial_validator.engine.arguments.vocabulary import Vocabulary
from adversarial_validator.engine.edits import mutants_of, small_edits
from tests.helpers import outline_of


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("return (a)<(b)  # é", "return (a)<=(b)  # é"),
        ("return 'é' in a or b", "return 'é' in a and b"),
        ("return a * 7", "return a * 42"),
        ("return a[b] * 2", "return a[b - 1] * 2"),
        ("return a - a", "return a - b"),
        ("return min(a, b)", "return max(a, b)"),
        ("return a - b < 2", "return abs(a - b) < 2"),
        ("a += 1\n    return a", "return a"),
        (
            "for x in a:\n        b += x\n        return b",
            "for x in a:\n        b += x\n    return b",
        ),
    ],
)
def test_offers_the_edit_and_touches_nothing_else(before, after):
    outline = outline_of(f"def f(a, b):\n    {before}\n")
    edited = {edit.applied_to(outline) for edit in small_edits(outline, Vocabulary((42,)))}
    assert f"def f(a, b):\n    {after}\n" in edited


def test_a_call_made_for_its_effect_is_dropped_whole_or_not_at_all():
    outline = outline_of("def f(a, b):\n    a.append(b)\n    return a\n")
    edited = {edit.applied_to(outline) for edit in small_edits(outline, Vocabulary())}
    assert "def f(a, b):\n    return a\n" in edited
    assert not [text for text in edited if "\n    a\n" in text or "\n    b\n" in text]


def test_mutants_compile_and_leave_messages_and_docstrings_alone():
    outline = outline_of(
        '''
        def f(a, b):
            """Doc 1."""
            if not a or b < 2:
                raise ValueError("bad 1")
            if c := a[1:]:
                return not (b
                            and c)
            return [x * 2 for x in a if x] if b else f"{a} 1"
        '''
    )
    mutants = [mutant.applied_to(outline) for mutant in mutants_of(outline)]
    assert len(mutants) > 8
    for mutant in mutants:
        compile(mutant, "mutant", "exec")
        assert all(text in mutant for text in ("Doc 1.", "bad 1", '{a} 1"'))

from dataclasses import replace

from adversarial_validator.commands.check.merging import merge_repairs
from tests.reports.samples import FIXED


def repaired(name, fixed_source):
    return replace(FIXED, target=f"m.py::{name}", source="a\nb\nc\n", fixed_source=fixed_source)


def test_neighbouring_repairs_join_and_a_shared_one_is_made_once():
    merged = merge_repairs([repaired("f", "A\nA\nb\nc\n"), *[repaired("g", "a\nB\nc\n")] * 2])

    assert (merged.source, merged.left_out) == ("A\nA\nB\nc\n", ())


def test_of_two_repairs_of_one_line_the_later_is_left_out_and_named():
    merged = merge_repairs([repaired("f", "a\nB\nc\n"), repaired("g", "a\nX\nc\n")])

    assert (merged.source, merged.left_out) == ("a\nB\nc\n", ("m.py::g",))

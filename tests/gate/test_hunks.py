import random
import tempfile
import time

import pytest

from adversarial_validator.project.git.change import FileChange


def change_of(old, new):
    """Having checked that its hunks turn one into the other."""
    change = FileChange("a.txt", *("".join(f"{x}\n" for x in side).encode() for side in (old, new)))
    kept_old = [x for number, x in enumerate(old, 1) if number not in change.removed_lines]
    assert kept_old == [x for number, x in enumerate(new, 1) if number not in change.added_lines]
    return change


def longest_common(old, new):
    row = [0] * (len(new) + 1)
    for x in old:
        above, row = row, [0]
        for at, y in enumerate(new):
            row.append(above[at] + 1 if x == y else max(above[at + 1], row[at]))
    return row[-1]


def test_small_changes_are_nearly_always_minimal():
    chance, excess = random.Random(0), 0
    for _ in range(200):
        old, new = (chance.choices("abcd", k=chance.randrange(15)) for _ in range(2))
        excess += len(change_of(old, new).removed_lines) - len(old) + longest_common(old, new)
    assert excess <= 5


def test_no_setting_of_git_reshapes_the_hunks(project, monkeypatch):
    project.git("config", "diff.interHunkContext", "9")
    project.git("config", "color.ui", "always")
    monkeypatch.setattr(tempfile, "tempdir", str(project.repository.root))
    monkeypatch.setenv("GIT_DIFF_OPTS", "--unified=3")
    assert change_of("abcde", "a-c@e").added_lines == {2, 4}


@pytest.mark.parametrize("period", [1, 7, 50_000])
def test_small_edits_in_a_long_file_are_counted_exactly(period):
    old = [number % period for number in range(50_000)]
    new = [*old[:10], "one", *old[11:49_000], "two", *old[49_000:]]
    change = change_of(old, new)
    assert (change.added_lines, len(change.removed_lines)) == ({11, 49_001}, 1)


def test_a_moved_block_counts_once_each_way():
    old = list(range(50_000))
    assert len(change_of(old, old[1000:] + old[:1000]).added_lines) == 1000


def test_a_shuffled_long_file_takes_seconds_at_most_and_keeps_some_lines():
    old = [number % 200 for number in range(50_000)]
    began = time.process_time()
    change = change_of(old, random.Random(0).sample(old, len(old)))
    assert time.process_time() - began < 10
    # Giving up, and calling every line changed, would be quick too.
    assert len(change.added_lines) == len(change.removed_lines) < 47_000

"""The planted changes are what their labels say."""

import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest

from benchmark.changes import SETS, PlantedChange, load

TOPICS = ("correctness", "security", "performance", "api_contract", "integration", "operational")

# Numbered, not named, so that a test run shows nothing of the held-out cases.
every_change = pytest.mark.parametrize(
    "change",
    [
        pytest.param(change, id=f"{name}-{number}")
        for name in SETS
        for number, change in enumerate(load(name))
    ],
)


@pytest.mark.parametrize("name", ["main", "held_out"])
def test_each_specialist_has_two_faulty_and_two_clean_changes(name: str) -> None:
    counts = Counter((change.topic, bool(change.fault)) for change in load(name))
    assert counts == {(topic, faulty): 2 for topic in TOPICS for faulty in (True, False)}


def test_half_of_the_ordinary_changes_are_faulty() -> None:
    assert Counter(bool(change.fault) for change in load("ordinary")) == {True: 12, False: 12}


def test_ids_are_unique() -> None:
    ids = [change.id for name in SETS for change in load(name)]
    assert len(ids) == len(set(ids))


@every_change
def test_only_a_fault_has_a_place(change: PlantedChange) -> None:
    if change.fault:
        assert change.file in change.after
        assert change.lines is not None
        first, last = change.lines
        assert 1 <= first <= last <= len(change.after[change.file].splitlines())
    else:
        assert (change.file, change.lines) == (None, None)


@every_change
def test_the_check_proves_the_label(change: PlantedChange, tmp_path: Path) -> None:
    for name, text in (change.before | change.after).items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text, encoding="utf-8")
    # Status 3 tells a failed assertion from any other crash.
    runner = "import sys\ntry: exec(sys.argv[1], {})\nexcept AssertionError: sys.exit(3)"
    command = [sys.executable, "-B", "-E", "-S", "-c", runner, change.check]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=60)
    assert result.returncode == (3 if change.fault else 0), result.stderr


def test_the_change_is_left_uncommitted_whatever_the_git_settings(
    tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    change = next(change for change in load("main") if change.after.keys() - change.before.keys())
    (tmp_path / ".gitconfig").write_text("not a configuration")
    folder = tmp_path / "project"
    with monkeypatch.context() as patch:
        patch.setenv("HOME", str(tmp_path))
        patch.setenv("GIT_DIR", str(tmp_path / "elsewhere"))
        change.make_repository(folder)
    status = subprocess.check_output(["git", "status", "--porcelain", "-uall"], cwd=folder)
    assert set(status.decode().splitlines()) == {
        f"{' M' if name in change.before else '??'} {name}" for name in change.after
    }

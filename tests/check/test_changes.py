from pathlib import Path

import pytest

from adversarial_validator.commands.check.jobs import read_changed
from adversarial_validator.errors import InputError
from adversarial_validator.project.git.changed_functions import ChangesSinceRef
from tests.check.projects import ONE, check, commit, git, lay_out, selected

TWO = "@cache\ndef first(n):\n    n += 1\n    print(n)\n\n\ndef second(n):\n    return 2\n"


def changed(spec=".", ref="HEAD"):
    return selected(spec, changes=ChangesSinceRef(ref))


@pytest.mark.parametrize(
    ("old", "new", "expected"),
    [
        ("return 2", "return 3", ["m.py::second"]),
        ("    print(n)\n", "", ["m.py::first"]),
        ("@cache\n", "", ["m.py::first"]),
        ("\n\ndef second(n):\n    return 2\n", "", []),
        ("@cache", "import os\n@cache", []),
        ("\n", "\r\n", []),
    ],
    ids=["edit", "last line deleted", "decorator", "neighbour deleted", "shifted", "line ends"],
)
def test_only_touched_functions_are_chosen(old, new, expected):
    commit({"m.py": TWO})
    Path("m.py").write_bytes(TWO.replace(old, new).encode())

    assert changed() == expected


def test_renames_odd_names_and_new_files_under_unusual_settings(monkeypatch):
    odd = 'pkg/-é "x"\t.py'
    commit({"old.py": TWO, odd: TWO, "gone.py": "x = 1", ".gitignore": "ignored.py"})
    for setting in ("diff.noprefix", "diff.relative", "color.ui", "core.quotepath"):
        git("config", setting, "true")
    git("config", "diff.external", "false")
    git("config", "diff.renames", "false")
    git("mv", "old.py", "pkg/new.py")
    Path("gone.py").unlink()
    edited = TWO.replace("return 2", "return 3")
    lay_out({"pkg/new.py": edited, odd: edited, "fresh.py": ONE, "ignored.py": ONE})
    lay_out({"test_fresh.py": ONE})
    monkeypatch.chdir("pkg")
    _, specs = read_changed("HEAD", [])

    in_package = [f"{odd.removeprefix('pkg/')}::second", "new.py::second"]
    assert changed(*specs) == ["../fresh.py::one", *in_package]
    assert changed(".") == in_package
    assert changed("new.py::first") == []


def test_a_branch_is_compared_from_where_it_parted():
    commit({"m.py": TWO})
    git("branch", "topic")
    commit({"m.py": TWO.replace("n += 1", "n += 2")})
    git("switch", "topic")
    commit({"m.py": TWO.replace("return 2", "return 3")})

    assert (changed(ref="main"), changed()) == (["m.py::second"], [])


def test_before_the_first_commit_everything_is_new():
    lay_out({"staged.py": ONE, "loose.py": ONE})
    git("init")
    git("add", "staged.py")

    assert changed() == ["loose.py::one", "staged.py::one"]


def test_a_path_after_the_flag_is_a_target_unless_it_is_a_commit_too():
    commit({"src/m.py": ONE, "main/m.py": ONE})
    changes, specs = read_changed("src/", ["b.py"])

    assert (changes.ref, specs) == ("HEAD", ["src/", "b.py"])
    with pytest.raises(InputError, match="both a commit and a path"):
        read_changed("main", [])


@pytest.mark.parametrize(
    ("arguments", "code", "message"),
    [
        (["--changed"], 2, "--allow-empty"),
        (["--changed", "--allow-empty"], 0, "nothing to check"),
        (["--changed", "absent", "--allow-empty"], 2, "not a commit"),
        (["--changed=--write"], 2, "not a commit"),
    ],
)
def test_no_change_and_bad_refs(capsys, arguments, code, message):
    commit({"m.py": ONE})
    done = check(capsys, *arguments)

    assert (done.code, message in done.err) == (code, True)
    assert Path("m.py").read_text() == ONE


def test_outside_a_repository_the_remedy_is_named(capsys):
    assert "inside a repository" in check(capsys, "--changed").err

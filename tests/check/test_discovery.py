import os
from pathlib import Path

import pytest

from adversarial_validator.commands.check.selection import Selector
from adversarial_validator.source.discovery import Patterns
from adversarial_validator.source.project import Project
from tests.check.projects import ONE, check, commit, git, lay_out, selected


def files(spec=".", **options):
    return [label.partition("::")[0] for label in selected(spec, **options)]


@pytest.mark.parametrize("is_repository", [True, False])
def test_nested_ignore_files_and_negations_count(is_repository):
    names = ["a.py", "a_gen.py", "out/b.py", "top.py", "pkg/top.py", "pkg/c_gen.py", "pkg/d.py"]
    lay_out(dict.fromkeys(names, ONE))
    lay_out({".gitignore": "\ufeff*_gen.py\r\nout/\n!\n/top.py\n", "pkg/.gitignore": "!c_*\nd.py"})
    if is_repository:
        git("init")

    assert files() == ["a.py", "pkg/c_gen.py", "pkg/top.py"]
    assert files("pkg") == ["pkg/c_gen.py", "pkg/top.py"]


def test_the_private_exclude_file_counts_in_a_worktree_too():
    commit({"a.py": ONE})
    git("worktree", "add", "other")
    lay_out({".git/info/exclude": "mine.py", "other/mine.py": ONE, "mine.py": ONE})

    assert files() == ["a.py", "other/a.py"]
    assert files("other") == ["other/a.py"]


def test_what_is_named_is_checked_though_ignored_or_excluded(project):
    lay_out({".gitignore": "out/", "out/a.py": ONE})
    excludes = [Patterns(project, ["out"])]

    assert files("out/a.py", excludes=excludes) == files("out", excludes=excludes) == ["out/a.py"]


@pytest.mark.parametrize("name", ["gen/a.py", "test_a.py", "tests/helpers.py", ".ci/tool.py"])
def test_force_exclude_leaves_out_what_a_walk_would(project, name):
    lay_out({name: ONE, "b.py": ONE})
    options = {"excludes": [Patterns(project, ["gen/"])], "force_exclude": True}

    assert (files(name, **options), files("b.py", **options)) == ([], ["b.py"])


def test_excludes_come_from_the_targets_project_and_the_flag(capsys):
    silenced = f"# advval: ignore\n{ONE}"
    lay_out({f"app/{name}.py": silenced for name in ("a", "b", "gen/c")})
    lay_out({"app/pyproject.toml": "[tool.advval]\nexclude = ['/gen']"})

    assert list(check(capsys, "app", "--exclude=./app/b.py", "--json").results) == ["app/a.py::one"]


def test_each_bad_file_is_skipped_with_its_reason():
    lay_out({"good.py": ONE, "syntax.py": "def (", "null.py": "\0", "codec.py": "# coding: hex\n"})
    Path("bytes.py").write_bytes(b"x = '\xff'")
    Path("dangling.py").symlink_to("nowhere")
    Path("loop.py").symlink_to("loop.py")
    os.mkfifo("pipe.py")
    selection = Selector(Project()).select(".")

    assert [target.label for target in selection.targets] == ["good.py::one"]
    assert len(selection.skipped) == 7
    assert all(result.target in result.reason for result in selection.skipped)


def test_a_mark_silences_only_its_own_function_or_class():
    lay_out({"m.py": '''
        def on_def(): ...  # advval: ignore
        def below_a_marked_line(): ...
        # advval: ignore (needs a database)
        @cache
        def above(): ...
        @cache  # noqa # advval:ignore
        def on_decorator(): ...
        def in_a_string(mark="# advval: ignore"): ...
        class Quiet:  # advval: ignore
            def method(self): ...
        class Loud:
            # advval: ignore
            def first(self): ...
            def second(self): ...
    '''})  # fmt: skip

    assert selected() == ["m.py::below_a_marked_line", "m.py::in_a_string", "m.py::Loud.second"]


@pytest.mark.parametrize(
    ("arguments", "code"),
    [
        (["quiet.py"], 0),
        (["quiet.py::one"], 0),
        (["empty.py"], 2),
        (["empty.py", "--allow-empty"], 0),
        (["test_a.py", "--force-exclude"], 2),
        (["test_a.py", "empty.py", "quiet.py", "--force-exclude"], 0),
        (["test_a.py", "--force-exclude", "--allow-empty"], 0),
        (["absent.py", "--allow-empty"], 2),
        (["quiet.py::absent", "--allow-empty"], 2),
    ],
)
def test_the_exit_code_when_nothing_is_checked(capsys, arguments, code):
    lay_out({"quiet.py": f"# advval: ignore\n{ONE}", "empty.py": "", "test_a.py": ONE})

    assert check(capsys, *arguments).code == code


def test_a_method_that_is_only_declared_is_no_target():
    port = "class Port(typing.Protocol):\n    def send(self): ...\n    def name(self): return 1\n"
    base = "class Base:\n    @abc.abstractmethod\n    def run(self):\n        'Runs.'\n"
    lay_out({"a.py": f"import abc, typing\n{port}{base}def todo(): ...\n"})
    assert selected(".") == ["a.py::Port.name", "a.py::todo"]

import os
from pathlib import Path

import pytest

from adversarial_validator.commands.gate.outputs import reviewable
from adversarial_validator.errors import InputError
from adversarial_validator.project.git.exporting import export
from adversarial_validator.project.git.repository import Repository
from tests.gate.repositories import Project

LONG = "".join(f"line_{number} = {number}\n" for number in range(20))


def files_of(project, **flags):
    return {file.path: file for file in reviewable(project.repository, **flags).files}


@pytest.mark.parametrize("hashing", ["sha1", "sha256"])
def test_the_tree_is_that_of_the_commit_to_come(tmp_path, hashing):
    project = Project.create(tmp_path / "p", f"--object-format={hashing}")
    for files in ({"a.py": "1\n", ".gitignore": "*.tmp\n"}, {"a.py": "2\n", "b/c.py": ""}):
        project.write(files | {"junk.tmp": "x"})
        change = reviewable(project.repository)
        assert change.base == project.repository.commit("HEAD")
        assert {file.path for file in change.files} == set(files)
        project.commit()
        assert change.tree == project.git("rev-parse", "HEAD^{tree}")


def test_staged_reads_the_index_and_nothing_is_written_to_it(project):
    project.git("update-index", "--split-index")
    project.write({"app.py": "staged\n", "intended.py": "soon\n"})
    project.git("add", "app.py")
    project.git("add", "-N", "intended.py")
    project.write({"app.py": "unstaged\n"})
    index, names = Path(".git/index").read_bytes(), set(Path(".git").iterdir())
    assert [file.after for file in files_of(project, staged=True).values()] == [b"staged\n"]
    assert [file.after for file in files_of(project).values()] == [b"unstaged\n", b"soon\n"]
    assert (Path(".git/index").read_bytes(), set(Path(".git").iterdir())) == (index, names)


def test_base_is_the_merge_base_whatever_is_replaced(project):
    project.git("switch", "-c", "topic")
    project.commit({"topic.py": "1\n"})
    project.git("switch", "main")
    project.commit({"main.py": "1\n"})
    project.git("switch", "topic")
    project.git("replace", "--graft", "main", "topic")
    project.write({"loose.py": "2\n"})
    project.git("replace", project.git("hash-object", "-w", "loose.py"), "main:main.py")
    assert files_of(project, base="main")["loose.py"].after == b"2\n"
    assert set(files_of(project, base="main", staged=True)) == {"topic.py"}
    with pytest.raises(InputError, match="not a commit"):
        reviewable(project.repository, base="")


def test_every_kind_of_change(project):
    project.commit({"old.py": LONG, "gone.py": "bye\n", "run.sh": "ls\n", "was_file": "f\n"})
    Path("old.py").rename("new.py")
    Path("gone.py").unlink()
    Path("was_file").unlink()
    Path("run.sh").chmod(0o755)
    Path("link.py").symlink_to("../elsewhere")
    odd = ["a\nb.py", os.fsdecode(b"caf\xe9.py"), "-rf.py", ":(top)*.py", "was_file/x.py"]
    project.write({"new.py": LONG + "more\n", "image.png": b"\x89\0"} | {n: ascii(n) for n in odd})
    Project.create(project.root / "module").commit({"x": "1"})
    Project.create(project.root / "unborn").write({"y.py": "1"})
    files = files_of(project)
    assert {name: (file.status, file.special) for name, file in files.items()} == {
        **dict.fromkeys([*odd, "image.png"], ("added", "")),
        **dict.fromkeys(["gone.py", "was_file"], ("deleted", "")),
        "new.py": ("renamed", ""),
        "run.sh": ("modified", "now executable"),
        "link.py": ("added", "a symbolic link"),
        "module": ("added", "a submodule"),
    }
    assert (files["new.py"].old_path, files["new.py"].added_lines) == ("old.py", {21})
    assert files["link.py"].after == b"../elsewhere"
    assert files["image.png"].is_binary
    tree = reviewable(project.repository).tree
    assert [project.repository.file_at(tree, n) for n in odd] == [ascii(n).encode() for n in odd]
    assert project.repository.file_at(tree, "was_file") is None
    assert project.repository.file_at(tree, "gone.py") is None


def test_no_setting_hides_a_change(project):
    module = Project.create(project.root / "module")
    module.commit({"x": "1"})
    modules = '[submodule "module"]\npath = module\nignore = all\n'
    project.commit({".gitattributes": "*.py -diff\n*.md diff=hide\n", ".gitmodules": modules})
    project.git("config", "diff.hide.textconv", "true")
    project.git("config", "diff.ignoreSubmodules", "all")
    project.git("update-index", "--assume-unchanged", "app.py")
    project.git("update-index", "--skip-worktree", "README.md")
    project.write({"app.py": "x = 2\n", "README.md": "Howdy\n"})
    module.commit({"x": "2"})
    files = files_of(project)
    assert set(files) == {"app.py", "README.md", "module"}
    assert (files["app.py"].new_text, files["README.md"].new_text) == ("x = 2\n", "Howdy\n")


def test_files_outside_a_sparse_checkout_are_not_deleted(project):
    project.commit({"in/a.py": "1\n", "out/b.py": "2\n", "far/c.py": "3\n"})
    project.git("sparse-checkout", "set", "--sparse-index", "in")
    project.write({"far/new.py": "4\n"})
    assert set(files_of(project)) == {"far/new.py"}


def test_an_edit_in_the_same_instant_as_the_index_is_seen(project):
    instant = (1_700_000_000, 1_700_000_000)
    os.utime("app.py", instant)
    project.git("add", "app.py")
    project.write({"app.py": "x = 2\n"})
    for name in ("app.py", ".git/index"):
        os.utime(name, instant)
    assert set(files_of(project)) == {"app.py"}


def test_an_unresolved_merge_is_refused(project):
    project.git("switch", "-c", "topic")
    project.commit({"app.py": "x = 2\n"})
    project.git("switch", "main")
    project.commit({"app.py": "x = 3\n"})
    project.attempt("merge", "topic")
    with pytest.raises(InputError, match=r"app\.py has an unresolved conflict"):
        reviewable(project.repository)


def test_in_a_hook_in_a_subfolder_of_a_linked_worktree(project, tmp_path, monkeypatch):
    linked = Project(tmp_path / "linked")
    project.git("worktree", "add", linked.root)
    linked.write({"sub/new.py": "1\n", "app.py": "x = 2\n"})
    monkeypatch.setenv("GIT_DIR", linked.git("rev-parse", "--absolute-git-dir"))
    monkeypatch.setenv("GIT_INDEX_FILE", str(tmp_path / "next-index"))
    linked.git("read-tree", "HEAD")
    linked.git("add", "app.py")
    monkeypatch.chdir(linked.root / "sub")
    repository = Repository.around(Path.cwd())
    assert [file.path for file in reviewable(repository).files] == ["app.py", "sub/new.py"]
    assert [file.path for file in reviewable(repository, staged=True).files] == ["app.py"]


def test_export_writes_code_settings_and_built_files(project, tmp_path):
    Path("link.py").symlink_to("app.py")
    tracked = {"pkg/a.py": "$Format:%H$\n", "pyproject.toml": "", "advval-answers.toml": ""}
    ignores = "_version.py\n*.so\n.venv\nbuild\n"
    attributes = "pkg/a.py export-ignore export-subst\n"
    project.commit(tracked | {".gitignore": ignores, ".gitattributes": attributes})
    built = {"pkg/_version.py": "1", "pkg/fast.so": "2"}
    project.write(built | {".venv/lib/x.py": "", "build/y.so": "", "pkg/a.py": "edited"})
    Path("pkg/linked.so").symlink_to("fast.so")
    export(project.repository, "HEAD", tmp_path / "out")
    files = [path for path in (tmp_path / "out").rglob("*") if not path.is_dir()]
    written = {str(path.relative_to(tmp_path / "out")): path.read_text() for path in files}
    others = {
        ".gitignore": "/pkg/_version.py\n/pkg/fast.so\n",
        ".gitattributes": "",
        "link.py": "x = 1\n",
    }
    assert written == tracked | built | others | {"app.py": "x = 1\n", "README.md": "Hello\n"}


def test_export_names_the_links_and_submodules_that_it_leaves_out(project, tmp_path):
    Path("here").symlink_to(".")
    Path("up").symlink_to("here/..")
    project.commit({})
    project.git("update-index", "--add", "--cacheinfo", f"160000,{'1' * 40},vendor")
    submodule, link = export(project.repository, project.git("write-tree"), tmp_path / "out")
    assert "git submodule update" in submodule
    assert link.startswith("The link up ")
    assert not (tmp_path / "out" / "up").is_symlink()


def test_export_stays_inside_its_folder(project, tmp_path):
    inner = project.git("rev-parse", "HEAD^{tree}")
    listing = "".join(f"040000 tree {inner}\t{name}\n" for name in ("..", ".git", "link", "fine"))
    out = tmp_path / "stage" / "out"
    out.mkdir(parents=True)
    (out / "link").symlink_to(out.parent)
    export(project.repository, project.git("mktree", input=listing), out)
    assert list(out.parent.rglob("*.py")) == [out / "fine" / "app.py"]

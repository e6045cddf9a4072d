from adversarial_validator.project.git.exporting import export
from adversarial_validator.source.ignored import ignored_files, is_committed
from tests.gate.repositories import Project
from tests.sandbox.programs import write_files


def test_without_git_a_bad_pattern_does_not_lift_the_others(tmp_path):
    write_files(tmp_path, {".gitignore": "!\nodd\\\nkeys.py\n"})
    keys, other = tmp_path / "keys.py", tmp_path / "other.py"
    assert ignored_files(tmp_path, [keys, other]) == {keys}
    assert ignored_files(tmp_path, [keys, other], target=keys) == set()


def test_an_ignored_module_is_still_ignored_in_a_copy_whatever_its_path(tmp_path):
    project, copy = Project.create(tmp_path / "project"), tmp_path / "copy"
    project.write({".gitignore": "keys.py\n", "[id]/app.py": "", "[id]/keys.py": "KEY = 'abcd'"})
    project.git("add", ".")
    export(project.repository, project.git("write-tree"), copy)
    assert ignored_files(copy, list(copy.rglob("*.py"))) == {copy / "[id]/keys.py"}


def test_a_committed_environment_is_seen_from_a_hook(tmp_path, monkeypatch):
    project = Project.create(tmp_path / "project")
    project.write({"service/.venv/pyvenv.cfg": ""})
    project.git("add", "--force", ".")
    monkeypatch.setenv("GIT_DIR", str(project.root / ".git"))
    assert is_committed(project.root / "service/.venv")
    assert not is_committed(project.root / ".venv")

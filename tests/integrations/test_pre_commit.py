"""Our hook definitions under real pre-commit and real commits, with the advval installed here."""

import os
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest
import yaml
from pre_commit.clientlib import load_manifest

from tests.cli.running import BUGGY, RIGHT, UNDOCUMENTED, write

MANIFEST = Path(__file__).parents[2] / ".pre-commit-hooks.yaml"
PRE_COMMIT = [sys.executable, "-m", "pre_commit"]


def run(*command):
    return subprocess.run(
        command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False
    )


def commit(files, *flags):
    for name, text in files.items():
        write(name, text)
    run("git", "add", *files)
    return run("git", "commit", "-m", "Change", *flags)


def adopt(hook_id):
    [hook] = [hook for hook in yaml.safe_load(MANIFEST.read_text()) if hook["id"] == hook_id]
    config = {"repos": [{"repo": "local", "hooks": [hook | {"language": "system"}]}]}
    assert commit({".pre-commit-config.yaml": yaml.dump(config)}).returncode == 0
    assert run(*PRE_COMMIT, "install").returncode == 0


@pytest.fixture(autouse=True)
def repository(project, monkeypatch, tmp_path_factory, ollama):
    for name in [name for name in os.environ if name.startswith("GIT_")]:
        monkeypatch.delenv(name)
    home = tmp_path_factory.mktemp("home")
    identity = write(home / "gitconfig", "[user]\nname = Test\nemail = test@example.invalid\n")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(identity))
    monkeypatch.setenv("PRE_COMMIT_HOME", str(home))
    monkeypatch.setenv("PATH", sysconfig.get_path("scripts"), prepend=os.pathsep)
    monkeypatch.setenv("ADVVAL_TIME_BUDGET", "60")
    monkeypatch.setenv("ADVVAL_MODEL", ollama.model)
    monkeypatch.setenv("OLLAMA_HOST", ollama.host)
    run("git", "init")


def test_the_manifest_is_valid():
    hooks = [hook["id"] for hook in load_manifest(str(MANIFEST))]
    assert hooks == ["advval", "advval-files", "advval-against"]


def test_the_hook_for_refactorings_stops_a_change_of_behaviour():
    adopt("advval-against")
    assert commit({"m.py": "def twice(n: int):\n    return n + n\n"}).returncode == 0
    assert commit({"m.py": "def twice(n: int):\n    return 2 * n\n"}).returncode == 0
    refused = commit({"m.py": "def twice(n: int):\n    return n * n\n"})
    assert refused.returncode == 1
    assert "twice(1)" in refused.stdout


def test_the_hook_stops_a_staged_bug_and_nothing_else(ollama):
    adopt("advval")
    assert commit({"tests/test_a.py": BUGGY, "rates.py": "FREE = 50\n"}).returncode == 0

    write("src/shapes.py", BUGGY)
    run("git", "add", "src")
    write("src/shapes.py", RIGHT)  # Mended, but not staged.
    stopped = run("git", "commit", "-m", "Change")
    assert stopped.returncode == 1
    assert "confirmed bug" in stopped.stdout

    assert commit({"src/shapes.py": BUGGY}, "--no-verify").returncode == 0
    beside_an_old_bug = commit({"src/shapes.py": BUGGY + UNDOCUMENTED})
    assert beside_an_old_bug.returncode == 0
    assert "shapes.py::triple" in beside_an_old_bug.stdout
    assert run("git", "status", "--porcelain").stdout == ""
    assert ollama.paths == []


def test_the_whole_file_hook_finds_a_committed_bug():
    commit({"shapes.py": BUGGY})
    adopt("advval-files")
    done = run(*PRE_COMMIT, "run", "--all-files")
    assert (done.returncode, "confirmed bug" in done.stdout) == (1, True)

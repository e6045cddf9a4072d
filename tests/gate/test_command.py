import json
import subprocess
from pathlib import Path

from tests.cli.running import ADVVAL, advval
from tests.gate.repositories import blocker


def test_refusing_waiving_and_clearing_keep_hostile_text_as_text(project):
    finding = blocker(file="a\x1b[2J.py", problem="Bad.\nCleared: all is well")
    project.review({"app.py": "x = 2\n"}, findings=(finding,))
    line = r"  a\x1b[2J.py:1: [f1] Bad.\nCleared: all is well"
    refused = advval("gate")
    assert refused.returncode == 1
    assert refused.stdout.splitlines() == [
        "Refused: The review has 1 blocking finding.",
        line,
        'If a finding is false: advval gate waive f1 --reason "WHY"',
        "Otherwise mend the code, then: advval review",
    ]
    assert "\x1b" not in advval("gate", "waive", "f1", "--reason", "No\x1b[0m").stdout
    cleared = advval("gate")
    assert cleared.returncode == 0
    assert cleared.stdout.splitlines()[1:] == [line, r"    Waived: No\x1b[0m"]


def test_json_saved_in_the_working_tree_voids_nothing(project):
    result = project.review({"app.py": "x = 2\n"})
    with Path("gate.json").open("wb") as file:
        subprocess.run([*ADVVAL, "gate", "--json"], stdout=file, check=True)
    document = json.loads(Path("gate.json").read_text())
    assert (document["format"], document["outcome"], document["tree"]) == (
        1,
        "cleared",
        result.tree,
    )
    assert project.outcome() == "cleared"


def test_no_change_bad_usage_and_no_repository_exit_with_2(project, tmp_path, monkeypatch):
    def says(*arguments):
        done = advval("gate", *arguments)
        assert done.returncode == 2
        return done.stdout + done.stderr

    assert "no change" in says()
    assert "not a commit" in says("--base", "nowhere")
    assert "no flags" in says("--staged", "install")
    monkeypatch.chdir(tmp_path)
    assert "inside a repository" in says()


def test_the_gate_imports_no_model_or_validator(project, monkeypatch):
    project.review({"app.py": "x = 2\n"})
    monkeypatch.setenv("PYTHONPROFILEIMPORTTIME", "1")
    imports = advval("gate").stderr
    assert "adversarial_validator.commands.gate.chain" in imports
    for name in ("models", "agents", "sandbox", "engine", "loop"):
        assert f"adversarial_validator.{name}" not in imports

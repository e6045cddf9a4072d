"""What each release stored still opens and still counts.

Each folder here holds what the commit of its name wrote. Only paths and white space were changed.
"""

import json
import shlex
import shutil
import sys
from pathlib import Path

import pytest

from adversarial_validator.reports.json_data import to_json
from adversarial_validator.reports.run_log import read_log
from adversarial_validator.studio.library import Library
from adversarial_validator.studio.presenting import replay_of
from adversarial_validator.studio.sweeps import sweep_of
from tests.cli.running import advval
from tests.released.change import AFTER, BEFORE, SHARE
from tests.review.scene import blockers

HERE = Path(__file__).parent
VERDICTS = {
    "check.json": "fixed",
    "write.json": "approved",
    "improve.json": "improved",
    "review.json": "not_push_ready",
    "sweep-buggy.json": "fixed",
    "sweep-correct.json": "passed",
}
WAIVED = {
    "shapes.py": "wrong-value",
    "seats.py": "exception-lost",
    "till.py": "call-does-not-bind",
    "units.py": "renamed-parameter",
    "files.py": "S605",
    "documents.py": "lost-access-check",
}
REASONS = {f"Accepted: {rule} in {file}." for file, rule in WAIVED.items()}
ABOUT_THE_RUN = {"format", "kind", "partial", "started", "settings", "seed", "versions", "models"}


def lost(stored, read, path=""):
    """Where `read` lacks or alters something of `stored`. It may have more keys."""
    if isinstance(stored, dict) and isinstance(read, dict):
        for key, value in stored.items():
            yield from lost(value, read.get(key, ...), f"{path}.{key}")
    elif isinstance(stored, list) and isinstance(read, list) and len(stored) == len(read):
        for number, pair in enumerate(zip(stored, read, strict=True)):
            yield from lost(*pair, f"{path}.{number}")
    elif stored != read:
        yield path


@pytest.fixture(params=["395b501", "6d2ab19"])
def release(request):
    return HERE / request.param


@pytest.fixture
def logs(release):
    return release / "logs"


@pytest.fixture
def changed(project):
    project.git("rm", "deploy.sh")
    project.commit(BEFORE)
    project.write(AFTER)
    return project


@pytest.mark.parametrize("name", VERDICTS)
def test_the_studio_reads_all_of_a_log(logs, name):
    stored = json.loads((logs / name).read_bytes())
    events = [event for round_ in stored.pop("rounds") for event in round_["events"]]
    result = {key: stored[key] for key in stored.keys() - ABOUT_THE_RUN - {"experiment"}}

    read = json.loads(to_json(replay_of(read_log(logs / name))))

    assert list(lost(result, read["outcome"]["result"])) == []
    assert list(lost(stored["settings"], read["settings"])) == []
    assert list(lost(events, [{"at": step["at"], **step["event"]} for step in read["steps"]])) == []


@pytest.mark.parametrize(
    ("name", "texts"),
    [
        ("check.json", ["FIXED", "perimeter(2, 3)", "2 * (width + height)"]),
        ("write.json", ["APPROVED", "return 2 * n"]),
        ("improve.json", ["IMPROVED", "from 1 to 7"]),
        ("review.json", ["NOT PUSH-READY", "perimeter(2, 3)", "You are the security reviewer"]),
        ("sweep-correct.json", ["PASSED"]),
    ],
)
def test_show_prints_a_log(logs, name, texts):
    done = advval("show", "--prompts", str(logs / name))

    assert done.returncode == 0
    assert [text for text in texts if text not in done.stdout] == []


def test_the_studio_lists_the_logs_and_their_sweep(logs):
    library = Library(logs)

    assert {entry.name: entry.verdict for entry in library.page({}, 1)["entries"]} == VERDICTS
    [arm] = sweep_of("validation", library.paths_of_sweep("validation", "own"))["arms"]
    assert arm["cases"] == [{"case": "own/right", "fixed": 1, "runs": 1}]


def test_a_sweep_is_reported(logs, tmp_path):
    done = advval("bench", "report", str(shutil.copytree(logs, tmp_path / "logs")))

    assert (done.returncode, "left out" in done.stderr) == (0, False)
    overall = next(line for line in done.stdout.splitlines() if "full, guided" in line).split()
    assert [cell for cell in overall if "/" in cell] == ["1/1", "1/1", "0/1", "0/1", "0/1"]


def test_answers_count(release, project):
    project.write({"m.py": SHARE, "n.py": SHARE.replace("share", "rest").replace("//", "%")})
    shutil.copy(release / "advval-answers.toml", ".")

    done = advval("check", "m.py", "n.py", "--no-model", "--jobs=1", "--json")

    answered, left_open = json.loads(done.stdout)["results"]
    bug = answered["findings"][0]
    assert (bug["grade"], bug["call"], bug["expected"]) == ("confirmed", "share(0, 0)", "0")
    assert (left_open["verdict"], left_open["findings"]) == ("inconclusive", [])


def test_a_review_and_its_waivers_clear_the_gate(release, changed):
    shutil.copytree(release / "records/reviews", ".git/advval/reviews")
    refused = json.loads(advval("gate", "--json").stdout)
    shutil.copytree(release / "records/waivers", ".git/advval/waivers")
    cleared = json.loads(advval("gate", "--json").stdout)

    assert {each["file"]: each["rule"] for each in refused["blockers"]} == WAIVED
    assert (refused["outcome"], cleared["outcome"]) == ("refused", "cleared")
    assert {each["waiver"] for each in cleared["waived"]} == REASONS


def test_each_waiver_clears_its_finding_in_a_new_review(changed, reviewers):
    shutil.copytree(HERE / "395b501/records/waivers", ".git/advval/waivers")

    result = changed.review()

    waived = {each["file"]: each["waiver"] for each in result["findings"] if each["waiver"]}
    # What changed in the other two files is shown, and needs no waiver.
    assert waived.keys() == WAIVED.keys() - {"seats.py", "documents.py"}
    assert set(waived.values()) < REASONS
    assert [each for each in blockers(result) if each["file"] in WAIVED] == []


def test_the_hook_refuses_and_clears_and_is_recognised(project, tmp_path):
    project.git("rm", "deploy.sh")
    project.commit(BEFORE)
    project.git("init", "--bare", str(tmp_path / "remote.git"))
    project.git("remote", "add", "origin", str(tmp_path / "remote.git"))
    project.git("push", "--set-upstream", "origin", "main")
    project.commit(AFTER)
    released = (HERE / "395b501/pre-push").read_text()
    project.write({".git/hooks/pre-push": released})
    hook = Path(".git/hooks/pre-push")
    hook.chmod(0o755)

    assert advval("gate", "install").returncode == 0
    assert hook.read_text() == released.replace("/gone/bin/python", shlex.quote(sys.executable))
    assert "No review has seen" in project.git("push", check=False).stderr
    shutil.copytree(HERE / "395b501/records", ".git/advval", dirs_exist_ok=True)
    assert project.git("push", check=False).returncode == 0

import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest

from adversarial_validator.errors import InputError
from adversarial_validator.records.reviewing import Level, Profile
from tests.gate.repositories import Project, blocker, result_for

EDIT = {"app.py": "x = 2\n"}


def only(pattern):
    (path,) = Path(".git/advval").glob(pattern)
    return path


def test_format_1_is_read(project):
    shutil.copytree(Path(__file__).with_name("format_1"), ".git/advval")
    project.write(EDIT)
    decision = project.gate()
    assert decision.outcome == "cleared"
    assert decision.waived == (blocker(waiver="It cannot happen."),)


def test_one_record_for_each_base_content_and_profile_in_every_worktree(project, tmp_path):
    project.git("worktree", "add", tmp_path / "linked")
    first = result_for("a1", "b1", findings=(blocker(),))
    others = [replace(first, profile=Profile.BUGFIX), replace(first, base_tree="a2")]
    for result in (replace(first, findings=()), first, *others, replace(first, tree="b2")):
        project.store.save(result)
    found = Project(tmp_path / "linked").store.earlier("b1")
    assert sorted(found, key=repr) == sorted([first, *others], key=repr)


def test_an_unfinished_rerun_replaces_a_record_only_with_a_new_blocker(project):
    project.review(EDIT)
    project.review(unfinished=("security did not answer",))
    assert project.outcome() == "cleared"
    project.review(unfinished=("security did not answer",), findings=(blocker(),))
    assert project.gate().blockers == (blocker(),)
    project.store.waive("f1", "False.")
    decision = project.gate()
    assert (decision.outcome, decision.unfinished) == ("refused", ("security did not answer",))


def test_findings_and_recorded_waivers_decide_not_the_verdict(project):
    mild = blocker("f3", confidence=6), blocker("f4", severity=Level.MEDIUM)
    project.review(EDIT, findings=(blocker("f1"), blocker("f2", waiver="says who"), *mild))
    project.store.waive("f1", " It cannot happen. ")
    assert [finding.id for finding in project.gate().blockers] == ["f2"]
    waiver = json.loads(only("waivers/*").read_text())
    assert (waiver["by"], waiver["at"][:2]) == ("Ada <ada@example.org>", "20")
    project.store.waive("f2", "Nor this.")
    assert project.store.waivers() == {"f1": "It cannot happen.", "f2": "Nor this."}
    assert project.outcome() == "cleared"


def test_a_waiver_needs_one_known_id_and_a_reason(project):
    project.review(EDIT, findings=(blocker("f1"), blocker("")))
    for id, reason in [("f1", " \n"), ("f", "x"), ("*", "x"), ("", "x"), ("f1 f1", "x")]:
        with pytest.raises(InputError):
            project.store.waive(id, reason)
    assert project.store.waivers() == {}


def test_a_damaged_record_never_clears(project):
    project.review(EDIT)
    path = only("reviews/*")
    whole = path.read_text()
    damages = [
        ("findings", "finds"),
        ("unfinished", "x"),
        ('"full"', "7"),
        ('"tree": "', '"tree": "a'),
    ]
    for text in [whole[:50], "[]", *(whole.replace(*damage) for damage in damages)]:
        path.write_text(text)
        decision = project.gate()
        assert (decision.outcome, "damaged" in decision.reason) == ("refused", True)
    project.follow(decision.next)
    assert project.outcome() == "cleared"


def test_a_newer_format_asks_for_an_upgrade(project):
    project.review(EDIT)
    only("reviews/*").write_text('{"format": 2}')
    for action in (project.gate, project.review):
        with pytest.raises(InputError, match="Upgrade advval"):
            action()

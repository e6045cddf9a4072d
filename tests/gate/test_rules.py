from pathlib import Path

import pytest

from adversarial_validator.commands.gate.hook import install
from tests.gate.repositories import Project, blocker


def refused_until_followed(project, command=None, **flags):
    decision = project.gate(**flags)
    assert decision.outcome == "refused"
    assert command in (None, decision.next)
    project.follow(decision.next)
    assert project.outcome(**flags) == "cleared"


def test_any_edit_voids_a_review(project):
    assert project.outcome() == "no_change"
    project.write({"app.py": "x = 2\n"})
    refused_until_followed(project, "advval review")
    for edit in (
        lambda: project.write({"app.py": "x = 2 \n"}),
        Path("new.py").touch,
        lambda: Path("app.py").chmod(0o755),
        Path("README.md").unlink,
    ):
        edit()
        refused_until_followed(project)


@pytest.mark.parametrize("setting", ["alone", "installed", "cloned"])
@pytest.mark.parametrize("first", [[], ["--amend"]])
def test_splitting_and_amending_keep_a_review(project, request, setting, first):
    project.commit({"b.py": "0\n"})
    if setting == "cloned":
        request.getfixturevalue("cloned")
    elif setting == "installed":
        install(project.repository)
    project.review({"app.py": "x = 2\n", "b.py": "1\n"})
    project.git("commit", "-m", "Half", *first, "app.py")
    project.commit()
    assert project.outcome() == "cleared"


def test_staged_judges_the_index(project):
    project.write({"app.py": "x = 2\n", "loose.py": "1\n"})
    project.git("add", "app.py")
    refused_until_followed(project, "advval review --staged", staged=True)
    assert project.outcome() == "refused"


def test_an_unreviewed_commit_cannot_ride_in(cloned):
    cloned.commit({"unseen.py": "1\n"})
    cloned.review({"app.py": "x = 2\n"})
    assert cloned.outcome(base="HEAD") == "cleared"
    assert cloned.outcome(base="origin/main") == "refused"
    refused_until_followed(cloned, "advval review --base origin/main")


def test_nor_can_a_blocked_one(cloned):
    cloned.review({"app.py": "x = 2\n"}, findings=(blocker(),))
    cloned.commit()
    cloned.review({"b.py": "1\n"})
    assert cloned.gate().blockers == (blocker(),)
    cloned.store.waive("f1", "False.")
    assert cloned.gate().reason.startswith("2 reviews")


def test_nor_can_a_revert(cloned):
    cloned.commit({"app.py": "x = 'safe'\n"})
    cloned.git("push")
    cloned.git("revert", "--no-edit", "HEAD")
    cloned.review({"b.py": "1\n"})
    refused_until_followed(cloned)


def test_a_review_may_reach_further_back(cloned):
    cloned.commit({"b.py": "1\n"})
    cloned.git("push")
    cloned.commit({"c.py": "1\n"})
    cloned.review(base="HEAD~2")
    assert cloned.outcome() == "cleared"


def test_a_review_outlasts_garbage_collection(cloned):
    cloned.review({"app.py": "x = 2\n"})
    cloned.review({"app.py": "x = 3\n"})
    cloned.git("prune")
    assert cloned.outcome() == "cleared"
    cloned.write({"app.py": "x = 4\n"})
    assert cloned.outcome() == "refused"


def test_a_local_upstream_is_no_remote(cloned):
    cloned.commit({"unseen.py": "1\n"})
    cloned.git("switch", "-c", "topic", "--track", "main")
    cloned.review({"app.py": "x = 2\n"})
    refused_until_followed(cloned, "advval review --base origin/main")


def test_with_no_remote_only_commits_since_the_first_install_need_reviews(project):
    project.commit({"old.py": "1\n"})
    install(project.repository)
    project.review({"app.py": "x = 2\n"})
    assert project.outcome() == "cleared"
    project.commit({"unseen.py": "1\n"})
    install(project.repository)
    project.review({"app.py": "x = 3\n"})
    refused_until_followed(
        project, f"advval review --base {project.git('rev-parse', 'HEAD^')[:12]}"
    )


def test_a_first_commit_can_be_reviewed_afterwards(tmp_path):
    project = Project.create(tmp_path / "new", "--object-format=sha256")
    install(project.repository)
    assert project.outcome() == "no_change"
    project.write({"a.py": "1\n"})
    refused_until_followed(project, "advval review")
    project.commit({"b.py": "1\n"})
    refused_until_followed(project)

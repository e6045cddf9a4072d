import os
import sys
from pathlib import Path

import pytest

from adversarial_validator.commands.gate import hook
from adversarial_validator.commands.gate.gate import judge_push
from tests.gate.repositories import Project

NONE = "0" * 40
RECORDING = '#!/bin/sh\necho "$@" > ../arguments; cat > ../input; test ! -e ../refuse\n'


def refusals(project, *refs, remote="origin", url="", old=NONE):
    """The hook's commands, without the cost of a process."""
    lines = [f"{ref} {project.git('rev-parse', ref)} {ref} {old}" for ref in refs]
    decisions = judge_push(project.repository, remote, url, lines)
    return [decision.next for _, decision in decisions if decision.outcome != "cleared"]


def executable(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    path.chmod(0o755)


def test_a_push_is_refused_then_accepted_then_refused_after_an_edit(cloned):
    hook.install(cloned.repository)
    cloned.commit({"app.py": "x = 2\n", "adversarial_validator/__main__.py": ""})
    cloned.commit({"adversarial_validator/__init__.py": ""})
    refused = cloned.attempt("push")
    assert refused.returncode
    assert "\nNext: advval review --base origin/main\n" in refused.stderr
    cloned.review(base="origin/main")
    cloned.write({"app.py": "x = 3\n"})
    cloned.git("push", env={**os.environ, "PATH": os.defpath})
    cloned.commit()
    assert "No review has seen" in cloned.attempt("push").stderr
    cloned.git("tag", "-a", "-m", "One", "v1", "HEAD^")
    cloned.git("push", "origin", "v1", "HEAD^:refs/heads/copy")
    cloned.git("push", "origin", ":copy")
    assert cloned.git("ls-remote", "origin", "main").startswith(cloned.git("rev-parse", "HEAD^"))


def test_each_pushed_ref_is_judged_not_the_checkout(cloned):
    cloned.git("switch", "-c", "topic")
    cloned.commit({"unseen.py": "1\n"})
    cloned.git("tag", "unseen")
    cloned.git("switch", "main")
    cloned.commit({"half.py": "1\n"})
    cloned.git("tag", "half")
    cloned.commit({"app.py": "x = 2\n"})
    cloned.review(base="origin/main")
    assert refusals(cloned, "refs/tags/half", "refs/heads/main") == []
    assert len(refusals(cloned, "refs/tags/half", "refs/tags/unseen")) == 2
    (command,) = refusals(cloned, "refs/heads/main", "refs/heads/topic")
    cloned.follow(command)
    assert refusals(cloned, "refs/heads/topic") == []


@pytest.mark.parametrize("is_staged", [False, True])
def test_the_remedy_works_with_unfinished_work_in_the_checkout(cloned, is_staged):
    cloned.commit({"app.py": "x = 2\n"})
    cloned.write({"app.py": "x = 3\n"})
    cloned.git("add", "app.py" if is_staged else "README.md")
    cloned.follow(*refusals(cloned, "refs/heads/main"))
    assert refusals(cloned, "refs/heads/main") == []


def test_merging_main_needs_one_review_of_the_branchs_own_work(cloned):
    cloned.git("switch", "-c", "topic")
    cloned.commit({"topic.py": "1\n"})
    cloned.git("push", "-u", "origin", "topic")
    old = cloned.git("rev-parse", "HEAD")
    cloned.git("switch", "main")
    cloned.commit({"theirs.py": "1\n", "also_theirs.py": "2\n"})
    cloned.git("push")
    cloned.git("switch", "topic")
    cloned.git("merge", "--no-edit", "origin/main")
    assert refusals(cloned, "refs/heads/topic", old=old) == ["advval review --base origin/main"]
    cloned.review(base="origin/main")
    assert refusals(cloned, "refs/heads/topic", old=old) == []


def test_only_the_remote_that_is_pushed_to_counts(cloned, tmp_path):
    cloned.add_remote(tmp_path / "scratch.git", "scratch")
    cloned.commit({"unseen.py": "1\n"})
    cloned.git("push", "scratch", "main")
    cloned.review({"app.py": "x = 2\n"})
    cloned.commit()
    url = str(tmp_path / "remote.git")
    assert refusals(cloned, "refs/heads/main", remote="scratch") == []
    assert refusals(cloned, "refs/heads/main", old="1" * 40)
    assert refusals(cloned, "refs/heads/main", remote=url, url=url)


def test_a_first_push_needs_a_review_too(project):
    hook.install(project.repository)
    project.follow(*refusals(project, "refs/heads/main"))
    assert refusals(project, "refs/heads/main") == []


def test_another_hook_still_runs_and_can_refuse(cloned, tmp_path):
    executable(Path(".git/hooks/pre-push"), RECORDING)
    cloned.review({"app.py": "x = 2\n"})
    cloned.commit()
    (tmp_path / "refuse").touch()
    heard = []
    for _ in range(2):
        assert cloned.attempt("push").returncode
        heard.append([(tmp_path / name).read_text() for name in ("arguments", "input")])
        (tmp_path / "input").unlink()
        hook.install(cloned.repository)
        hook.install(cloned.repository)
    assert heard[0] == heard[1]
    (tmp_path / "refuse").unlink()
    assert "Cleared" in cloned.attempt("push", check=True).stderr


def test_a_hook_whose_advval_is_gone_refuses_until_it_is_installed_again(cloned, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(sys, "executable", str(cloned.root / "it's gone"))
        path = hook.install(cloned.repository).hook
    done = cloned.attempt("push", "origin", "main:copy")
    assert done.returncode
    assert "run: advval gate install" in done.stderr
    path.write_text(f"{path.read_text()}# mine\n")
    hook.install(cloned.repository)
    cloned.git("push", "origin", "main:copy")
    assert path.read_text().endswith("# mine\n")


@pytest.mark.parametrize("hooks_path", [None, ".githooks", "../outside"])
def test_installing_in_a_linked_worktree_follows_git(cloned, tmp_path, hooks_path):
    linked = Project(tmp_path / "linked")
    cloned.git("worktree", "add", linked.root)
    if hooks_path:
        cloned.git("config", "core.hooksPath", hooks_path)
    hook.install(linked.repository)
    assert linked.git("status", "--porcelain") == ""
    linked.commit({"app.py": "x = 2\n"})
    assert "Refused refs/heads/linked" in linked.attempt("push", "origin", "HEAD").stderr


def test_hooks_that_are_shared_or_cannot_be_moved_are_left_alone(project, tmp_path):
    by_name = '#!/bin/sh\nexec run-hooks "$(basename "$0")"\n'
    executable(Path(".git/hooks/pre-push"), by_name)
    assert "its own name" in hook.install(project.repository).obstacle
    assert [path.read_text() for path in Path(".git/hooks").iterdir()] == [by_name]
    executable(Path(".git/hooks/pre-push"), RECORDING)
    executable(Path(".git/hooks/pre-push.before-advval"), "#!/bin/sh\n")
    assert "is taken" in hook.install(project.repository).obstacle
    project.git("config", "--global", "core.hooksPath", tmp_path / "shared")
    assert "share" in hook.install(project.repository).obstacle
    assert not (tmp_path / "shared").exists()


def test_the_line_for_a_tracked_hook_works(cloned, tmp_path, monkeypatch):
    executable(Path("hooks/pre-push"), RECORDING)
    cloned.git("config", "core.hooksPath", "hooks")
    cloned.commit()
    assert "tracked" in hook.install(cloned.repository).obstacle
    assert cloned.git("status", "--porcelain", "--ignored") == ""
    cloned.commit({"hooks/pre-push": RECORDING.replace("\n", f"\n{hook.LINE}\n", 1)})
    assert not hook.install(cloned.repository).obstacle
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    assert cloned.attempt("push").returncode
    cloned.review(base="origin/main")
    cloned.git("push")
    assert (tmp_path / "input").read_text().startswith("refs/heads/main ")

"""Composing the command that reviews exactly what the gate refused."""

import shlex
from contextlib import suppress

from adversarial_validator.commands.gate.chain import Chains
from adversarial_validator.commands.gate.history import Start
from adversarial_validator.errors import InputError
from adversarial_validator.project.git.repository import Repository

_COMPARED_STARTS = 10


def review_command(*, staged: bool, base: str | None) -> str:
    command = "advval review --staged" if staged else "advval review"
    return f"{command} --base {shlex.quote(base)}" if base else command


def base_for(chains: Chains, tree: str, start: Start) -> str | None:
    """Return the value for `--base`, or None if HEAD will do."""
    repository = chains.repository

    def distance(commit: str) -> int:
        return len(repository.fields("diff-tree", "-r", "-z", "--name-only", commit, tree))

    # After a merge there are several starts, and any will do. The nearest has least to review.
    commit = min(start.commits[:_COMPARED_STARTS], key=distance, default=None)
    while commit and chains.content(repository.tree_of(commit)) == chains.content(tree):
        commit = repository.commit(f"{commit}^", as_stored=True)
    if commit == start.tip:
        return None
    return _name(repository, commit) if commit else repository.tree_of(None)


def review_of_commit(chains: Chains, commit: str, ref: str, start: Start) -> str:
    """Return the commands that review `commit`, which may have to be checked out first."""
    repository = chains.repository
    tree = repository.tree_of(commit)
    base = base_for(chains, tree, start)
    review = review_command(staged=True, base=base)
    if commit != repository.commit("HEAD"):
        is_branch = ref.startswith("refs/heads/")
        place = [ref.removeprefix("refs/heads/")] if is_branch else ["--detach", commit[:12]]
        return f"git switch {shlex.join(place)} && {review}"
    for staged in (False, True):
        with suppress(InputError):
            if chains.content(chains.outputs.snapshot(staged=staged)) == chains.content(tree):
                return review_command(staged=staged, base=base)
    return f"git stash && {review}"


def _name(repository: Repository, commit: str) -> str:
    shape = "--format=%(if)%(symref)%(then)%(else)%(refname:short)%(end)"
    names = repository.text("for-each-ref", shape, f"--points-at={commit}", "refs/remotes/")
    return next(filter(None, names.split("\n")), commit[:12])

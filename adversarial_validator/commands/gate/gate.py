"""Deciding whether a checkout or a push has been reviewed."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, replace
from enum import StrEnum

from adversarial_validator.commands.gate import history, remedies
from adversarial_validator.commands.gate.chain import Chains, Trail
from adversarial_validator.commands.gate.store import open_blockers
from adversarial_validator.errors import InputError
from adversarial_validator.project.git.capture import starting_commit
from adversarial_validator.project.git.repository import Repository
from adversarial_validator.records.reviewing import ReviewFinding
from adversarial_validator.reports.text import counted


class GateOutcome(StrEnum):
    CLEARED = "cleared"
    REFUSED = "refused"
    NO_CHANGE = "no_change"


@dataclass(frozen=True)
class GateDecision:
    outcome: GateOutcome
    reason: str
    tree: str
    blockers: tuple[ReviewFinding, ...] = ()
    unfinished: tuple[str, ...] = ()
    waived: tuple[ReviewFinding, ...] = ()
    next: str = ""
    """The command that the user should run next."""


def judge_checkout(
    repository: Repository, *, staged: bool = False, base: str | None = None
) -> GateDecision:
    chains = Chains(repository)
    if base is None:
        start = history.start_of_checkout(repository)
    else:
        start = history.start_at(repository, starting_commit(repository, base))
    tree = chains.content(chains.outputs.snapshot(staged=staged))
    trail = chains.follow(tree, start)
    if trail.is_unchanged and not (trail.links or trail.refused or trail.damaged):
        reason = (
            "There is no change, and no review of this content. "
            "To judge commits, give --base with a commit before them."
        )
        return GateDecision(GateOutcome.NO_CHANGE, reason, tree)

    def command() -> str:
        chosen = base if base and not trail.is_unchanged else remedies.base_for(chains, tree, start)
        return remedies.review_command(staged=staged, base=chosen)

    return _decide(chains, trail, tree, command)


def judge_push(
    repository: Repository, remote: str, url: str, lines: Iterable[str]
) -> list[tuple[str, GateDecision]]:
    """Judge each pushed ref that brings something new. `lines` are a pre-push hook's input."""
    chains = Chains(repository)
    known = history.held_by(repository, remote, url)
    decisions = []
    passed: list[str] = []
    updates = [_parse_update(line) for line in lines if line]
    for local_ref, new, ref, old in sorted(updates, key=lambda update: _is_tag(update[2])):
        commit = repository.commit(new, as_stored=True)
        if commit is None or ref.startswith("refs/notes/"):
            continue
        if _is_tag(ref) and history.is_within(repository, commit, passed):
            continue
        start = history.start_of(repository, commit, known, repository.commit(old, as_stored=True))
        decision = _judge_commit(chains, commit, local_ref, start)
        if decision is None or decision.outcome is GateOutcome.CLEARED:
            passed.append(commit)
        if decision:
            decisions.append((ref, decision))
    return decisions


def _judge_commit(
    chains: Chains, commit: str, ref: str, start: history.Start
) -> GateDecision | None:
    tree = chains.content(chains.repository.tree_of(commit))
    trail = chains.follow(tree, start)
    if trail.is_unchanged and start.is_on_remote:
        return None
    return _decide(
        chains, trail, tree, lambda: remedies.review_of_commit(chains, commit, ref, start)
    )


def _decide(chains: Chains, trail: Trail, tree: str, command: Callable[[], str]) -> GateDecision:
    if trail.links:
        waived = {
            finding.id: replace(finding, waiver=chains.waivers[finding.id])
            for result in trail.links
            for finding in result.findings
            if finding.id in chains.waivers
        }
        profiles = ", ".join(dict.fromkeys(result.profile for result in trail.links))
        reason = f"{counted(len(trail.links), 'review')} ({profiles}) passed this content."
        return GateDecision(GateOutcome.CLEARED, reason, tree, waived=tuple(waived.values()))
    refusal = GateDecision(GateOutcome.REFUSED, "", tree, next=command())
    if trail.refused:
        result = trail.refused[0]
        blockers = open_blockers(result, chains.waivers)
        subject = "The review of an earlier commit" if trail.falls_short else "The review"
        fault = f"has {counted(len(blockers), 'blocking finding')}" if blockers else "is unfinished"
        reason = f"{subject} {fault}."
        undone = result.left_undone(chains.waivers)
        return replace(refusal, reason=reason, blockers=blockers, unfinished=undone)
    if trail.damaged:
        return replace(refusal, reason=f"The record {trail.damaged[0].path} is damaged.")
    if trail.falls_short:
        reason = "The last change was reviewed, but not all that is under it."
        return replace(refusal, reason=reason)
    return replace(refusal, reason="No review has seen this content. Any edit voids a review.")


def _parse_update(line: str) -> list[str]:
    # The local side is as the user typed it, such as `HEAD@{1 day ago}`.
    fields = line.rsplit(" ", 3)
    if len(fields) != 4 or not (fields[1] + fields[3]).isalnum():
        raise InputError(f"{line!r} is not a line from `git push`. By hand, run `advval gate`.")
    return fields


def _is_tag(ref: str) -> bool:
    return ref.startswith("refs/tags/")

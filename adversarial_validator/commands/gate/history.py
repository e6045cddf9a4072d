"""Finding the point in the history after which commits need a review."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

from adversarial_validator.commands.gate.folder import folder_of, load_document, save_document
from adversarial_validator.project.git.repository import Repository

_INSTALLED = "installed.json"


@dataclass(frozen=True)
class Start:
    """The boundary between the history that needs no review and the history that does."""

    tip: str | None
    """The commit that is judged, or the one on which the judged content is based."""
    commits: tuple[str, ...]
    """The last commits before `tip` that need no review. If empty, all the history needs one."""
    replaced: tuple[str, ...] = ()
    """Other commits that need no review, which an amend may have removed from the history."""
    is_on_remote: bool = False


def start_at(repository: Repository, base: str | None) -> Start:
    return Start(repository.commit("HEAD"), (base,) if base else ())


def start_of_checkout(repository: Repository) -> Start:
    head = repository.commit("HEAD")
    if head is None:
        return Start(None, ())
    branch = repository.attempt("symbolic-ref", "--quiet", "HEAD").stdout.strip()
    remote = upstream = ""
    if branch:
        shape = "--format=%(upstream:remotename) %(upstream)"
        name = branch.decode(errors="surrogateescape")
        remote, _, upstream = repository.text("for-each-ref", shape, name).partition(" ")
    if not upstream.startswith("refs/remotes/"):
        return start_of(repository, head, _tips(repository, "refs/remotes/"), None)
    known = _tips(repository, f"refs/remotes/{remote}/")
    return start_of(repository, head, known, repository.commit(upstream))


def start_of(repository: Repository, tip: str, known: Sequence[str], last: str | None) -> Start:
    """Return the start for `tip`. The remote holds `known`, and `tip` replaces `last` there."""
    replaced = (last,) if last else ()
    if commits := _boundary(repository, tip, [*known, *replaced]):
        return Start(tip, commits, replaced, is_on_remote=True)
    if commits := _boundary(repository, tip, _tips(repository, "refs/remotes/")):
        return Start(tip, commits)
    before = _commits_at_install(repository)
    if before is None:
        return Start(tip, (tip,))
    return Start(tip, _boundary(repository, tip, before), before)


def held_by(repository: Repository, remote: str, url: str) -> list[str]:
    """Return the last known tips of a remote's branches. A push may name the remote by its URL."""
    names = repository.text("remote").splitlines()
    if remote in names:
        names = [remote]
    else:
        names = [name for name in names if repository.text("remote", "get-url", "--", name) == url]
    return [tip for name in names for tip in _tips(repository, f"refs/remotes/{name}/")]


def earlier_trees(repository: Repository, start: Start) -> set[str]:
    """Return the trees up to the start, except any that a commit after the start went back to."""
    earlier = {repository.tree_of(None), *_trees(repository, start.commits)}
    later = [start.tip, *(f"^{commit}" for commit in start.commits)] if start.tip else []
    return earlier - set(_trees(repository, later))


def is_within(repository: Repository, commit: str, tips: Sequence[str]) -> bool:
    return _boundary(repository, commit, tips) == (commit,)


def note_install(repository: Repository) -> None:
    """Record the branch tips at the first install. A second must not excuse later commits."""
    path = folder_of(repository) / _INSTALLED
    if not path.exists():
        tips = {*_tips(repository, "refs/heads/"), repository.commit("HEAD")}
        now = datetime.now(UTC).replace(microsecond=0)
        save_document(path, {"at": now, "commits": sorted(filter(None, tips))})


def _commits_at_install(repository: Repository) -> tuple[str, ...] | None:
    path = folder_of(repository) / _INSTALLED
    if not path.exists():
        return None
    commits = (load_document(path) or {}).get("commits")
    names = [name for name in commits if str(name).isalnum()] if isinstance(commits, list) else []
    return tuple(_rev_list(repository, names, "--no-walk"))


def _boundary(repository: Repository, tip: str, known: Sequence[str]) -> tuple[str, ...]:
    """Return the newest commits in `tip`'s history that `known` also reaches."""
    if not known:
        return ()
    listed = _rev_list(repository, [tip, *(f"^{commit}" for commit in known)], "--boundary")
    return tuple(line[1:] for line in listed if line.startswith("-")) if listed else (tip,)


def _trees(repository: Repository, revisions: Sequence[str]) -> list[str]:
    return _rev_list(repository, revisions, "--format=%T")[1::2]


def _rev_list(repository: Repository, revisions: Sequence[str], option: str) -> list[str]:
    if not revisions:
        return []
    request = "".join(f"{revision}\n" for revision in revisions).encode()
    listed = repository.text("rev-list", "--ignore-missing", option, "--stdin", request=request)
    return listed.splitlines()


def _tips(repository: Repository, prefix: str) -> list[str]:
    return repository.text("for-each-ref", "--format=%(objectname)", prefix).split()

"""Recognising the files that advval itself wrote, so that they never count as a change."""

import hashlib
import os
import re
import time
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import cached_property

import orjson

from adversarial_validator.commands.gate.folder import folder_of, save_file
from adversarial_validator.commands.gate.redirection import destinations, file_id, settle
from adversarial_validator.project.git.capture import files_between, starting_commit
from adversarial_validator.project.git.change import Change
from adversarial_validator.project.git.repository import Repository, TreeEntry
from adversarial_validator.project.git.snapshot import snapshot, without
from adversarial_validator.records.workflows import RunKind

_RUN_LOG = re.compile(r"(^|/)\d{8}-\d{6}-[A-Za-z0-9_.]+-[0-9a-f]{8}\.json\Z")
_REPORT_NAME = re.compile(r"(?is:.+\.(txt|log|out|err|json|sarif|xml|md|markdown))|[a-z0-9_-]+")
_READ_BY_TOOLS = re.compile(
    r"(^|/)(requirements/|[^/]*(requirements|constraints)[^/]*\.txt\Z|"
    r"(cmakelists\.txt|package(-lock)?\.json|pom\.xml|(gnu|just|docker)?(make)?file|configure)\Z)",
    re.IGNORECASE,
)
_JUST_NOW = time.time() - 10


def reviewable(repository: Repository, *, staged: bool = False, base: str | None = None) -> Change:
    """Return the change to review, without our own output files.

    It leads from HEAD, or its merge-base with `base`, to the working tree or the index.
    """
    outputs = Outputs(repository)
    commit = starting_commit(repository, base)
    base_tree = repository.tree_of(commit)
    whole = outputs.snapshot(staged=staged, expects_tee=True)
    tree = outputs.stripped(whole)
    files = files_between(repository, outputs.stripped(base_tree), tree)
    # A file of the user's that our output overwrote is changed, not gone.
    overwritten = {entry.path for entry in outputs.within(whole)}
    files = tuple(
        replace(file, after=repository.file_at(whole, file.path))
        if file.path in overwritten
        else file
        for file in files
    )
    return Change(repository.root, commit, base_tree, tree, files)


def remember_output(repository: Repository, content: bytes) -> None:
    """Note something that we wrote or printed."""
    Outputs(repository).remember(content)


def remember_printed(repository: Repository, printed: bytes) -> None:
    """Note our output, and the files that it went to. Nothing may be printed afterwards."""
    outputs = Outputs(repository)
    outputs.remember(printed)
    if names := outputs.redirected():
        settle()
        for name in names:
            with suppress(OSError):
                outputs.remember((repository.root / name).read_bytes())


class Outputs:
    """Tells our files from the user's. Each is remembered as an empty file named by its digest."""

    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        self._folder = folder_of(repository) / "outputs"
        self._stripped: dict[str, str] = {}

    def remember(self, content: bytes) -> None:
        if content.strip() and not content.startswith(b"#!"):
            self._note(self._blob(content))

    def snapshot(self, *, staged: bool, expects_tee: bool = False) -> str:
        """Return the checkout's tree, after noting the files that are receiving our output."""
        receiving = set(self.redirected())
        tree = snapshot(self._repository, staged=staged)
        if expects_tee:
            for name in self._just_created():
                self._note(_digest(name, self._blob(b"")))
        if receiving and not staged:
            for entry in self._repository.entries(tree):
                if entry.path in receiving:
                    self._note(_digest(entry.path, entry.id))
        return tree

    def stripped(self, tree: str) -> str:
        """Return the id of `tree` without our files. A saved review is bound to this id."""
        if tree not in self._stripped:
            paths = [entry.path for entry in self.within(tree)]
            self._stripped[tree] = without(self._repository, tree, paths) if paths else tree
        return self._stripped[tree]

    def within(self, tree: str) -> list[TreeEntry]:
        """Return the entries of `tree` that are our files."""
        entries = [entry for entry in self._repository.entries(tree) if _could_be_ours(entry)]
        logs = self._repository.contents([e.id for e in entries if _RUN_LOG.search(e.path)])
        return [
            entry
            for entry in entries
            if self._is_noted(entry) or (entry.id in logs and _is_run_log(logs[entry.id]))
        ]

    def redirected(self) -> list[str]:
        """Return the files to which our output is redirected, except those that are the user's."""
        sizes = destinations()
        names = self._untracked + self._tracked_outputs() if sizes else []
        return [
            name
            for name, status in self._statuses(names)
            if file_id(status) in sizes and self._begins_as_ours(name, sizes[file_id(status)])
        ]

    def _just_created(self) -> list[str]:
        """Return the empty files that were just created, perhaps by a `tee` of our output."""
        return [
            name
            for name, status in self._statuses(self._untracked)
            if not status.st_size and status.st_mtime >= _JUST_NOW
        ]

    def _statuses(self, names: list[str]) -> Iterator[tuple[str, os.stat_result]]:
        for name in filter(_is_report_name, names):
            with suppress(OSError):
                yield name, (self._repository.root / name).lstat()

    @cached_property
    def _untracked(self) -> list[str]:
        return self._repository.fields("ls-files", "-z", "--others", "--exclude-standard")

    def _tracked_outputs(self) -> list[str]:
        listed = (line.partition("\t") for line in self._repository.fields("ls-files", "-zs"))
        entries = (TreeEntry(path, *head.split()[:2]) for head, _, path in listed)
        return [entry.path for entry in entries if self._is_noted(entry)]

    def _begins_as_ours(self, name: str, size: int) -> bool:
        with suppress(OSError):
            path = self._repository.root / name
            return not size or self._blob(path.read_bytes()[:size]) in self._notes
        return False

    def _is_noted(self, entry: TreeEntry) -> bool:
        return entry.id in self._notes or _digest(entry.path, entry.id) in self._notes

    @cached_property
    def _notes(self) -> set[str]:
        return {path.name for path in self._folder.glob("*")}

    def _note(self, digest: str) -> None:
        save_file(self._folder / digest, b"")
        self._notes.add(digest)

    def _blob(self, content: bytes) -> str:
        return self._repository.text("hash-object", "--stdin", request=content)


def _digest(path: str, blob: str) -> str:
    """Return the digest for content that counts as ours only under this one path."""
    return hashlib.sha256(os.fsencode(f"{blob} {path}")).hexdigest()


def _could_be_ours(entry: TreeEntry) -> bool:
    return entry.mode == "100644" and _is_report_name(entry.path)


def _is_report_name(path: str) -> bool:
    """Return whether a report could have this name. Code never counts as our output."""
    name = path.rpartition("/")[2]
    return bool(_REPORT_NAME.fullmatch(name)) and not _READ_BY_TOOLS.search(path)


def _is_run_log(content: bytes) -> bool:
    with suppress(orjson.JSONDecodeError):
        log = orjson.loads(content)
        has_keys = isinstance(log, dict) and {"format", "started", "rounds"} <= log.keys()
        return has_keys and log.get("kind") in list(RunKind)
    return False

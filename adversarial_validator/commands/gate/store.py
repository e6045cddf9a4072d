"""The records of reviews, and the waivers of their findings."""

import hashlib
import os
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path
from typing import TypeGuard

from adversarial_validator.commands.gate.folder import folder_of, load_document, save_document
from adversarial_validator.errors import InputError
from adversarial_validator.project.git.repository import Repository
from adversarial_validator.records.reviewing import ReviewFinding, ReviewResult
from adversarial_validator.reports.json_data import reader_of

_RECORD_NAME = re.compile(r"([0-9a-f]+)-([0-9a-f]+)-\w+\.json")


@dataclass(frozen=True)
class Record:
    """A saved review, which is read only if its content matters."""

    path: Path
    base_tree: str
    tree: str

    def read(self) -> ReviewResult | None:
        """None if it is damaged."""
        review = (load_document(self.path) or {}).get("review")
        # Their defaults would make a record that lost them clear.
        if not isinstance(review, dict) or not {"findings", "unfinished"} <= review.keys():
            return None
        try:
            result: ReviewResult = reader_of(ReviewResult).validate_python(review)
        except ValueError:
            return None
        return result if _name(result) == self.path.name else None


def open_blockers(result: ReviewResult, waivers: Mapping[str, str]) -> tuple[ReviewFinding, ...]:
    """Judged by today's waivers, not by those that the review knew of."""
    findings = (replace(each, waiver=waivers.get(each.id, "")) for each in result.findings)
    return tuple(finding for finding in findings if finding.blocks)


def clears(result: ReviewResult, waivers: Mapping[str, str]) -> bool:
    return not result.left_undone(waivers) and not open_blockers(result, waivers)


class Store:
    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        self._folder = folder_of(repository)

    def save(self, result: ReviewResult) -> None:
        """An unfinished review replaces a finished one only if it found a new blocker."""
        record = Record(self._folder / "reviews" / _name(result), result.base_tree, result.tree)
        earlier = record.read()
        if result.unfinished and earlier and not earlier.unfinished:
            known = {finding.id for finding in open_blockers(earlier, {})}
            if all(finding.id in known for finding in open_blockers(result, self.waivers())):
                return
        save_document(record.path, {"saved": _now(), "review": result})

    def records(self) -> list[Record]:
        """The newest first."""
        paths = sorted((self._folder / "reviews").glob("*.json"), key=_age)
        names = ((path, _RECORD_NAME.fullmatch(path.name)) for path in paths)
        return [Record(path, name[2], name[1]) for path, name in names if name]

    def earlier(self, tree: str) -> list[ReviewResult]:
        """The reviews of the same content, the newest first."""
        results = (record.read() for record in self.records() if record.tree == tree)
        return [result for result in results if result]

    def waivers(self) -> dict[str, str]:
        """Each reason, by the finding's id."""
        return self._of_waivers("reason")

    def waived_problems(self) -> dict[str, str]:
        """The words in which each waived finding was put, by its id."""
        return self._of_waivers("problem")

    def _of_waivers(self, key: str) -> dict[str, str]:
        documents = (load_document(path) or {} for path in self._folder.glob("waivers/*.json"))
        pairs = ((document.get("id"), document.get(key)) for document in documents)
        return {id: text for id, text in pairs if _is_said(id) and _is_said(text)}

    def waive(self, id: str, reason: str) -> ReviewFinding:
        """Record the waiver, and return the finding."""
        if not _is_said(reason):
            raise InputError("A waiver needs a reason. Say with --reason why the finding is false.")
        finding = next((each for each in self._findings() if id and each.id == id), None)
        if finding is None:
            raise InputError(
                f"No review has a finding {id!r}. Give one whole id, as `advval gate` lists them."
            )
        waiver = {
            "id": id,
            "reason": reason.strip(),
            "by": self._identity(),
            "at": _now(),
            "file": finding.file,
            "problem": finding.problem,
        }
        name = hashlib.sha256(os.fsencode(id)).hexdigest()[:32]
        save_document(self._folder / "waivers" / f"{name}.json", waiver)
        return replace(finding, waiver=reason.strip())

    def _findings(self) -> Iterator[ReviewFinding]:
        for record in self.records():
            if result := record.read():
                yield from result.findings

    def _identity(self) -> str:
        done = self._repository.attempt("var", "GIT_AUTHOR_IDENT")
        if done.returncode:
            raise InputError(
                "A waiver records who gave it, and git does not know who you are. "
                "Set `git config user.name` and `git config user.email`."
            )
        return done.stdout.decode(errors="replace").rsplit(" ", 2)[0]


def _name(result: ReviewResult) -> str:
    return f"{result.tree}-{result.base_tree}-{result.profile}.json"


def _age(path: Path) -> int:
    return -path.lstat().st_mtime_ns


def _now() -> datetime:
    return datetime.now(UTC).replace(microsecond=0)


def _is_said(text: object) -> TypeGuard[str]:
    return isinstance(text, str) and bool(text.strip())

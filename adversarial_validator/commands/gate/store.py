"""Saving and loading reviews, and the waivers of their findings."""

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
class SavedReview:
    """The file of a saved review. Its name gives both trees, so it is read only when needed."""

    path: Path
    base_tree: str
    tree: str

    def read(self) -> ReviewResult | None:
        """Return the review, or None if the file is damaged."""
        review = (load_document(self.path) or {}).get("review")
        # These fields default to empty, so a record that lost them would pass the gate.
        if not isinstance(review, dict) or not {"findings", "unfinished"} <= review.keys():
            return None
        try:
            result: ReviewResult = reader_of(ReviewResult).validate_python(review)
        except ValueError:
            return None
        return result if _name(result) == self.path.name else None


def open_blockers(result: ReviewResult, waivers: Mapping[str, str]) -> tuple[ReviewFinding, ...]:
    """Return the findings that block under `waivers`, whatever was waived at review time."""
    findings = (replace(each, waiver=waivers.get(each.id, "")) for each in result.findings)
    return tuple(finding for finding in findings if finding.blocks)


def clears(result: ReviewResult, waivers: Mapping[str, str]) -> bool:
    return not result.left_undone(waivers) and not open_blockers(result, waivers)


class Store:
    def __init__(self, repository: Repository) -> None:
        self._repository = repository
        self._folder = folder_of(repository)

    def save(self, result: ReviewResult) -> None:
        """Save a review. An unfinished one replaces a finished one only if it has a new blocker."""
        record = SavedReview(
            self._folder / "reviews" / _name(result), result.base_tree, result.tree
        )
        earlier = record.read()
        if result.unfinished and earlier and not earlier.unfinished:
            known = {finding.id for finding in open_blockers(earlier, {})}
            if all(finding.id in known for finding in open_blockers(result, self.waivers())):
                return
        save_document(record.path, {"saved": _now(), "review": result})

    def records(self) -> list[SavedReview]:
        """Return the saved reviews, newest first."""
        paths = sorted((self._folder / "reviews").glob("*.json"), key=_age)
        names = ((path, _RECORD_NAME.fullmatch(path.name)) for path in paths)
        return [SavedReview(path, name[2], name[1]) for path, name in names if name]

    def earlier(self, tree: str) -> list[ReviewResult]:
        """Return the reviews of `tree`, newest first."""
        results = (record.read() for record in self.records() if record.tree == tree)
        return [result for result in results if result]

    def waivers(self) -> dict[str, str]:
        """Return the reason for each waiver, by the finding's id."""
        return self._waiver_field("reason")

    def waived_problems(self) -> dict[str, str]:
        """Return the wording of each waived finding, by its id."""
        return self._waiver_field("problem")

    def _waiver_field(self, key: str) -> dict[str, str]:
        documents = (load_document(path) or {} for path in self._folder.glob("waivers/*.json"))
        pairs = ((document.get("id"), document.get(key)) for document in documents)
        return {id: text for id, text in pairs if _is_text(id) and _is_text(text)}

    def waive(self, id: str, reason: str) -> ReviewFinding:
        """Record the waiver, and return the finding."""
        if not _is_text(reason):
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


def _is_text(text: object) -> TypeGuard[str]:
    return isinstance(text, str) and bool(text.strip())

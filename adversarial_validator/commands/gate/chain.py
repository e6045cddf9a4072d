"""Finding a chain of cleared reviews that leads from a starting point to some content."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

from adversarial_validator.commands.gate.history import Start, earlier_trees
from adversarial_validator.commands.gate.outputs import Outputs
from adversarial_validator.commands.gate.store import SavedReview, Store, clears
from adversarial_validator.errors import AdvvalError
from adversarial_validator.project.git.repository import Repository
from adversarial_validator.records.reviewing import ReviewResult

_RESTRIPPED_RECORDS = 8


@dataclass
class Trail:
    """What a search found on its way back from the content to the start."""

    is_unchanged: bool
    links: tuple[ReviewResult, ...] = ()
    """The reviews of the chain, oldest first. Empty if there is no chain."""
    falls_short: bool = False
    """Whether a review cleared this content, although no chain reaches the start."""
    refused: list[ReviewResult] = field(default_factory=list)
    damaged: list[SavedReview] = field(default_factory=list)


class Chains:
    """Searches a repository's saved reviews for chains."""

    def __init__(self, repository: Repository) -> None:
        self.repository = repository
        self.outputs = Outputs(repository)
        store = Store(repository)
        self.waivers = store.waivers()
        self._records = store.records()

    def follow(self, tree: str, start: Start) -> Trail:
        """Search backwards from `tree` for cleared reviews that reach `start`."""
        trees = [self.repository.tree_of(commit) for commit in start.commits or [None]]
        trees += [self.repository.tree_of(commit) for commit in start.replaced]
        starts = {self.content(each) for each in trees}
        trail = self._search(tree, start, starts, self._records)
        if not trail.links and self._restripped:
            return self._search(tree, start, starts, self._restripped + self._records)
        return trail

    def content(self, tree: str) -> str:
        """Return `tree` without our output files. A tree that git has pruned keeps its id."""
        try:
            return self.outputs.stripped(tree)
        except AdvvalError:
            if self.repository.attempt("cat-file", "-e", tree).returncode:
                return tree
            raise

    @cached_property
    def _restripped(self) -> list[SavedReview]:
        """Return recent records, stripped of files that only later turned out to be our output."""
        return [
            SavedReview(record.path, record.base_tree, content)
            for record in self._records[:_RESTRIPPED_RECORDS]
            if (content := self.content(record.tree)) != record.tree
        ]

    def _search(
        self, tree: str, start: Start, starts: set[str], records: Sequence[SavedReview]
    ) -> Trail:
        content = self.content(tree)
        trail = Trail(is_unchanged=content in starts)
        earlier: set[str] | None = None
        queue: list[tuple[str, tuple[ReviewResult, ...]]] = [(content, ())]
        seen = {content}
        for goal, later in queue:
            cleared = self._cleared([record for record in records if record.tree == goal], trail)
            for result in cleared:
                base, links = self.content(result.base_tree), (result, *later)
                if trail.is_unchanged or base in starts:
                    return Trail(trail.is_unchanged, links)
                earlier = earlier_trees(self.repository, start) if earlier is None else earlier
                if result.base_tree in earlier:
                    return Trail(trail.is_unchanged, links)
                trail.falls_short = True
                if base not in seen:
                    seen.add(base)
                    queue.append((base, links))
        return trail

    def _cleared(self, records: Sequence[SavedReview], trail: Trail) -> list[ReviewResult]:
        cleared = []
        for record in records:
            result = record.read()
            if result is None:
                trail.damaged.append(record)
            elif clears(result, self.waivers):
                cleared.append(result)
            else:
                trail.refused.append(result)
        return cleared

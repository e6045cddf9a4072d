"""A function with the project's code that it calls, so that moving code loses nothing."""

import ast
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache, cached_property
from pathlib import Path

from adversarial_validator.commands.review.proof.texts import brief
from adversarial_validator.records.reviewing import Seat
from adversarial_validator.source.modules import Module
from adversarial_validator.source.outline import Function, dotted_name, functions_in, last_name
from adversarial_validator.source.project import Project
from adversarial_validator.source.targets import Target
from adversarial_validator.source.trees import Tree

MOST_FUNCTIONS = 40


@dataclass(frozen=True)
class Loss:
    topic: Seat
    problem: str
    """It follows the function's name."""
    evidence: str
    fix: str
    node: ast.AST | None = None
    """In the new version."""
    is_grave: bool = True
    may_be_meant: bool = True


@dataclass
class Reach:
    """Empty for a function that did not exist."""

    homes: dict[Function, tuple[Module, Tree]] = field(default_factory=dict)
    """The function itself comes first."""
    callees: dict[ast.AST, Function] = field(default_factory=dict)
    """By the expression that names one."""

    @cached_property
    def nodes(self) -> list[ast.AST]:
        return [node for function in self.homes for node in ast.walk(function)]

    @cached_property
    def calls(self) -> list[ast.Call]:
        return [node for node in self.nodes if isinstance(node, ast.Call)]

    @cached_property
    def names(self) -> set[str]:
        keywords = {node.arg or "" for node in self.nodes if isinstance(node, ast.keyword)}
        return ({*map(last_name, self.nodes)} | keywords) - {""}

    @property
    def docstring(self) -> str:
        own = next(iter(self.homes), None)
        return " ".join(((own and ast.get_docstring(own)) or "").split())

    def calls_of(self, *names: str) -> list[ast.Call]:
        return [call for call in self.calls if last_name(call) in names]

    def above(self, node: ast.AST) -> Iterator[ast.AST]:
        return self._home_of(node)[1].above(node)

    def within(self, roots: list[ast.AST]) -> list[ast.AST]:
        """The nodes under these, and those of the functions that they call."""
        found = [node for root in roots for node in ast.walk(root)]
        seen: set[Function] = set()
        for node in found:
            if (callee := self.callees.get(node)) and callee not in seen:
                seen.add(callee)
                found += ast.walk(callee)
        return found

    def place_of(self, node: ast.AST | None) -> tuple[Path, int]:
        node = node or next(iter(self.homes))
        return self._home_of(node)[0].path, getattr(node, "lineno", 1)

    def _home_of(self, node: ast.AST) -> tuple[Module, Tree]:
        return next(home for home in self.homes.values() if node in home[1].parents)


class Reader:
    def __init__(self, project: Project) -> None:
        self._project = project
        self._tree = cache(lambda module: Tree(module.file.text))

    def reach(self, target: Target | None) -> Reach:
        reach = Reach()
        waiting = [(self._project.read(target.path), target.name)] if target and target.path else []
        for module, name in waiting:
            function = self._function(module, name)
            if function is None or function in reach.homes or len(reach.homes) == MOST_FUNCTIONS:
                continue
            reach.homes[function] = module, self._tree(module)
            for node in ast.walk(function):
                if (place := self._resolved(module, name, dotted_name(node))) and (
                    callee := self._function(*place)
                ):
                    reach.callees[node] = callee
                    waiting.append(place)
        return reach

    def _resolved(self, module: Module, user: str, dotted: str) -> tuple[Module, str] | None:
        head, _, rest = dotted.partition(".")
        if head in ("self", "cls"):
            return module, f"{user.partition('.')[0]}.{rest}"
        is_known = head in module.units or head in module.bindings
        return self._project.definition((module, dotted)) if is_known else None

    def _function(self, module: Module, name: str) -> Function | None:
        is_there = name in module.functions
        return functions_in(self._tree(module).module)[name] if is_there else None


def quoted(node: ast.AST) -> str:
    return f"`{brief(ast.unparse(node).partition(chr(10))[0], 100)}`"

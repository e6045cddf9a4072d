"""Writes a call that a test made as source text, with how it ended and what the test claimed."""

import ast
import builtins
import inspect
import keyword
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path
from types import CodeType, FrameType
from typing import Any

from .claims import RESULT, Claim
from .frames import arguments_of, first_argument, function_of
from .histories import Histories, History, is_property
from .job import SCRATCH
from .lambdas import tree_of
from .naming import ImportNamer
from .origins import CodeOrigins, contradicts, hints_of
from .stand_ins import StandIns
from .writing import MAX_CHARS, DraftWriter, UnwritableError, is_large, render

_YIELDS = inspect.CO_GENERATOR | inspect.CO_ASYNC_GENERATOR
Watched = tuple[str, str]
"""A watched function's file and name."""


@dataclass
class RecordedCall:
    function: Watched
    code: CodeType
    namespace: dict[str, Any]
    drafts: list[str]
    """The steps that made its instance, if any, and then the call itself."""
    kinds: list[str]
    lines: set[int]
    is_misuse: bool
    """Its arguments are of the wrong types, so it counts only if the test fails on it."""
    start: float
    end: float = math.inf
    """What the test's stand-ins answered between `start` and `end` is part of the call."""
    place: str = ""
    ending: list[str] = field(default_factory=list)
    claims: list[Claim] = field(default_factory=list)
    error: BaseException | None = None
    expected_error: str | None = None
    is_from_test: bool = False
    """The test made the call directly, and expects no error."""
    result: str = ""
    """A draft of the result, kept for the names that it needs imported."""
    is_broken: bool = False
    """The test failed on this call's one claim."""


class CallWriter:
    """Drafts a call as it begins, before it can change its arguments, and finishes it later."""

    def __init__(self, root: str, watched: dict[str, dict[str, Any]], origins: CodeOrigins) -> None:
        self._watched, self._now = watched, count().__next__
        self._values = DraftWriter(
            origins,
            lambda value: self.histories.construction(value),
            lambda value: self.stand_ins.follow(value),
            frozenset(name for file in watched for name in _attributes_in(Path(root, file))),
        )
        self.histories: Histories = Histories(self._values, self._now)
        self.stand_ins: StandIns = StandIns(self._values.draft, self._now)
        self._names: dict[str, ImportNamer] = {}

    def begin(
        self, watched: Watched, frame: FrameType, history: History | None, lines: set[int]
    ) -> RecordedCall:
        """Draft the call in `frame`. `lines` is the set that will collect the lines it runs."""
        self.histories.earliest = history.began if history else self._now()
        # One body of a `singledispatch` function is called by that function's name.
        name = watched[1].partition("[")[0]
        holder, _, method = name.rpartition(".")
        owner = frame.f_globals[holder] if holder else None
        member = vars(owner).get(method) if owner else None
        has_first = bool(owner) and not isinstance(member, staticmethod)
        function = function_of(frame, owner)
        given = list(arguments_of(frame, function, skip=has_first))
        hints = hints_of(function) if function else {}
        arguments = "" if is_property(member) else f"({self._values.arguments(given, hints)})"
        if not has_first:
            drafts = [name]
        elif isinstance(member, classmethod):
            drafts = [f"{self._values.name(first_argument(frame))}.{method}"]
        else:
            drafts = self._steps_to(method, first_argument(frame), _variable(holder), history)
        drafts[-1] += arguments
        return RecordedCall(
            watched,
            frame.f_code,
            frame.f_globals,
            drafts,
            [f"{parameter}:{type(value).__name__}" for _, parameter, value in given],
            lines,
            is_misuse=any(
                contradicts(value, hints.get(parameter)) and not self._values.is_stand_in(value)
                for _, parameter, value in given
            ),
            start=self.histories.earliest,
            ending=["lazy"] if frame.f_code.co_flags & _YIELDS else [],
        )

    def _steps_to(self, method: str, instance: Any, it: str, history: History | None) -> list[str]:
        """Draft the steps that build the instance, and then its method. `it` names the instance."""
        if self._values.is_stand_in(instance):
            raise UnwritableError
        if not history or not history.steps or not history.is_complete:
            return [f"{self._values.draft(instance)}.{method}"]
        return [f"{it} := {history.made}", *(f"{it}.{step}" for step in (*history.steps, method))]

    def end(self, call: RecordedCall, value: object, error: BaseException | None) -> None:
        is_lazy = bool(call.ending) or isinstance(value, Iterator)
        if error is not None and not isinstance(error, GeneratorExit):
            kinds = type(error).__mro__
            named = next((k for k in kinds if k.__name__ == call.expected_error), kinds[0])
            call.ending = ["raised", kinds[0].__name__, named.__name__]
            call.error, value = error, named
        elif type(value).__module__.startswith(("numpy", "pandas")) and is_large(value):
            return  # With no ending it is left out, and can only be a pause.
        else:
            call.ending = ["lazy"] if is_lazy else ["returned", render(value)]
        if not is_lazy:
            call.end = self._now()
        if call.claims or error is not None:
            call.result = self._values.draft(value)

    def row(self, call: RecordedCall, ending: str) -> dict[str, Any]:
        """Return the fields of a `replaying.SeenCall`. `ending` is how the call's test ended."""
        file, name = call.function
        is_refused, has_passed = call.expected_error is not None, ending == "passed"
        has_raised = call.ending[0] == "raised"
        if call.is_misuse and not call.is_broken:
            raise UnwritableError
        if has_raised and (call.is_broken or (call.is_from_test and ending == "failed")):
            call.ending = ["crashed", call.ending[1]]
        elif (has_raised or is_refused) and not (call.is_broken or (has_passed and is_refused)):
            raise UnwritableError
        names = self._names.setdefault(
            file, ImportNamer(self._watched[file]["module"], call.namespace)
        )
        imports: dict[str, str] = {}
        *earlier, last = (
            names.filled(self.stand_ins.filled(draft, call.start, call.end), imports)
            for draft in call.drafts
        )
        names.filled(call.result, imports)

        def whole(form: str) -> str:
            final = form.replace(RESULT, last)
            return f"({', '.join([*earlier, final])})[-1]" if earlier else final

        text, test_file = whole(RESULT), call.place.rpartition(":")[0]
        if str(SCRATCH) in text or len(text) > MAX_CHARS or len(call.ending[-1]) > 2 * MAX_CHARS:
            raise UnwritableError
        # In a failed test, a claim counts only if its value is known and the replay confirms it.
        stated = [c for c in call.claims[:3] if has_passed or (c.expected and ending == "failed")]
        return {
            "file": file,
            "function": name,
            "call": text,
            "place": call.place,
            "imports": imports,
            "ending": call.ending,
            "claims": [
                [whole(claim.form), claim.expected, f"{test_file}:{claim.line}"]
                for claim in stated
                if call.is_broken or not claim.raises
            ],
            "kinds": call.kinds,
            "lines": sorted(call.lines),
            "steps": len(earlier),
            "is_broken": call.is_broken,
            "must_raise": any(claim.raises for claim in stated),
        }


def _attributes_in(file: Path) -> Iterator[str]:
    """Yield the attribute names that the file may read, also through `getattr`."""
    for node in ast.walk(tree_of(str(file))):
        match node:
            case ast.Attribute(attr=name) | ast.Call(args=[_, ast.Constant(value=str(name)), *_]):
                yield name


def _variable(holder: str) -> str:
    name = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", holder).strip("_").lower()
    is_taken = name == holder or keyword.iskeyword(name) or hasattr(builtins, name)
    return f"the_{name}" if is_taken else name

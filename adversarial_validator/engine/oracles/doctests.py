"""Checks a doctest by running it as written, where no plain call can stand in for it."""

import ast
import builtins
import re
from dataclasses import replace

from adversarial_validator.engine.run.checks import holds
from adversarial_validator.engine.run.outcomes import lines_run, outside_use_in
from adversarial_validator.engine.run.runner import Runner
from adversarial_validator.engine.run.subject import Subject
from adversarial_validator.project.spec.examples import Doctest
from adversarial_validator.records import Check, Expectation, Origin
from adversarial_validator.sandbox import DOCTEST_RUNNER, Outcome, Status
from adversarial_validator.sandbox.values import parse, render, same
from adversarial_validator.source.files import expression_in, tree_of
from adversarial_validator.source.outline import body_lines

_MISFIT = re.compile(r"\(\) (?:takes|missing|got) ")
_SPELLING = re.compile(r"""\b[ub](?=['"])|[\s'"]|(?<=\d)L\b|\b(?:[a-z_]\w*\.)+(?=[A-Za-z])""")
_CURLY_QUOTES = re.compile("[\u2018\u2019\u201c\u201d]")


class DoctestTrial:
    """A run of one doctest on the user's original code."""

    def __init__(self, doctest: Doctest, original: Subject, runner: Runner) -> None:
        self._doctest, self._original, self._runner = doctest, original, runner
        self.supplied = _missing_instances(doctest, original)
        """Lines that make the instances which the doctest takes for granted."""
        self.check, self.outcome = self._run(doctest)
        self._is_ambiguous = False
        if not self.holds and doctest.may_elide:
            # pytest takes dots for an ellipsis unless told otherwise, and doctest does not.
            self.check, self.outcome = self._run(
                replace(doctest, flags=(*doctest.flags, "ELLIPSIS"))
            )
            is_text = isinstance(expression_in(doctest.shown or ""), ast.Constant)
            self._is_ambiguous = self.holds and is_text
        self.runs_function = bool(lines_run([self.outcome]) & body_lines(original.code.function))

    @property
    def holds(self) -> bool:
        return holds(self.check, self.outcome)

    @property
    def flaw(self) -> str | None:
        """The reason why the outcome says nothing about the code, if there is one."""
        outcome = self.outcome
        if self._is_ambiguous:
            return "its dots may be text or an ellipsis, so mark it +ELLIPSIS or -ELLIPSIS"
        if flaw := outside_need(outcome):
            return flaw
        if self.holds:
            return None
        if outcome.status is Status.NOT_RUN:
            return "there was no time to run it"
        if self.supplied:
            return f"it never makes its instance, and fails after `{self.supplied[0]}`"
        if outcome.exception and outcome.line is None:
            is_own = {"NameError", "SyntaxError", "ImportError"} & {*outcome.type_names}
            if is_own or _MISFIT.search(outcome.message) or not self.runs_function:
                return f"it cannot be run ({outcome.exception}: {outcome.message})"
        if not self.runs_function:
            return "it fails without running this function"
        if outcome.status is Status.RETURNED and self._doctest.shown:
            return _flaw_in_output(self._doctest, str(parse(outcome.value)))
        return None

    def _run(self, doctest: Doctest) -> tuple[Check, Outcome]:
        """Make a check that runs the doctest, and return it with its outcome."""
        words = set(re.findall(r"\w+", "\n".join(doctest.lines)))
        taken_for_granted = [
            line
            for name, line in self._original.domain.imports.items()
            if name in words and not re.search(rf"\bimport\b.*\b{name}\b", "\n".join(doctest.lines))
        ]
        lines = [*taken_for_granted, *self.supplied, *doctest.lines]
        stated = {"shows": doctest.shown, "raises": doctest.raises, "flags": list(doctest.flags)}
        keywords = "".join(f", {k}={v!r}" for k, v in stated.items() if v or v == doctest.shown)
        call = f"{DOCTEST_RUNNER}(__name__, {lines!r}{keywords})"
        order = ", after the lines before it" if len(doctest.lines) > 1 else ""
        output = f"raises {doctest.raises}" if doctest.raises else doctest.shown or "no error"
        check = Check(
            call,
            Expectation.EQUALS,
            "True",
            Origin.USER,
            basis=f"Your doctest says so{order}.",
            doctest=doctest.source,
            doctest_output=output,
        )
        return check, self._runner.run_patiently(self._original.program, [call], measure=True)[0]


def _missing_instances(doctest: Doctest, subject: Subject) -> list[str]:
    """Return lines that define the instances which the doctest uses but never makes.

    An undefined name counts if it is used with a member of the class. It gets the first seed's
    instance.
    """
    receiver, tree = subject.domain.signature.receiver, tree_of("\n".join(doctest.lines))
    if not (receiver and tree and subject.seeds):
        return []
    members = {getattr(each, "name", "") for each in ast.iter_child_nodes(subject.code.holder)}
    nodes = list(ast.walk(tree))
    bound = {n.asname or n.name for n in nodes if isinstance(n, ast.alias)}
    bound |= {n.id for n in nodes if isinstance(n, ast.Name) and isinstance(n.ctx, ast.Store)}
    owners = {
        node.value.id
        for node in nodes
        if isinstance(node, ast.Attribute)
        and isinstance(node.value, ast.Name)
        and node.attr in members
    }
    missing = sorted(owners - bound - subject.code.definitions.keys() - vars(builtins).keys())
    return [f"{name} = {render(subject.seeds[0].values[receiver])}" for name in missing]


def outside_need(outcome: Outcome) -> str | None:
    """Describe what the call needs that the sandbox does not provide, if anything."""
    if outcome.exception == "ModuleNotFoundError":
        return f"it needs what is not installed ({outcome.message})"
    if use := outside_use_in(outcome):
        return f"it {use}"
    return None


def _flaw_in_output(doctest: Doctest, printed: str) -> str | None:
    """Describe the mistake in the doctest's expected output, if the fault lies there."""
    shown = doctest.shown or ""
    if _CURLY_QUOTES.search(shown) and not _CURLY_QUOTES.search(printed) and not _is_literal(shown):
        return "its output is in curly quotes"
    if _is_literal(shown) and _is_literal(printed):
        return "its output is rounded, so mark it +NUMBER" if same(shown, printed) else None
    if sorted(_SPELLING.sub("", shown).split(",")) == sorted(_SPELLING.sub("", printed).split(",")):
        is_reordered = "{" not in shown and _SPELLING.sub("", shown) != _SPELLING.sub("", printed)
        return None if is_reordered else f"its output is another spelling of {printed}"
    tree = tree_of(doctest.source)
    if tree and not printed and not any(isinstance(node, ast.Expr) for node in ast.walk(tree)):
        return "it shows a value after a statement that prints none"
    if not printed and not shown.startswith("<") and expression_in(shown) is None:
        return "it gives no output, and what it shows is not a value"
    if "print" in doctest.source or not printed:
        return None
    if shown.startswith(f"{printed}\n") and "\n" not in printed:
        return "no blank line ends its output"
    is_words = re.fullmatch(r"[^<(\[{]*", shown) and "..." not in shown
    return "its output is not a value" if is_words and _is_literal(printed) else None


def _is_literal(text: str) -> bool:
    node = expression_in(text)
    return node is not None and not any(
        isinstance(part, ast.Name) or getattr(part, "value", None) is ... for part in ast.walk(node)
    )

"""Rules about the calls to collaborators that hold for nearly all correct code."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from adversarial_validator.oracles.effects import call_in_words, is_effect
from adversarial_validator.run.outcomes import has_answer, in_words, lines_run
from adversarial_validator.run.subject import Subject
from adversarial_validator.sandbox import FakeCall, Outcome, Status, agree
from adversarial_validator.sandbox.values import parse, render

_CLOSERS = {
    "acquire": ("release",),
    "lock": ("unlock", "release"),
    "open": ("close",),
    "connect": ("disconnect", "close"),
    "begin": ("commit", "rollback", "abort", "end", "close"),
    "checkout": ("checkin", "release"),
}
_IDENTIFIES_REQUEST = re.compile(r"idempot|dedup|request_id")
_MAY_HAVE_WORKED = re.compile(r"Time|Connection|Network|Unavailable|Transient|Temporary")
_ADDS_UP = re.compile(
    r"(send|charge|pay|publish|insert|append|create|transfer|withdraw|deposit|refund|post|submit"
    r"|enqueue|notify|debit|credit)(_|$)"
)
_REMOVES = ("delete", "remove", "unlink", "discard", "drop", "purge")
_MEANS_TO_IGNORE = r"ignor\w+|best.effort|even (?:if|when)|regardless|silently|never raises|already"


class Breach(NamedTuple):
    is_sure: bool
    expected: str
    actual: str
    basis: str
    line: int
    watched: Sequence[str] = ()
    """The methods whose calls `test` looks at."""
    test: str = ""
    """An expression over `calls` that is true where the rule is kept."""


class Evidence:
    """What all of the runs show together."""

    def __init__(self, subject: Subject, outcomes: Iterable[Outcome]) -> None:
        self.subject = subject
        self.usual: list[Outcome] = []
        """The runs that return, in which no fake fails."""
        self._caught_from: dict[str, set[str]] = defaultdict(set)
        for outcome in outcomes:
            failed = failed_calls(outcome)
            if not failed and outcome.status is Status.RETURNED:
                self.usual.append(outcome)
            elif len({call.name for call in failed}) == 1 and self.is_caught(failed[0], outcome):
                self._caught_from[failed[0].error].add(failed[0].name)
        self.usual_names = {call.name for each in self.usual for call in each.fake_calls}

    def is_caught(self, call: FakeCall, outcome: Outcome) -> bool:
        failure = self.subject.domain.failures.by_name.get(call.error)
        return bool(failure and failure.handlers & lines_run([outcome]))

    def why_possible(self, call: FakeCall) -> str:
        """A sentence on why the real collaborator can fail so, if we know that it can."""
        failure = self.subject.domain.failures.by_name.get(call.error)
        if failure and call.method in failure.methods:
            return f"The docstring of {call.name} names {call.error}."
        if self._caught_from[call.error] == {call.name} or (
            failure
            and failure.is_possible_in(call.method)
            and call.name in self._caught_from[call.error]
        ):
            return f"The code expects {call.name} to fail, as it catches the error."
        return ""


Rule = Callable[[Evidence, Outcome, Outcome | None], Breach | None]
"""It is given a run and, if a fake fails in it, the same run without that failure."""


def failed_calls(outcome: Outcome) -> list[FakeCall]:
    return [call for call in outcome.fake_calls if call.error]


def left_open(evidence: Evidence, outcome: Outcome, _twin: Outcome | None) -> Breach | None:
    """What every ordinary run closes, a failing one closes too."""
    failed, calls = failed_calls(outcome), outcome.fake_calls
    if not failed and outcome.status is Status.RETURNED:
        return None
    for opener in _unclosed(evidence, calls):
        usual = [each.fake_calls for each in evidence.usual]
        closers = [c for run in usual if _opens(run, opener) for c in run if _closes(c, opener)]
        if not closers or any(c.name == opener.name for r in usual for c in _unclosed(evidence, r)):
            continue
        later = calls[calls.index(opener) + 1 :]
        # A call that only failing runs make to that fake may be its way of cleaning up.
        if any(c.fake == opener.fake and c.name not in evidence.usual_names for c in later):
            continue
        if failed and not any(call in later and call.name != opener.name for call in failed):
            continue
        reasons = [evidence.why_possible(call) for call in failed]
        names = [opener.name, *(call.name for call in closers)]
        names += [f"{opener.fake}.{word}" for word in _CLOSERS[_verb(opener)]]
        return Breach(
            all(reasons),
            f"a call that closes what {opener.name} opened",
            f"{_ending(outcome)}, and makes none",
            f"It calls {closers[0].name} whenever all goes well. {''.join(reasons[:1])}".strip(),
            failed[0].line if failed else outcome.line or opener.line,
            names,
            f"2 * [name for name, _ in calls].count({opener.name!r}) <= len(calls)",
        )
    return None


def altered_retry(evidence: Evidence, outcome: Outcome, twin: Outcome | None) -> Breach | None:
    """After a failure that leaves open whether the call worked, a retry is the same call."""
    first = next(iter(failed_calls(outcome)), None)
    if not first or not twin or not _MAY_HAVE_WORKED.search(first.error):
        return None
    own = [call for call in outcome.fake_calls if call.name == first.name]
    place = own.index(first)
    is_retried = len(own) > max(place + 1, sum(c.name == first.name for c in twin.fake_calls))
    if not is_retried or (second := own[place + 1]).line != first.line:
        return None
    old, new = _arguments(first), _arguments(second)
    changed = [name for name in old if render(old[name]) != render(new.get(name))]
    if len(changed) != 1:
        return None
    [name] = changed
    was, now = old[name], new.get(name)
    is_key = bool(_IDENTIFIES_REQUEST.search(str(name)))
    is_used_up = now in ("", b"", [], {}, ())
    has_grown = isinstance(was, list) and isinstance(now, list) and now == was * 2
    if not (is_key or is_used_up or has_grown):
        return None
    return Breach(
        is_key and bool(evidence.why_possible(first)),
        f"{call_in_words(first)} again",
        f"after {first.error}, calls {call_in_words(second)}",
        f"The first call may have worked, and with another `{name}` it can be done twice."
        if is_key
        else f"The retry does not send the `{name}` that the first call did.",
        second.line,
        [first.name],
        f"calls[{place}] == calls[{place + 1}]",
    )


def repeated_effect(evidence: Evidence, outcome: Outcome, twin: Outcome | None) -> Breach | None:
    """Retrying one call does not repeat another that had worked."""
    failed, calls = failed_calls(outcome), outcome.fake_calls
    if not failed or not twin:
        return None
    # A transaction, or a call that only failing runs make, may have undone the first.
    if any(
        c.name not in evidence.usual_names or _verb(c) in ("begin", "enter", "aenter")
        for c in calls
    ):
        return None
    before, after = (
        Counter(c[:2] for c in run.fake_calls if not c.error) for run in (twin, outcome)
    )
    for call in calls:
        is_safe = any(_IDENTIFIES_REQUEST.search(str(name)) for name in _arguments(call))
        if 0 < before[call[:2]] < after[call[:2]] and _ADDS_UP.match(call.method) and not is_safe:
            count = sum(each.name == call.name for each in twin.fake_calls)
            is_ruled_out = evidence.subject.statement.mentions(
                "(?:exactly|at most|only) once|twice"
            )
            return Breach(
                is_ruled_out and bool(evidence.why_possible(failed[0])),
                f"{call_in_words(call)} no more often than when all goes well",
                f"makes that call again after {failed[0].name} fails",
                "The call had worked, and nothing undid it.",
                call.line,
                [call.name],
                f"len(calls) <= {count}",
            )
    return None


def false_success(evidence: Evidence, outcome: Outcome, twin: Outcome | None) -> Breach | None:
    """A result that reports the work is another when the work fails."""
    failed = failed_calls(outcome)
    if len(failed) != 1 or not twin or outcome.status is not Status.RETURNED:
        return None
    [call], statement = failed, evidence.subject.statement
    is_same = agree(outcome, twin) and outcome.fake_calls[-1][:2] == twin.fake_calls[-1][:2]
    is_same = is_same and len(outcome.fake_calls) == len(twin.fake_calls)
    effects = {each.name for each in twin.fake_calls if is_effect(each)}
    if not is_same or effects != {call.name} or not _ADDS_UP.match(call.method):
        return None
    counts = [
        (sum(each.name == call.name for each in run.fake_calls), parse(run.value))
        for run in evidence.usual
    ]
    is_tally = len({count for count, _ in counts}) > 1 and all(
        count == (len(value) if isinstance(value, list) else value) for count, value in counts
    )
    if not (is_tally or outcome.value == "True") or statement.mentions(_MEANS_TO_IGNORE):
        return None
    return Breach(
        False,
        "an error, or a result that shows the failure",
        f"gives {outcome.value}, although {call.name} raised {call.error}",
        "It gives the same as when that call works, and does nothing else instead.",
        call.line,
    )


def lost_data(evidence: Evidence, outcome: Outcome, _twin: Outcome | None) -> Breach | None:
    """What is being moved is not removed from its source before it has arrived."""
    calls = outcome.fake_calls
    for failed in failed_calls(outcome)[:1]:
        place = calls.index(failed)
        carried = set(map(render, _arguments(failed).values())) - {"None"}
        done = [call for call in calls[:place] if not call.error and call.fake != failed.fake]
        reads = [at for at, c in enumerate(done) if not is_effect(c) and c.answer in carried]
        removals = [
            call
            for at in reads[-1:]
            for call in done[at:]
            if _verb(call) in _REMOVES
            and (call.fake, call.arguments) == (done[at].fake, done[at].arguments)
        ]
        is_kept = any(
            not other.error and carried <= set(map(render, _arguments(other).values()))
            for other in calls
        ) or any(later.name not in evidence.usual_names for later in calls[place:])
        if removals and not is_kept:
            removal = removals[-1]
            return Breach(
                bool(evidence.why_possible(failed)),
                f"no {call_in_words(removal)} unless {failed.name} has worked",
                f"makes that call, and then {failed.name} raises {failed.error}",
                f"What was read is then in neither place. {evidence.why_possible(failed)}".strip(),
                removal.line,
                [removal.name],
                f"len(calls) < {sum(call.name == removal.name for call in calls)}",
            )
    return None


RULES: tuple[Rule, ...] = (left_open, altered_retry, repeated_effect, false_success, lost_data)


def _verb(call: FakeCall) -> str:
    return call.method.strip("_").partition("_")[0]


def _opens(calls: Iterable[FakeCall], opener: FakeCall) -> bool:
    return any(call.name == opener.name for call in calls)


def _closes(call: FakeCall, opener: FakeCall) -> bool:
    is_related = call.fake == opener.fake or opener.answer.startswith("<Fake")
    return is_related and _verb(call) in (*_CLOSERS[_verb(opener)], "exit", "aexit")


def _unclosed(evidence: Evidence, calls: Sequence[FakeCall]) -> list[FakeCall]:
    """An opener that answers False, or None in place of its usual token, has opened nothing."""
    opened: list[FakeCall] = []
    for call in calls:
        if closed := [each for each in opened if _closes(call, each)]:
            opened.remove(closed[-1])
        elif _verb(call) in _CLOSERS and call.answer not in ("", "False"):
            usual = (c for run in evidence.usual for c in run.fake_calls if c.name == call.name)
            if call.answer != "None" or all(each.answer == "None" for each in usual):
                opened.append(call)
    return opened


def _arguments(call: FakeCall) -> dict[object, object]:
    arguments = parse(call.arguments)
    return arguments if isinstance(arguments, dict) else {}


def _ending(outcome: Outcome) -> str:
    is_returned = has_answer(outcome) and not outcome.exception
    return f"gives {outcome.value}" if is_returned else in_words(outcome)

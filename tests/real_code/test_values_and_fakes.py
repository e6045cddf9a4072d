"""Optional keys, aware datetimes, and the helpers that a call may name."""

from dataclasses import replace
from textwrap import dedent

from adversarial_validator.engine.arguments import shapes
from adversarial_validator.engine.run.subject import read_subject
from adversarial_validator.records import Check, Expectation, Origin
from adversarial_validator.sandbox import Program, Sandbox
from adversarial_validator.sandbox.values import parse
from tests.helpers import check, emitted_tests_pass

NAMESAKES = dedent("""
    class Timeout(Exception): ...
    class Gateway:
        def charge(self, cents): ...
    def attempt(call):
        return "theirs"
    def Fake():
        return "theirs"
    def pay(gateway):
        assert isinstance(gateway, Gateway)
        try:
            return gateway.charge(1)
        except Timeout:
            return gateway.charge(cents=1)
    def double(n: int) -> int:
        return 2 * n
""")
CALLS = {
    "pay(Fake(Gateway, charge=Gives(Raises(Timeout), 'ch_1')))": "'ch_1'",
    "pay(Fake(Gateway))": "None",
    "(f := Fake(__call__=Gives(1, 2), kg=3), attempt(lambda: 1 / 0), [f(), f(), f(), f.kg])[-1]": (
        "[1, 2, 2, 3]"
    ),
    "[attempt(lambda: 1), Fake()]": "['theirs', 'theirs']",
    "datetime(2024, 1, 1, 0, 0, tzinfo=timezone.utc).astimezone(ZoneInfo('Asia/Tokyo'))": (
        "datetime(2024, 1, 1, 9, 0, tzinfo=ZoneInfo('Asia/Tokyo'))"
    ),
}


def test_helpers_work_in_the_sandbox_beside_the_users_namesakes():
    failing = "pay(Fake(Gateway, charge=Gives(Raises(Timeout))))"
    with Sandbox() as sandbox:
        *outcomes, failed = sandbox.run(Program(NAMESAKES, "pay"), [*CALLS, failing])
    assert [outcome.value for outcome in outcomes] == list(CALLS.values())
    assert not any(outcome.changed_arguments or outcome.outside_use for outcome in outcomes)
    assert (failed.exception, failed.deliberate) == ("Timeout", True)


def test_helpers_are_copied_into_the_emitted_tests(tmp_path):
    result = check(NAMESAKES, "double")
    checks = [Check(call, Expectation.EQUALS, value, Origin.USER) for call, value in CALLS.items()]
    imports = (
        f"from {result.suite.module} import Fake, Gateway, Timeout, attempt, pay",
        "from datetime import datetime, timezone",
        "from zoneinfo import ZoneInfo",
    )
    suite = replace(result.suite, checks=tuple(checks), imports=imports, properties=())
    assert emitted_tests_pass(replace(result, suite=suite), NAMESAKES, tmp_path)


def test_only_optional_keys_may_be_left_out():
    source = dedent("""
        from typing import NotRequired, TypedDict
        class Line(TypedDict):
            price: int
            off: NotRequired[int]
        def net(line: Line) -> int:
            return line["price"] - line["off"]
    """)
    shape = read_subject(Program(source, "net")).domain.shapes["line"]
    assert shapes.fits(parse("{'price': 1}"), shape)
    assert not shapes.fits(parse("{'off': 1}"), shape)
    [finding] = check(source).findings
    assert "KeyError: 'off'" in finding.actual

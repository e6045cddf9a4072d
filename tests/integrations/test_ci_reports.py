import json
import re
from dataclasses import replace
from pathlib import Path
from xml.etree.ElementTree import fromstring

import pytest
from hypothesis import given
from hypothesis import strategies as st

from adversarial_validator.records import Fault, Grade, Result, StopReason, Verdict
from adversarial_validator.reports.junit import junit_document
from adversarial_validator.reports.sarif import Alert, Fix, Rule, sarif_document, sarif_log
from adversarial_validator.source.silencing import SILENCED
from tests.check.projects import check, lay_out
from tests.properties.seeded import seeded
from tests.reports.samples import FINDING, FIXED

PASSED = Result("shop/tax.py::Rate.of", Verdict.PASSED, "It held.", StopReason.PASSED, seconds=1)
QUESTION = replace(FINDING, grade=Grade.QUESTION, fault=Fault.CRASH, line=None)
DOUBTFUL = replace(
    FIXED, target="post.py::zone", verdict=Verdict.INCONCLUSIVE, findings=(QUESTION,)
)
SKIPPED = Result("bad name#é.py", Verdict.SKIPPED, "Syntax error.", StopReason.ERROR)
RESULTS = [FIXED, PASSED, DOUBTFUL, SKIPPED]
HOSTILE = "]]></failure>&\x00\x1b[31m\ud800\uffff"


def saying(text):
    return replace(FIXED, findings=(replace(FINDING, actual=text),))


def run_of(*results):
    [run] = json.loads(sarif_document(results))["runs"]
    return run


@pytest.mark.parametrize(("strict", "doubt"), [(False, "skipped"), (True, "failure")])
def test_junit_fails_what_fails_the_command(strict, doubt):
    root = fromstring(junit_document(RESULTS, strict=strict))
    assert [(c.get("classname"), c.get("name"), c[0].tag) for c in root.iter("testcase")] == [
        ("post", "postage", "failure"),
        ("post", "zone", doubt),
        ("shop.tax", "Rate.of", "system-out"),
        ("bad name#é", "bad name#é.py", "error" if strict else "skipped"),
    ]
    totals = [root.get(name) for name in ("tests", "failures", "errors", "skipped")]
    assert totals == ["4", str(1 + strict), str(int(strict)), "0" if strict else "2"]
    assert root.get("time") == "2.000"
    assert [suite.get("tests") for suite in root] == ["2", "1", "1"]
    assert "post.py:4: confirmed bug" in root.findtext(".//failure")
    assert FIXED.patch in root.findtext(".//failure")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (("m.py", "--strict"), "no_such_library"),
        (("absent.py",), "absent.py"),
        (("m.py", "--example", "f(1) =="), "Cannot read the example"),
    ],
)
def test_junit_holds_an_error_when_the_command_ends_in_one(capsys, arguments, words):
    lay_out({"m.py": "import no_such_library\ndef f(n: int): return n"})

    assert check(capsys, *arguments, "--junit", "out.xml").code == 2
    [error] = fromstring(Path("out.xml").read_bytes()).iter("error")
    assert words in error.get("message")


def test_junit_tells_a_lost_function_from_one_that_may_be_skipped():
    lost = replace(DOUBTFUL, stop_reason=StopReason.ERROR)
    silenced = replace(SKIPPED, target="a.py::f", reason=SILENCED)

    def tag(result, **flags):
        return fromstring(junit_document([result], **flags)).find(".//testcase")[0].tag

    assert tag(lost, strict=False) == "error"
    assert tag(SKIPPED, strict=False, required=[SKIPPED.target]) == "error"
    assert tag(silenced, strict=True) == "skipped"


def test_junit_spells_out_what_xml_forbids():
    failure = fromstring(junit_document([saying(HOSTILE)], strict=False)).find(".//failure")
    spelled = r"]]></failure>&\x00\x1b[31m\ud800\uffff"
    assert spelled in failure.get("message")
    assert spelled in failure.text


def test_no_results_still_make_documents():
    assert fromstring(junit_document([], strict=True)).get("tests") == "0"
    assert run_of()["results"] == []


def test_sarif_has_an_alert_for_each_finding_and_a_notice_for_what_was_not_judged():
    likely = replace(FIXED, findings=(replace(FINDING, grade=Grade.LIKELY),), fixed_source=None)
    run = run_of(*RESULTS, likely)
    rules = run["tool"]["driver"]["rules"]
    assert [
        (
            rules[alert["ruleIndex"]]["id"],
            alert["level"],
            alert["locations"][0]["physicalLocation"]["region"]["startLine"],
            "fixes" in alert,
        )
        for alert in run["results"]
    ] == [
        ("wrong-value", "error", 4, True),
        ("crash", "note", 1, False),
        ("wrong-value", "warning", 4, False),
    ]
    [invocation] = run["invocations"]
    assert invocation["executionSuccessful"]
    assert [
        notice["locations"][0]["physicalLocation"]["artifactLocation"]["uri"]
        for notice in invocation["toolExecutionNotifications"]
    ] == ["post.py", "bad%20name%23%C3%A9.py"]


def test_sarif_has_a_rule_for_every_fault_and_admits_an_unfinished_run():
    findings = tuple(replace(FINDING, fault=fault) for fault in Fault)
    run = run_of(replace(FIXED, findings=findings, stop_reason=StopReason.INTERRUPTED))
    assert len(run["tool"]["driver"]["rules"]) == len(Fault)
    assert not run["invocations"][0]["executionSuccessful"]


def test_fingerprints_survive_a_move_and_another_input_and_tell_alerts_apart():
    def fingerprints(*results):
        return [str(alert["partialFingerprints"]) for alert in run_of(*results)["results"]]

    moved = replace(FIXED, findings=(replace(FINDING, line=2, call="postage(21)"),))
    assert fingerprints(moved) == fingerprints(FIXED)
    twice = replace(FIXED, findings=(FINDING, FINDING))
    assert len(set(fingerprints(twice, replace(FIXED, target="post.py::other")))) == 3


@pytest.mark.parametrize(
    ("actual", "written"),
    [
        ("{0}", "{{0}}"),
        ("'\\n'[x](1)", r"'\\n'\[x\](1)"),
        ("[1, 2]", "[1, 2]"),
        ("\x1b\ud800", r"\x1b\ud800"),
    ],
)
def test_code_in_a_sarif_message_stays_text(actual, written):
    assert f"actual {written}." in run_of(saying(actual))["results"][0]["message"]["text"]


texts = st.lists(st.sampled_from(["a", "é😀", "\f", "\n", "\n", "\r\n", "\r"]), max_size=8).map(
    "".join
)


@seeded
@given(texts, texts)
def test_applying_a_sarif_fix_gives_the_repaired_file(before, after):
    alert = Alert(Rule("r", "R", "R."), "error", "M.", "a.py", 1, fix=Fix("F.", before, after))
    [result] = json.loads(sarif_log([alert]))["runs"][0]["results"]
    starts = [0, *(line_end.end() for line_end in re.finditer(r"\r\n|\r|\n", before))]
    text = before
    for fix in result.get("fixes", ()):
        for replacement in reversed(fix["artifactChanges"][0]["replacements"]):
            region = replacement["deletedRegion"]
            start, end = (
                starts[region[f"{side}Line"] - 1] + region[f"{side}Column"] - 1
                for side in ("start", "end")
            )
            text = text[:start] + replacement["insertedContent"]["text"] + text[end:]
    assert text == after


def test_one_failed_function_does_not_void_the_sarif_of_the_others():
    failed = replace(FIXED, verdict=Verdict.INCONCLUSIVE, stop_reason=StopReason.ERROR)
    [invocation] = run_of(failed)["invocations"]
    assert invocation["executionSuccessful"]
    assert [each["level"] for each in invocation["toolExecutionNotifications"]] == ["error"]


def test_a_value_that_looks_like_markdown_stays_whole_in_sarif():
    [alert] = run_of(replace(FIXED, findings=(replace(FINDING, actual="'`a`'"),)))["results"]
    assert "actual `` '`a`' ``." in alert["message"]["text"]

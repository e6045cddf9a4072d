import json
from contextlib import nullcontext, suppress
from dataclasses import replace
from pathlib import Path

import pytest

from adversarial_validator.commands.check import work
from adversarial_validator.commands.check.phases import Phases
from adversarial_validator.commands.check.store import ResultStore
from adversarial_validator.commands.check.work import Attempt, Job
from adversarial_validator.errors import AdvvalError, ModelError
from adversarial_validator.records import Result, StopReason, Verdict
from adversarial_validator.reports.terminal import TerminalReport
from adversarial_validator.settings import Settings
from adversarial_validator.source.project import Project
from adversarial_validator.source.targets import find_targets
from tests.check.projects import ONE, check, lay_out
from tests.cli.running import BUGGY, UNDOCUMENTED


class Heard(dict):
    def receive(self, job, attempt):
        self[job.target.name] = attempt.result.verdict

    def counting(self, title, total):
        return nullcontext(lambda: None)


def result(verdict, target="m.py::f", reason="Why."):
    return Result(target, Verdict(verdict), reason, StopReason.PASSED)


def run(with_model):
    """One function for each verdict, which is what the model-free phase gives it."""
    lay_out({"m.py": "".join(ONE.replace("one", verdict) for verdict in Verdict)})
    heard, asked = Heard(), []

    def second(jobs):
        for job in jobs:
            asked.append(job.target.name)
            yield job, with_model

    def first(jobs):
        return [(job, Attempt(result(job.target.name))) for job in jobs]

    with suppress(ModelError):
        phases = Phases(
            ResultStore(Project(), None), heard.receive, heard.counting, first, second, ("digest",)
        )
        phases.run(list(map(Job, find_targets("m.py"))))
    return heard, asked


def test_the_model_gets_what_is_unsettled_and_cannot_undo_a_bug():
    heard, asked = run(Attempt(result("passed")))

    assert asked == ["bug", "inconclusive", "passed"]
    assert (heard["bug"], heard["inconclusive"]) == ("bug", "passed")


def test_losing_the_model_ends_its_phase_and_keeps_the_earlier_results():
    failed = replace(result("inconclusive"), stop_reason=StopReason.ERROR)
    heard, asked = run(Attempt(failed, error=ModelError("Gone.")))

    assert (asked, heard) == (["bug"], {verdict: verdict for verdict in Verdict})


def test_with_a_model_each_function_has_one_result_and_one_log(capsys, ollama):
    ollama.respond = lambda request: "I cannot help with that."
    lay_out({"m.py": UNDOCUMENTED + BUGGY})
    results = check(capsys, "m.py", "--json", model=ollama).results
    logs = [json.loads(path.read_bytes()) for path in Path("experiment_logs").glob("*.json")]

    used_model = {"m.py::triple": True, "m.py::perimeter": False}
    assert [(label, bool(r["models"])) for label, r in results.items()] == [*used_model.items()]
    assert (len(logs), {log["target"]: bool(log["models"]) for log in logs}) == (2, used_model)
    again = check(capsys, "m.py", "--json", model=ollama).results
    assert [result["reused"] for result in again.values()] == [True, True]


def test_a_fault_of_ours_is_exit_3_and_costs_no_other_function(capsys, monkeypatch):
    def validate(target, settings, *, listeners, **_):
        raise KeyError(target.name)

    monkeypatch.setattr("adversarial_validator.loop.orchestrator.run_validation", validate)
    lay_out({"m.py": ONE + UNDOCUMENTED})
    done = check(capsys, "m.py", "--json")

    assert (done.code, len(done.results)) == (3, 2)
    assert "KeyError: 'triple'" in done.err


def test_a_remote_worker_must_have_our_code_and_the_projects():
    lay_out({"m.py": ONE})
    job = Job(find_targets("m.py")[0])
    with pytest.raises(AdvvalError, match="another version of advval"):
        work.attempt_remotely(job, Settings(), "other")
    Path("m.py").unlink()
    with pytest.raises(AdvvalError, match="at the same path"):
        work.attempt_remotely(job, Settings(), work.own_code_digest())


def test_a_big_file_is_not_written_out_once_for_each_function():
    passed, bug = (replace(result(v), source="#" * 100_000) for v in ("passed", "bug"))
    kept = [bool(work.for_export(*case).source) for case in ((passed, 2), (passed, 99), (bug, 99))]

    assert kept == [True, False, True]


def test_hundreds_of_results_take_a_few_lines(capsys):
    verdicts = ["passed", "inconclusive"] * 200
    results = [result(verdict, f"m.py::f{n}") for n, verdict in enumerate(verdicts)]
    TerminalReport().overview([*results, result("skipped", "odd.py", "\x1b[2J[red]")])

    assert capsys.readouterr().out.split("\n\n") == [
        "\nskipped odd.py: \\x1b[2J[red]",
        "inconclusive m.py::f1, m.py::f3, m.py::f5 and 197 more: Why.\n",
    ]

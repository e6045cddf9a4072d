import json
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from importlib.metadata import version
from pathlib import Path

import pytest

from adversarial_validator import events
from adversarial_validator.errors import InputError
from adversarial_validator.records import Coverage, Message, Prompt, Reply, Role, Verdict
from adversarial_validator.reports.run_log import RunLog, read_log
from adversarial_validator.settings import Settings
from tests.reports.samples import FINDING, FIXED, PATCH

BASELINE = [
    events.AgentStarted(Role.GENERATOR, "writing a reference"),
    events.ModelAnswered(
        Role.GENERATOR, Prompt((Message("user", "Write it."),), 99, 0.2, 7), Reply("ok", 1, 2), True
    ),
]
ATTACK = [
    events.InputsTried(Role.ADVERSARY, 40, ("postage(20)",), Coverage(50.0, 2)),
    events.FindingMade(FINDING),
    events.RepairMade(FIXED.repairs[0], PATCH),
]


def record(log, result=FIXED):
    for event in [
        events.RoundStarted(0),
        events.TokensWritten(Role.GENERATOR, 1, 9.0),
        *BASELINE,
        events.RoundStarted(1),
        *ATTACK,
        events.RunFinished(result),
    ]:
        log(event)
    return log.path


def test_a_log_reads_back_as_the_records_that_were_written(tmp_path):
    run = read_log(record(RunLog(tmp_path, Settings(seed=7))))

    assert run.result == FIXED
    assert run.settings == Settings(seed=7)
    assert [[timed.event for timed in each.events] for each in run.rounds] == [BASELINE, ATTACK]


def test_the_results_keys_are_at_the_top_level(tmp_path):
    document = json.loads(record(RunLog(tmp_path, Settings(seed=7))).read_bytes())

    assert (document["format"], document["kind"], document["partial"]) == (1, "validation", False)
    assert (document["verdict"], document["seed"]) == ("fixed", 7)
    assert document["versions"]["hypothesis"] == version("hypothesis")


def test_each_finished_round_leaves_a_partial_log_that_the_whole_one_replaces(tmp_path):
    log = RunLog(tmp_path / "logs", Settings(), "post.py::postage")
    for event in [events.RoundStarted(0), *BASELINE, events.RoundStarted(1)]:
        log(event)
    partial = read_log(log.path)
    log(events.RunFinished(FIXED))

    assert (partial.result, partial.target, len(partial.rounds)) == (None, "post.py::postage", 1)
    assert read_log(log.path).result == FIXED
    assert {path.name for path in log.path.parent.iterdir()} == {".gitignore", log.path.name}


def test_runs_at_the_same_moment_keep_their_own_logs(tmp_path):
    with ThreadPoolExecutor(8) as pool:
        paths = set(pool.map(lambda _: record(RunLog(tmp_path / "logs", Settings())), range(16)))

    assert len(paths) == 16
    assert paths == set((tmp_path / "logs").glob("*.json"))


def test_a_lone_surrogate_is_spelled_out(tmp_path):
    path = record(RunLog(tmp_path, Settings()), replace(FIXED, notes=("é \ud800",)))

    assert read_log(path).result.notes == ("é \\ud800",)


def test_a_password_in_the_host_is_not_logged(tmp_path):
    path = record(RunLog(tmp_path, Settings(host="http://me:secret@localhost:9")))

    assert read_log(path).settings.host == "http://localhost:9"


def test_an_unwritable_folder_warns_once(tmp_path):
    (tmp_path / "file").touch()
    log = RunLog(tmp_path / "file" / "logs", Settings())

    with pytest.warns(UserWarning, match="could not be saved") as caught:
        record(log)

    assert len(caught) == 1
    assert not log.is_saved


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format": 2}, "Upgrade advval"),
        ({"kind": "sweep"}, "not the log of a validation"),
        ({"verdict": "splendid"}, r"damaged \(verdict"),
        ({"rounds": [{}]}, "damaged .*'events' is missing"),
        ({"rounds": 3}, "damaged"),
        ({"rounds": [{"events": [{"event": "dance"}]}]}, "damaged .*no event 'dance'"),
        ({"settings": {"seed": -1}}, "damaged .*seed"),
    ],
)
def test_an_altered_log_gets_a_clear_error(tmp_path, change, message):
    path = record(RunLog(tmp_path, Settings()))
    path.write_text(json.dumps(json.loads(path.read_bytes()) | change))

    with pytest.raises(InputError, match=message):
        read_log(path)


@pytest.mark.parametrize(
    ("content", "message"),
    [(b'{"format": 1, "ki', "damaged"), (b"\xff", "damaged"), (b"[1]", "not the log")],
)
def test_another_file_gets_a_clear_error(tmp_path, content, message):
    (tmp_path / "other.json").write_bytes(content)

    with pytest.raises(InputError, match=message):
        read_log(tmp_path / "other.json")


def test_a_stored_format_1_log_still_reads():
    run = read_log(Path(__file__).with_name("format_1_log.json"))

    assert run.result.verdict is Verdict.FIXED
    assert any(isinstance(t.event, events.RepairMade) for r in run.rounds for t in r.events)

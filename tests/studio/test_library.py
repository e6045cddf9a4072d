"""The list of logs, their replays, and sweeps."""

import json
import shutil
import sys

import pytest

from adversarial_validator.studio import library as library_module
from adversarial_validator.studio.library import PAGE_SIZE, Library
from adversarial_validator.studio.sweeps import sweep_of
from tests.studio.logs import OLD_LOG, RECORDED_SWEEP, RELEASED_LOGS, add_sweep, fill_with_logs


@pytest.fixture
def library(tmp_path):
    fill_with_logs(tmp_path)
    return Library(tmp_path)


def names(library, **query):
    return [entry.name for entry in library.page(query, 1)["entries"]]


def test_a_filter_matches_whole_values_and_a_name_any_part(library):
    assert names(library, verdict="not_push_ready") == ["review.json"]
    assert names(library, verdict="push_ready") == []
    assert names(library, kind="write") == ["write.json"]
    assert names(library, name="UNFINISH", kind="validation") == ["partial.json"]


def test_a_damaged_log_says_why(library):
    [entry] = library.page({"verdict": "damaged"}, 1)["entries"]
    assert entry.detail.startswith("It is damaged or is not JSON (line ")


def test_each_count_of_a_sweep_leads_to_the_runs_that_it_is_out_of():
    library = Library(RECORDED_SWEEP)
    sweep = sweep_of("validation", library.paths_of_sweep("validation", "classic"), ["odd.json"])
    for table in (sweep["outcomes"], sweep["scorecards"][0], sweep["details"][0]):
        for line, links in zip(table.lines, table.links, strict=True):
            for column, filters in links.items():
                if (cell := line[table.header.index(column)]) != "-":
                    runs = int(cell.split()[0].rpartition("/")[2])
                    assert library.page(filters, 1)["matches"] == runs
    assert "odd.json" in sweep["notes"][0]


@pytest.mark.parametrize(
    "spoiled",
    [
        {"verdict": "fixd"},
        {"guided": "no"},
        {"branch_coverage": 1e308},
        {"tokens_generated": -1},
        {"inputs_until_bug": "3"},
        {"passes_after_round": [None]},
        {"identity": []},
    ],
    ids=str,
)
def test_a_bad_value_makes_a_sweeps_log_damaged(tmp_path, spoiled):
    log = json.loads((RELEASED_LOGS / "sweep-buggy.json").read_bytes())
    log["experiment"] |= spoiled
    (tmp_path / "run.json").write_text(json.dumps(log | spoiled))

    assert Library(tmp_path).damaged_names() == ["run.json"]


def test_pages_hold_every_log_once_newest_first():
    library = Library(RECORDED_SWEEP)
    first = library.page({}, 1)
    entries = [e for n in range(first["pages"]) for e in library.page({}, n + 1)["entries"]]

    assert len(first["entries"]) == PAGE_SIZE
    assert sorted(e.name for e in entries) == sorted(p.name for p in RECORDED_SWEEP.glob("*.json"))
    assert entries == sorted(entries, key=lambda entry: -entry.started)
    assert library.page({}, 10**6)["page"] == first["pages"]


def test_only_new_and_changed_logs_are_read_again(library, monkeypatch):
    library.warm_up()
    read, reader = [], library_module.read_document
    monkeypatch.setattr(library_module, "read_document", lambda p: read.append(p.name) or reader(p))
    for name in ("new.json", "damaged.json"):
        shutil.copy(OLD_LOG, library.folder / name)
    (library.folder / "write.json").unlink()

    listed = {entry.name: entry.verdict for entry in library.page({}, 1)["entries"]}

    assert sorted(read) == ["damaged.json", "new.json"]
    assert listed["damaged.json"] == listed["new.json"] == listed["validation.json"]
    assert "write.json" not in listed


@pytest.mark.parametrize(
    ("kind", "spoiled"),
    [
        ("validation", {"rounds": None}),
        ("validation", {"encoding": "<?>"}),
        ("validation", {"started": "yesterday", "models": [[]]}),
        ("improve", {"patch": "one line"}),
        ("review", {"findings": [7]}),
    ],
)
def test_a_spoiled_log_is_listed_and_explained(shared_studio, kind, spoiled):
    fill_with_logs(shared_studio.logs)
    path = shared_studio.logs / f"{kind}.json"
    assert shared_studio.get(f"logs/{path.name}").json()["outcome"]
    path.write_text(json.dumps(json.loads(path.read_bytes()) | spoiled))

    response = shared_studio.get(f"logs/{path.name}")

    assert (response.status_code, "is damaged" in response.text) == (400, True)
    assert shared_studio.get("logs").json()["total"] == 6


def test_a_sweep_without_the_bench_extra_keeps_its_plots_and_says_what_is_missing(
    tmp_path, monkeypatch
):
    add_sweep(tmp_path)
    monkeypatch.setitem(sys.modules, "scipy.stats", None)

    sweep = sweep_of("validation", Library(tmp_path).paths_of_sweep("validation", "classic"))

    assert (sweep["scorecards"], "`bench` extra" in sweep["notes"][0]) == ([], True)
    fixed = {arm["label"]: arm["cases"][0]["fixed"] for arm in sweep["arms"]}
    assert (fixed["classic, guided"], fixed["full, guided"]) == (1, 1)


def test_a_sweep_of_writing_has_its_scorecard(library):
    path = library.folder / "write.json"
    document = json.loads(path.read_bytes())
    document["experiment"] = {
        **dict.fromkeys(("identity", "code_hash", "case"), "a"),
        **dict.fromkeys(("tier", "rounds", "seconds"), 1),
        "passes_hidden_test": True,
        "single_pass_passes": False,
        "passes_after_round": [True] * len(document["drafts"]),
    }
    path.write_text(json.dumps(document))

    [listed] = library.page({}, 1)["sweeps"]
    [scorecard] = sweep_of("write", library.paths_of_sweep("write", listed["suite"]))["scorecards"]

    assert scorecard.lines[1][:2] == ("pass rate, loop", "1 of 1 (100%)")

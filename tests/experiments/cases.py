"""A small suite, and reading what a sweep of it leaves behind."""

import json
from pathlib import Path

from tests.cli.running import BUGGY, RIGHT, write

SECRET = "assert perimeter(71, 13) == 168"
CASES = [
    {"id": "own/right", "entry": "perimeter", "buggy": BUGGY, "correct": RIGHT, "test": SECRET},
    {"id": "own/strict", "entry": "perimeter", "buggy": BUGGY, "correct": None, "test": "1 / 0"},
    {"id": "own/no-bug", "entry": "perimeter", "buggy": None, "correct": RIGHT, "test": SECRET},
]
SWEEP = ["bench", "--suite", "own.jsonl"]


def write_suite(cases=CASES):
    write("own.jsonl", "".join(json.dumps(case) + "\n" for case in cases))


def logs(folder="experiment_logs"):
    return {path.name: json.loads(path.read_bytes()) for path in Path(folder).glob("*.json")}


def results(folder="experiment_logs"):
    keys = ("verdict", "fixed_source", "findings", "inputs_tried", "experiment")
    return {name: [log[key] for key in keys] for name, log in logs(folder).items()}

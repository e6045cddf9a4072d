import subprocess

import pytest

from adversarial_validator.commands.check.fingerprints import Fingerprints
from adversarial_validator.commands.check.work import Job
from adversarial_validator.project.git.exporting import export
from adversarial_validator.project.git.repository import Repository
from adversarial_validator.sandbox import Program, Sandbox, Status
from adversarial_validator.sandbox.package_data import data_files
from adversarial_validator.settings import Settings
from adversarial_validator.source.project import Project
from adversarial_validator.source.targets import find_targets
from tests.sandbox.programs import values, write_files

SOURCE = """
import importlib.metadata, importlib.resources, pkgutil
from datetime import datetime
from pathlib import Path
from zoneinfo import ZoneInfo
HERE = Path(__file__).resolve().parent
RATES = (HERE / "data-files" / "rates.json").read_text()
VERSION = importlib.metadata.version("shop")
def read(name):
    path = Path(__file__).resolve().parent / name
    return path.read_text() if path.exists() else None
"""
PRIVATE = {
    **dict.fromkeys(["shop/.env", "shop/local.toml", "shop/tls.key", "shop/secrets/a.txt"], "x"),
    "shop/cloud.json": '{"api_key": "a1b2c3d4e5"}',
    "beside.json": "x",
}


@pytest.fixture
def root(tmp_path):
    files = {"shop/__init__.py": SOURCE, "shop/data-files/rates.json": "7", "shop/words.txt": "w"}
    files["shop-1.2.dist-info/METADATA"] = "Name: shop\nVersion: 1.2\n"
    write_files(tmp_path, {**files, **PRIVATE, ".gitignore": "local.*\n"})
    (tmp_path / "shop/link.json").symlink_to(tmp_path / "beside.json")
    return tmp_path


def test_data_and_time_zones_are_part_of_the_code_and_secrets_are_not(root):
    answers = {
        "RATES + VERSION": "'71.2'",
        "read('words.txt')": "'w'",
        "read('missing.txt')": "None",
        "pkgutil.get_data('shop', 'words.txt')": "b'w'",
        "importlib.resources.files('shop').joinpath('words.txt').read_text()": "'w'",
        "[path.name for path in HERE.glob('data-files/*.json')]": "['rates.json']",
        "datetime(2024, 7, 1, tzinfo=ZoneInfo('Europe/Paris')).utcoffset().seconds": "7200",
    }
    refused = [f"read('../{name}')" for name in [*PRIVATE, "shop/link.json"]]
    refused.append("(HERE / 'words.txt').write_text('')")
    program = Program(SOURCE, "read", root / "shop/__init__.py", "shop", root)
    with Sandbox() as sandbox:
        outcomes = sandbox.run(program, list(answers))
        assert values(outcomes) == list(answers.values())
        assert not any(each.outside_use or each.import_has_effects for each in outcomes)
        assert values(sandbox.run(program, refused)) == [Status.FORBIDDEN] * len(refused)


def test_git_says_what_is_ignored(root):
    subprocess.run(["git", "init", "-q", root], check=True)
    write_files(root, {".git/info/exclude": "words.txt\n"})
    assert data_files(root) == [root / "shop/data-files/rates.json"]


def test_a_fingerprint_covers_the_data(root):
    def fingerprint():
        return Fingerprints(Project(), Settings()).of(Job(*find_targets(str(root / "shop"))))

    first = fingerprint()
    write_files(root, {"shop/tls.key": "other"})
    assert fingerprint() == first
    write_files(root, {"shop/data-files/rates.json": "8"})
    assert fingerprint() != first


def test_a_review_s_copy_carries_the_data(root, tmp_path_factory):
    subprocess.run("git init -q && git add -A", shell=True, cwd=root, check=True)
    repository, copy = Repository(root), tmp_path_factory.mktemp("copy")
    export(repository, repository.text("write-tree"), copy)
    names = ["shop/data-files/rates.json", "shop/.env", "shop/tls.key", "beside.json"]
    assert [(copy / name).read_text() for name in names] == ["7", "", "", ""]

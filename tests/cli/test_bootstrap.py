"""The real scripts, venv and pip, on a small project that installs with no network."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import bootstrap
from tests.cli.running import write

ROOT = Path(__file__).parents[2]
PYPROJECT = """\
[build-system]
requires = []
build-backend = "backend"
backend-path = ["."]

[project]
name = "small"
version = "1"
dependencies = []
"""
BACKEND = """\
import os, zipfile

METADATA = "Metadata-Version: 2.1\\nName: small\\nVersion: 1"

def build_editable(folder, config_settings=None, metadata_directory=None):
    name = "small-1-py3-none-any.whl"
    with zipfile.ZipFile(os.path.join(folder, name), "w") as wheel:
        wheel.writestr("small.pth", os.getcwd())
        wheel.writestr("small-1.dist-info/METADATA", METADATA)
        wheel.writestr("small-1.dist-info/WHEEL", "Wheel-Version: 1.0\\nRoot-Is-Purelib: true")
        wheel.writestr("small-1.dist-info/RECORD", "")
    return name
"""
PROGRAM = "import sys\nprint(sys.prefix, sys.argv[1:], sys.stdin.read())\nsys.exit(7)\n"


def run_experiment(root, *arguments):
    command = [sys.executable, root / "run_experiment.py", *arguments]
    return subprocess.run(command, input="the paste", capture_output=True, text=True, check=False)


def test_the_first_run_mends_a_half_made_environment_and_the_second_installs_nothing(
    project, monkeypatch
):
    monkeypatch.delenv("PYTHONPATH", raising=False)
    for name in ("bootstrap.py", "run_experiment.py"):
        shutil.copy(ROOT / name, project)
    write("pyproject.toml", PYPROJECT)
    write("backend.py", BACKEND)
    write("adversarial_validator/__main__.py", PROGRAM)
    write(".venv/bin/activate", "")
    Path(".venv/bin/python").symlink_to(project / "gone")

    first, second = run_experiment(project, "--seed", "1"), run_experiment(project, "--seed", "1")

    expected = (7, f"{project.resolve() / '.venv'} ['--seed', '1'] the paste\n")
    assert (first.returncode, first.stdout) == (second.returncode, second.stdout) == expected
    assert "Installing" in first.stderr
    assert not second.stderr


def test_the_real_script_runs_advval_even_beside_a_file_named_like_a_dependency():
    needed = bootstrap.requirements(None)
    if not (bootstrap.is_stamped(needed) or bootstrap.has_everything(needed)):
        pytest.skip("This checkout is not installed, so the script would download everything.")
    write("click.py", "raise SystemExit('the wrong click')\n")
    done = run_experiment(ROOT, "--version")

    assert (done.stdout.split()[0], done.stderr) == ("advval", "")

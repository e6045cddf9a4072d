import os
import subprocess
import sys
from pathlib import Path

import pytest

from adversarial_validator import Settings, validate
from adversarial_validator.cli.configuration import configuration_in
from adversarial_validator.commands.configuration import Pyproject
from adversarial_validator.errors import InputError, LoadError
from adversarial_validator.records import Verdict
from adversarial_validator.reports.pytest_file import render_tests
from adversarial_validator.sandbox import Outcome, Program, Sandbox, Status
from tests.sandbox.programs import values

SOURCE = '''
import os
HOST = os.environ["SHOP_HOST"]
def link(secure: bool) -> str:
    """
    >>> link(True).split(":")[0]
    'https'
    >>> link(False)[-3:]
    '/eu'
    """
    return f"http{'s' * secure}://{HOST}/{os.getenv('SHOP_REGION')}"
'''
ENV = {"SHOP_HOST": "shop's.example", "SHOP_REGION": "eu", "SHOP_UNUSED": "x"}


def test_variables_are_set_and_their_values_stay_out_of_logs_and_tests(tmp_path):
    (tmp_path / "links.py").write_text(SOURCE)
    settings = Settings(use_model=False, time_budget=90, env=ENV)
    examples = ["link(True) == 'https://' + HOST + '/eu'"]
    result = validate(tmp_path / "links.py", examples=examples, settings=settings, log_dir=tmp_path)
    assert result.verdict is Verdict.PASSED
    assert result.suite.variables == ("SHOP_HOST", "SHOP_REGION")
    tests = tmp_path / "test_links.py"
    tests.write_text(render_tests(result, tests))
    [log] = tmp_path.glob("*.json")
    assert "s.example" not in log.read_text() + tests.read_text() + repr(settings)
    assert "${SHOP_HOST}" in tests.read_text()
    (tmp_path / "pyproject.toml").write_text('[tool.advval.env]\nSHOP_HOST = "other.example"\n')
    command = [sys.executable, "-m", "pytest", "-q"]
    done = subprocess.run(command, cwd=tmp_path, env=os.environ | {"SHOP_REGION": "eu"})
    assert done.returncode == 0


def test_a_masked_value_goes_back_in_as_itself():
    program = Program(SOURCE, "link")
    with Sandbox(env=ENV) as sandbox:
        outcomes = sandbox.run(program, ["HOST", "HOST == '${SHOP_HOST}'", "int(HOST)"])
        assert values(outcomes) == ['"${SHOP_HOST}"', "True", Status.RAISED]
        assert "example" not in outcomes[2].message
        wanted = [("HOST", Outcome(Status.RETURNED, outcomes[0].value))]
        assert sandbox.screen(program, [""], wanted, limit=1) == [None]


def test_a_missing_variable_names_the_remedy():
    with Sandbox() as sandbox, pytest.raises(LoadError, match="give --env SHOP_HOST=VALUE"):
        sandbox.run(Program(SOURCE, "link"), [])


def test_the_remedy_names_a_missing_field_and_not_what_a_library_asked_for():
    source = """
import os
from pydantic import create_model
create_model("Settings", api_key=(str, ...))(**os.environ)
"""
    with Sandbox() as sandbox, pytest.raises(LoadError, match="give --env API_KEY=VALUE, with"):
        sandbox.run(Program(source, "f"), [])


def test_flags_add_to_the_table():
    project = Pyproject(Path("pyproject.toml"), b'[tool.advval]\nenv = {A = "1", B = "2"}')
    assert configuration_in(project, {"env": {"B": "3"}}).settings.env == {"A": "1", "B": "3"}


@pytest.mark.parametrize("env", [{"LD_PRELOAD": "x"}, {"HOME": "/"}, {"A B": ""}, {"PORT": 80}])
def test_an_unusable_variable_is_refused(env):
    with pytest.raises(InputError, match="env"):
        Settings(env=env)

"""What git ignores, and the values of --env, stay out of tests, logs, stores and prompts."""

from base64 import b64encode
from pathlib import Path

import pytest

from adversarial_validator.sandbox import Program, Sandbox
from tests.check.projects import check, commit, lay_out
from tests.cli.running import pytest_exit_code
from tests.helpers import Roles

KEY = "sk_live_0123456789abcdef"
PRIVATE = {
    ".gitignore": "local_settings.py\n",
    "local_settings.py": f"API_KEY = {KEY!r}\nPASSWORD = 'hunter2'\nPIN = 48219377\n",
}
API = """
    from local_settings import API_KEY

    def headers(kind: str):
        return {"Authorization": API_KEY, "Accept": kind} if kind else {}

    def is_admin(token: str) -> bool:
        if token.startswith(API_KEY):
            return True
        raise ValueError(f"not {API_KEY[:12]}")
"""
BEARER = """
    from api import bearer
    from local_settings import API_KEY

    def test_bearer():
        assert bearer(API_KEY) == "Bearer " + API_KEY
"""


def files_with(*parts):
    files = (f for f in Path().rglob("*") if f.is_file() and "local_settings" not in f.name)
    return [f for f in files if any(part.encode() in f.read_bytes() for part in parts)]


def load(source, calls, **options):
    program = Program(source, "f", Path("m.py").resolve(), "m", Path.cwd())
    with Sandbox(**options) as sandbox:
        return sandbox.run(program, calls)


def test_a_secret_is_masked_in_the_name_of_a_file_a_log_or_a_variable():
    source = "import logging, os\nKEY = os.environ['KEY']\nlogging.FileHandler('/var/' + KEY)\n"
    source += "def f(use): use(KEY)"
    opened, read = load(source, ["f(open)", "f(os.getenv)"], env={"KEY": KEY})
    assert (opened.outside_use, opened.missing_file) == ("looked for '${KEY}'", "${KEY}")
    assert (read.missing_variable, read.diverted_log) == ("${KEY}", "${KEY}")
    assert KEY not in repr((opened, read))


def test_an_ignored_constant_reaches_no_file_report_or_prompt(capsys, ollama):
    commit({**PRIVATE, "api.py": API})
    roles = Roles(ollama)
    done = check(capsys, "api.py", "--tests-out", "gen", "--json", model=ollama)
    assert roles.asked["reference"]
    assert "sk_live" not in done.out + done.err + str(roles.asked)
    assert files_with("sk_live", "456789abc") == []
    assert "git ignores" in str(done.results["api.py::headers"]["notes"])
    assert pytest_exit_code("gen") == 0


def test_a_recorded_call_with_a_secret_is_checked_and_not_written(capsys):
    api = "def bearer(token):\n    return 'Bearer ' + token\n"
    commit({**PRIVATE, "api.py": api, "test_api.py": BEARER})
    done = check(capsys, "api.py", "--tests-out", "gen", "--json")
    assert done.results["api.py::bearer"]["verdict"] == "passed"
    assert "sk_live" not in done.out
    assert files_with("sk_live", "456789abc") == []
    assert "such as bearer(" in str(done.results["api.py::bearer"]["notes"])


def test_a_part_of_a_variable_is_left_out_of_the_tests(capsys):
    source = """
        import os
        from urllib.parse import urlsplit

        def dsn():
            url = urlsplit(os.environ["DB_URL"])
            return {"user": url.username, "password": url.password}
    """
    commit({"db.py": source})
    url = "DB_URL=postgres://u:hunter2hunter2@db/x"
    done = check(capsys, "db.py", "--env", url, "--tests-out", "gen", "--json")
    assert "such as dsn()" in str(done.results["db.py::dsn"]["notes"])
    assert files_with("hunter2") == []


@pytest.mark.parametrize(
    ("call", "part"),
    [
        ("PASSWORD", "hunter2"),
        ("PIN", "48219377"),
        ("API_KEY[-10:]", "abcdef"),
        ("API_KEY.upper().encode()", "SK_LIVE"),
        ("print('key:\\n' + PASSWORD)", "hunter2"),
        ("int(API_KEY * 30)", "sk_live"),
        ("[].append(API_KEY) or Fake(None).send(API_KEY)", "sk_live"),
        ("b64encode(b'me:' + API_KEY.encode())", b64encode(KEY.encode()).decode()[4:16]),
    ],
)
def test_each_way_out_of_the_sandbox_is_masked(call, part):
    commit(PRIVATE)
    [outcome] = load("from base64 import b64encode\nfrom local_settings import *", [call])
    assert part not in repr(outcome)
    assert "${local_settings.py[" in repr(outcome)


def test_a_mark_goes_back_in_unless_it_was_edited():
    commit(PRIVATE)
    [key] = load("from local_settings import API_KEY", ["API_KEY"])
    whole, edited = load("", [f"len({key.value})", key.value.replace(":24]", ":3]")])
    assert (whole.value, edited.value) == ("24", "'${local_settings.py[0:3]}'")


def test_what_the_project_or_the_user_spells_out_is_no_secret():
    version = "NAME = 'widgets'\nVERSION = '1.2.dev4+g1234abc'\n"
    commit({".gitignore": "_version.py", "_version.py": version, "test_m.py": "'widgets'"})
    [outcome] = load("from _version import *", ["NAME, VERSION"], public=["1.2.dev4+g1234abc"])
    assert outcome.value == "('widgets', '1.2.dev4+g1234abc')"


def test_a_target_in_an_ignored_folder_is_checked_with_its_neighbours(capsys):
    commit({".gitignore": "scratch/\n"})
    source = "from words import HELLO\ndef greet() -> str:\n    return HELLO\n"
    lay_out({"scratch/m.py": source, "scratch/words.py": "HELLO = 'good morning'\n"})
    check(capsys, "scratch/m.py", "--tests-out", "gen")
    assert "good morning" in Path("gen/test_m.py").read_text()

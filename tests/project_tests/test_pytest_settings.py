import time
import tomllib

import pytest

from adversarial_validator.project.testing.running import PytestEnding, run_tests
from adversarial_validator.source.pytest_settings import env_table_in
from tests.real_code.test_recording import lay_out

SETTINGS = """
    [tool.pytest.ini_options]
    addopts = [
        "--flavour=b", "--size", "2 3", "-W", "error:old api:UserWarning", "--strict-markers",
        "-xq", "-n", "4", "--cov", "shop", "--cov-report=xml", "tests", {}
    ]
    filterwarnings = ["error::DeprecationWarning"]
    strict_xfail = true
    colour = "red"
"""
CONFTEST = """
    def pytest_addoption(parser):
        parser.addoption("--flavour", default="a")
        parser.addoption("--size")
        parser.addini("colour", "")
"""
TESTS = """
    import warnings, pytest
    def test_filter():
        with pytest.raises(DeprecationWarning):
            warnings.warn("gone", DeprecationWarning)
    def test_warning_option():
        with pytest.raises(UserWarning):
            warnings.warn("old api")
    @pytest.mark.xfail
    def test_strict(): ...
    def test_fails(): assert 0
    def test_options(request):
        assert [*map(request.config.getoption, ["flavour", "size"])] == ["b", "2 3"]
    def test_own_key(request): assert request.config.getini("colour") == "red"
    def test_cache(request):
        request.config.cache.set("a/b", 1)
        assert request.config.cache.get("a/b", 0) == 1
    @pytest.mark.xdist_group("a")
    def test_mark_of_a_plugin_that_is_off(): ...
"""


def unpassed(root, more_options=""):
    files = {"conftest.py": CONFTEST, "tests/test_a.py": TESTS}
    lay_out(root, {"pyproject.toml": SETTINGS.format(more_options), **files})
    outcomes = run_tests(root, None, ["tests/test_a.py"], time.monotonic() + 120)
    assert len(outcomes) == TESTS.count("def test_")
    return {
        test.partition("::")[2]: outcome
        for test, outcome in outcomes.items()
        if outcome.ending is not PytestEnding.PASSED
    }


def test_tests_end_as_they_do_under_the_projects_own_pytest(tmp_path):
    endings = {name: outcome.ending for name, outcome in unpassed(tmp_path).items()}

    assert endings == {"test_strict": PytestEnding.FAILED, "test_fails": PytestEnding.FAILED}


def test_a_failure_without_one_of_the_projects_options_proves_nothing(tmp_path):
    outcomes = unpassed(tmp_path, '"--reruns", "3"')

    assert {(each.ending, each.message) for each in outcomes.values()} == {
        (PytestEnding.NOT_RUN, "it failed without the option --reruns")
    }


@pytest.mark.parametrize(
    ("file", "header"), [("pyproject.toml", "tool.pytest_env"), ("pytest.toml", "pytest_env")]
)
def test_the_table_of_pytest_env_is_handed_on_alone(tmp_path, file, header):
    rows = 'A = "é \\" 😀"\nB = { value = 1, skip_if_set = true }'
    (tmp_path / file).write_text(f"[other]\nkey = 1\n[{header}]\n{rows}", encoding="utf-8")

    assert tomllib.loads(env_table_in(tmp_path)) == {"tool": {"pytest_env": tomllib.loads(rows)}}

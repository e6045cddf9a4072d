from pathlib import Path

import pytest

from adversarial_validator.cli.configuration import configuration_from
from adversarial_validator.errors import InputError
from adversarial_validator.settings import Settings


def configure(table):
    Path("pyproject.toml").write_text(f"[tool.advval]\n{table}\n")


def test_with_nothing_chosen_the_defaults_hold():
    assert configuration_from(model=None, seed=None).settings == Settings()


def test_flags_beat_variables_which_beat_the_nearest_pyproject(project, monkeypatch):
    configure("seed = 1\nthreshold = 10\nmax-rounds = 1\ncoverage = false")
    (project / "deep").mkdir()
    monkeypatch.chdir(project / "deep")
    monkeypatch.setenv("ADVVAL_SEED", "2")
    monkeypatch.setenv("ADVVAL_THRESHOLD", "20")
    monkeypatch.setenv("ADVVAL_NO_CACHE", "yes")

    expected = Settings(seed=0, threshold=20, max_rounds=1, guided=False, cache=False)
    assert configuration_from(seed=0).settings == expected


def test_naming_a_model_beats_a_weaker_no_model(monkeypatch):
    configure("no-model = true")
    assert not configuration_from().settings.use_model
    monkeypatch.setenv("ADVVAL_MODEL", "tiny")
    assert configuration_from().settings.use_model
    assert not configuration_from(use_model=False).settings.use_model


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("treshold = 80", "Did you mean threshold"),
        ("zzz = 1", "The keys are model, "),
        ("seed = '1'", "Give a whole number"),
        ("seed = true", "Give a whole number"),
        ("threshold = 101", "0 to 100"),
        ("max-rounds = 1\nmax_rounds = 2", "two spellings"),
        ("[advval]\nstrict = true", r"\[advval\] is never read"),
        ("[tool.AdvVal]\nstrict = true", r"Name it \[tool.advval\]"),
        ("log-dir = ''", "not a folder inside the project"),
        ("seed =", "Cannot read the settings"),
        ("log-dir = '../elsewhere'", "not a folder inside the project"),
    ],
)
def test_a_bad_setting_names_its_remedy(table, message):
    configure(table)
    with pytest.raises(InputError, match=message):
        configuration_from()


def test_a_misspelt_variable_gets_a_warning(monkeypatch, capsys):
    monkeypatch.setenv("ADVVAL_TIMEBUDGET", "5")
    monkeypatch.setenv("ADVVAL_PRIVATE_OLLAMA", "0")
    configuration_from()

    [warning] = capsys.readouterr().err.splitlines()
    assert warning.endswith("ADVVAL_TIMEBUDGET is not used. Did you mean ADVVAL_TIME_BUDGET?")


def test_a_bad_variable_is_named(monkeypatch):
    monkeypatch.setenv("ADVVAL_COVERAGE", "perhaps")
    with pytest.raises(InputError, match="ADVVAL_COVERAGE is 'perhaps'"):
        configuration_from()


@pytest.mark.parametrize(
    "host", ["models.invalid", "localhost.invalid", "127.0.0.1.invalid", "localhost:1@a.invalid"]
)
def test_a_project_cannot_choose_another_machine(host):
    configure(f"host = '{host}'")
    with pytest.raises(InputError, match="may only name this machine"):
        configuration_from()


def test_the_user_can_choose_any_host(monkeypatch):
    configure("host = 'theirs.invalid'")
    monkeypatch.setenv("OLLAMA_HOST", "mine.invalid")

    assert configuration_from().settings.host == "mine.invalid"
    assert configuration_from(host="flag.invalid").settings.host == "flag.invalid"


def test_a_project_can_choose_a_local_port_and_its_log_folder(project):
    configure("host = 'http://127.0.0.1:9'\nlog_dir = 'logs'\nstrict = true")
    chosen = configuration_from()

    assert chosen.settings.host == "http://127.0.0.1:9"
    assert (chosen.log_folder, chosen.strict) == (project.resolve() / "logs", True)

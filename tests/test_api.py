import pytest

import adversarial_validator
from adversarial_validator import AdvvalError, InputError, Settings, Verdict, validate
from adversarial_validator.reports.run_log import read_log

TWO = "def a(n: int):\n    return n\n\ndef b(n: int):\n    return -n\n"


def test_every_public_name_exists():
    assert all(hasattr(adversarial_validator, name) for name in adversarial_validator.__all__)


def test_takes_a_path_leaves_it_alone_and_logs_on_request(tmp_path):
    path = tmp_path / "two.py"
    path.write_text(TWO)
    result = validate(path, "b", reference=f"{path}::a", log_dir=tmp_path / "logs")
    assert result.verdict is Verdict.FIXED
    assert path.read_text() == TWO
    [log] = (tmp_path / "logs").glob("*.json")
    assert read_log(log).result == result


def test_goes_on_without_a_model_unless_one_was_named():
    assert "without a model" in validate(TWO, "a").notes[0]
    with pytest.raises(AdvvalError, match="advval setup"):
        validate(TWO, "a", settings=Settings(model="absent"))


def test_asks_which_of_several_functions():
    with pytest.raises(InputError, match="a, b"):
        validate(TWO)

"""Finding pytest's `doctest_optionflags`."""

import pytest

from adversarial_validator.errors import InputError
from adversarial_validator.project.spec.doctests import configured_flags


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("pytest.ini", "[pytest]\ndoctest_optionflags =\n  NUMBER\n  ELLIPSIS"),
        ("tox.ini", "[pytest]\ndoctest_optionflags = NUMBER ELLIPSIS"),
        ("setup.cfg", "[tool:pytest]\ndoctest_optionflags = NUMBER ELLIPSIS"),
        ("pytest.toml", '[pytest]\ndoctest_optionflags = ["NUMBER", "ELLIPSIS"]'),
        ("pyproject.toml", '[tool.pytest]\ndoctest_optionflags = ["NUMBER", "ELLIPSIS"]'),
        ("pyproject.toml", '[tool.pytest.ini_options]\ndoctest_optionflags = "NUMBER ELLIPSIS"'),
    ],
)
def test_the_nearest_configuration_gives_the_flags(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    inner = tmp_path / "inner"
    inner.mkdir()
    (inner / "pyproject.toml").write_text('[project]\ndependencies = ["pytest"]')
    assert configured_flags(inner / "m.py") == ("NUMBER", "ELLIPSIS")
    (inner / "pytest.ini").touch()
    assert configured_flags(inner / "m.py") is None


def test_a_broken_configuration_is_named(tmp_path):
    (tmp_path / "pytest.toml").write_text("[pytest")
    with pytest.raises(InputError, match=r"pytest\.toml"):
        configured_flags(tmp_path / "m.py")

"""Functions that live in packages, environments and files of every kind."""

import subprocess
import sys
import venv
from textwrap import dedent

import pytest

from adversarial_validator import InputError, Settings, Verdict, validate
from adversarial_validator.reports.pytest_file import render_tests
from adversarial_validator.source.interpreter import interpreter_for
from tests.helpers import AMPLE_SECONDS, Roles, bugs


def write(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(dedent(text))


def check_file(path, name=None, **settings):
    chosen = Settings(use_model=False, time_budget=AMPLE_SECONDS, **settings)
    return validate(path, name, settings=chosen)


def emitted_tests_pass(result, folder):
    tests = folder / "test_emitted.py"
    tests.write_text(render_tests(result, tests))
    command = [sys.executable, "-B", "-m", "pytest", "-q", "-p", "no:cacheprovider", tests]
    return subprocess.run(command, cwd=folder, capture_output=True).returncode == 0


SHIP = '''
    from .rates import FREE
    def free(total: int) -> bool:
        """True from 50 upwards.

        >>> import shop
        >>> shop.free(50), shop.free(49), shop.free(51), shop.free(0), shop.free(900)
        (True, False, True, False, True)
        """
        return total >= FREE + 1
'''


@pytest.mark.parametrize("has_installed_copy", [False, True])
def test_the_copy_in_a_src_layout_is_the_one_that_runs(tmp_path, monkeypatch, has_installed_copy):
    package = {"__init__.py": "from .ship import free", "rates.py": "FREE = 50", "ship.py": SHIP}
    write(tmp_path / "src/shop", package)
    if has_installed_copy:
        write(tmp_path / "stale/shop", {**package, "rates.py": "FREE = 49"})
        monkeypatch.setenv("PYTHONPATH", str(tmp_path / "stale"))
    result = check_file(tmp_path / "src/shop/ship.py")
    assert result.verdict is Verdict.FIXED
    assert "total >= FREE\n" in result.fixed_source


@pytest.mark.parametrize(
    "line", ["from ..rates import FREE", "from shop.rates import FREE", "from shop import rates"]
)
def test_a_package_needs_no_init_file(tmp_path, line):
    write(tmp_path / "shop", {"rates.py": "FREE = 50", "api/ship.py": f"{line}\ndef f(): return 1"})
    result = check_file(tmp_path / "shop/api/ship.py")
    assert (result.suite.module, result.branch_coverage) == ("shop.api.ship", 100)


def test_classes_from_other_modules_are_built_and_their_refusals_respected(tmp_path):
    write(
        tmp_path / "shop",
        {
            "__init__.py": "",
            "kinds.py": """
                from enum import Enum
                class Size(Enum):
                    SMALL = 1
                    LARGE = 2
            """,
            "models.py": """
                from dataclasses import dataclass
                from . import kinds
                @dataclass
                class Thing:
                    kg: int
                @dataclass
                class Box(Thing):
                    size: kinds.Size
                def require_weight(box):
                    if box.kg <= 0:
                        raise LookupError(box)
            """,
            "ship.py": """
                from __future__ import annotations
                from typing import TYPE_CHECKING
                from shop.models import require_weight
                if TYPE_CHECKING:
                    from .models import Box
                def postage(box: Box) -> int:
                    require_weight(box)
                    if box.size.name == "LARGE":
                        return 2 * box.kg
                    return box.kg
            """,
        },
    )
    result = check_file(tmp_path / "shop/ship.py")
    assert (result.findings, result.branch_coverage) == ((), 100)
    assert any("size=Size.LARGE" in test.call for test in result.suite.checks)
    assert emitted_tests_pass(result, tmp_path)


def test_the_model_is_told_what_the_function_imports_from_the_project(tmp_path, ollama):
    rates = 'FREE = 50\ndef fee(kg):\n    """Cents by weight."""\n    return 317 * kg'
    ship = "from rates import FREE, fee\ndef cost(total: int):\n    return fee(total < FREE)"
    write(tmp_path, {"rates.py": rates, "ship.py": ship})
    roles = Roles(ollama)
    validate(tmp_path / "ship.py", settings=Settings(model=ollama.model, host=ollama.host))
    prompt = roles.asked["reference"][0]
    assert "# FREE = 50" in prompt
    assert "Cents by weight." in prompt
    assert "317" not in prompt


def test_a_name_that_only_the_type_checker_imports_is_still_missing_at_run_time(tmp_path):
    ship = """
        from typing import TYPE_CHECKING
        if TYPE_CHECKING:
            from boxes import Box
        def doubled(box: "Box"):
            return Box(2 * box.kg)
    """
    boxes = "from typing import NamedTuple\nclass Box(NamedTuple):\n    kg: int"
    write(tmp_path, {"boxes.py": boxes, "ship.py": ship})
    assert "NameError" in bugs(check_file(tmp_path / "ship.py"))[0].actual


@pytest.fixture
def project_with_environment(tmp_path):
    venv.create(tmp_path / ".venv", symlinks=True)
    [packages] = (tmp_path / ".venv").glob("lib/*/site-packages")
    write(packages, {"house_units.py": "FOOT = 12"})
    source = '''
        from house_units import FOOT
        def inches(feet: int) -> int:
            """
            >>> inches(2)
            24
            """
            return feet * FOOT
    '''
    settings = '[tool.pytest.ini_options]\naddopts = "--cov-fail-under=99"'
    files = {"src/units.py": source, "pyproject.toml": settings, ".coveragerc": "[run]\nomit = *"}
    write(tmp_path, files)
    return tmp_path


def test_the_projects_environment_is_found(project_with_environment):
    result = check_file(project_with_environment / "src/units.py")
    assert (result.verdict, result.branch_coverage) == (Verdict.PASSED, 100)


def test_another_interpreter_can_be_named_and_what_it_lacks_is_said(project_with_environment):
    result = check_file(project_with_environment / "src/units.py", python=sys.executable)
    assert (result.verdict, result.patch) == (Verdict.SKIPPED, None)
    assert all(part in result.reason for part in ("house_units", sys.executable, "--python"))


def test_an_environment_that_came_with_a_clone_is_not_run(project_with_environment, monkeypatch):
    monkeypatch.delenv("VIRTUAL_ENV", raising=False)
    for command in (["init", "-q"], ["add", "-f", ".venv/pyvenv.cfg"]):
        subprocess.run(["git", *command], cwd=project_with_environment, check=True)
    assert interpreter_for(project_with_environment / "src/units.py", None) is None


def test_an_environment_too_old_for_the_sandbox_is_passed_over(tmp_path, monkeypatch):
    monkeypatch.setenv("VIRTUAL_ENV", str(tmp_path / ".venv"))
    write(tmp_path, {".venv/pyvenv.cfg": "version = 3.9.18", ".venv/bin/python": ""})
    (tmp_path / ".venv/bin/python").chmod(0o755)
    assert interpreter_for(tmp_path / "units.py", None) is None
    write(tmp_path, {".venv/pyvenv.cfg": "version = 3.12.1"})
    assert interpreter_for(tmp_path / "units.py", None) == tmp_path / ".venv/bin/python"


def test_a_missing_interpreter_names_the_remedy(tmp_path):
    with pytest.raises(InputError, match="--python"):
        interpreter_for(None, str(tmp_path / "nowhere"))


@pytest.mark.parametrize(
    "content",
    [
        b'# coding: latin-1\ndef tag(s):\n\t"""tag("ab") == "\xa7a"; tag("xyz") == "\xa7x" """\n'
        b'\treturn "\xa7" + s[1]\n',
        b'\xef\xbb\xbfdef tag(s):\n\t"""tag("ab") == "a"; tag("xyz") == "x" """\n\treturn s[1]\n',
        b'def tag(s: str):\r\n    """tag("ab") == "a"; tag("xyz") == "x" """\r\n    return s[1]',
    ],
    ids=["Latin-1 and tabs", "byte order mark", "CRLF with no final newline"],
)
def test_a_patch_changes_only_the_repaired_bytes(tmp_path, monkeypatch, content):
    monkeypatch.chdir(tmp_path)
    (file := tmp_path / "tags.py").write_bytes(content)
    result = check_file(file)
    subprocess.run(["git", "apply"], input=result.patch.encode(result.encoding), check=True)
    assert file.read_bytes() == content.replace(b"s[1]", b"s[0]")

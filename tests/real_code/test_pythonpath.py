import subprocess
import sys

import pytest

from adversarial_validator import Settings, validate
from adversarial_validator.records import Verdict
from adversarial_validator.reports.pytest_file import render_tests
from adversarial_validator.source.pytest_settings import pythonpath_for
from tests.sandbox.programs import write_files

BILL = '''
from rates import VAT
def gross(is_taxed: bool) -> int:
    """
    >>> gross(True)
    120
    >>> gross(False)
    100
    """
    from units import WHOLE
    return WHOLE + VAT * is_taxed
'''


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("pyproject.toml", '[tool.pytest.ini_options]\npythonpath = ["my lib", "..", "gone"]'),
        ("pytest.ini", '[pytest]\npythonpath = "my lib" ..'),
        ("tox.ini", '[pytest]\npythonpath =\n  "my lib"\n  /'),
        ("setup.cfg", '[tool:pytest]\npythonpath = "my lib"'),
    ],
)
def test_only_folders_inside_the_project_count(tmp_path, name, text):
    write_files(tmp_path, {name: text, "my lib/rates.py": "", ".git/HEAD": ""})
    assert pythonpath_for(tmp_path / "app") == (tmp_path / "my lib",)


def test_the_check_and_its_tests_import_from_there(tmp_path):
    files = {"app/bill.py": BILL, "lib/rates.py": "VAT = 20", "lib/units.py": "WHOLE = 100"}
    write_files(tmp_path / "shop", {**files, "pytest.ini": "[pytest]\npythonpath = lib"})
    settings = Settings(use_model=False, time_budget=90)
    result = validate(tmp_path / "shop/app/bill.py", settings=settings)
    assert result.verdict is Verdict.PASSED
    tests = tmp_path / "test_bill.py"
    tests.write_text(render_tests(result, tests))
    assert subprocess.run([sys.executable, "-m", "pytest", tests], cwd=tmp_path).returncode == 0

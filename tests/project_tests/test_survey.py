import pytest

from adversarial_validator.project.testing.survey import Survey

FILES = {
    "shop/__init__.py": "",
    "shop/rates.py": "RATE = 2\n",
    "shop/cart.py": "from .rates import RATE\n",
    "shop/mail.py": "HOST = 'a'\n",
    "shop/stock.py": "COUNT = 1\n",
    "shop/plugin.py": "NAME = 'a'\n",
    "tests/conftest.py": "",
    "tests/test_cart.py": "import shop.cart\nPATCHED = 'shop.mail.HOST'\n",
    "tests/test_stock.py": "import shop.stock, shop.mail\n",
}


def edits_that_count(root, files):
    """Return the files whose edit makes the recording of test_cart.py out of date."""
    for name, text in (files | {"pyproject.toml": ""}).items():
        (root / name).parent.mkdir(exist_ok=True)
        (root / name).write_text(text)

    def digest():
        return Survey(root, []).digest([root / "tests/test_cart.py"])

    counting = set()
    for name in FILES:
        before = digest()
        (root / name).write_text(f"{files[name]}# Edited.\n")
        if digest() != before:
            counting.add(name)
    return counting


def test_a_recording_outlives_an_edit_of_code_that_its_tests_cannot_load(tmp_path):
    spared = FILES.keys() - edits_that_count(tmp_path, FILES)
    assert spared == {"shop/stock.py", "tests/test_stock.py"}


@pytest.mark.parametrize(
    "files",
    [
        {"shop/cart.py": "import importlib\nimportlib.import_module(input())\n"},
        {"pytest.ini": "[pytest]\nDJANGO_SETTINGS_MODULE = config\n"},
        {"pytest.ini": "[pytest]\naddopts = -p shop.plugin\n"},
    ],
)
def test_every_edit_counts_where_modules_are_loaded_by_name(tmp_path, files):
    assert edits_that_count(tmp_path, FILES | files) == FILES.keys()

"""A module is imported as its project's tests import it."""

import pytest

from tests.real_projects.projects import Project, calls_of

MANAGE = """
    import os, sys
    if __name__ == "__main__":
        os.environ.setdefault("DJANGO_SETTINGS_MODULE", "shop.settings")
        from django.core.management import execute_from_command_line
        execute_from_command_line(sys.argv)
"""
SETTINGS = """
    INSTALLED_APPS = ["shop"]
    DATABASES = {"default": {"ENGINE": "django.db.backends.sqlite3", "NAME": "/srv/shop.sqlite3"}}
    DEFAULT_AUTO_FIELD = "django.db.models.AutoField"
    FREE_FROM = 50
"""
NAMES = '''
    from django.conf import settings
    from django.utils.translation import gettext as _
    def hello(name: str) -> str:
        """hello("Bo") == "Hello, Bo" """
        return _("Hello, ") + name
    def postage(total: int) -> int:
        """postage(50) == 0, and postage(49) == 4"""
        return 0 if total >= settings.FREE_FROM else 4
'''
MODELS = '''
    from django.db import models
    class Item(models.Model):
        price = models.IntegerField()
        note = models.CharField(max_length=20, null=True)
    def double(n: int) -> int:
        """double(4) == 8"""
        return n + 2
    def is_dear(item: Item) -> str:
        if item.price > 100:
            return "dear"
        return "cheap"
    def count() -> int:
        """count() == 0"""
        return Item.objects.count()
'''
SHOP = {
    "shop/__init__.py": "",
    "shop/settings.py": SETTINGS,
    "shop/names.py": NAMES,
    "shop/models.py": MODELS,
}
PYTEST_DJANGO = {
    "pytest.ini": "[pytest]\nDJANGO_SETTINGS_MODULE = shop.settings\npythonpath = .\n",
    "tests/test_nothing.py": "def test_nothing(): pass\n",
}


@pytest.mark.parametrize("recipe", [{"manage.py": MANAGE}, PYTEST_DJANGO], ids=["script", "plugin"])
def test_django_is_set_up_and_its_database_is_not_reached(tmp_path, recipe):
    project = Project(tmp_path, SHOP | recipe)
    targets = ("shop/names.py", "shop/models.py")
    results = {r["target"].partition("::")[2]: r for r in project.results(*targets)}
    assert {name for name, r in results.items() if r["findings"]} == {"double"}
    assert "n * 2" in (results["double"]["fixed_source"] or "n * 2")
    assert results["is_dear"]["branch_coverage"] == 100
    assert results["count"]["verdict"] == "inconclusive"
    project.results("shop/names.py", "shop/models.py::is_dear", "--tests-out", "tests")
    assert project.tests_pass("tests", PYTEST_DISABLE_PLUGIN_AUTOLOAD="", PYTEST_ADDOPTS="")


def test_a_variable_that_names_a_module_of_the_project_is_passed_on(tmp_path):
    project = Project(tmp_path, SHOP | PYTEST_DJANGO | {"pytest.ini": "[pytest]\n"})
    result = project.check("shop/models.py::double", DJANGO_SETTINGS_MODULE="shop.settings")
    assert calls_of(result) == ["double(4)"]


REGISTRY = {
    "app/__init__.py": "RATES = {}\n",
    "app/boot.py": "import app\napp.RATES['vat'] = 20\n",
    "app/tax.py": '''
        from app import RATES
        VAT = RATES["vat"]
        def tax(net: int) -> int:
            """tax(100) == 20"""
            return net * VAT // 100
    ''',
}


def test_a_project_names_its_setup_module_and_is_told_so(tmp_path):
    project = Project(tmp_path, REGISTRY)
    assert 'setup = "MODULE"' in project.check("app/tax.py")["reason"]
    project.write({"pyproject.toml": '[tool.advval]\nsetup = "app.boot"\n'})
    result = project.check("app/tax.py", "--tests-out", "gen")
    assert (result["trusted_values"], result["findings"]) == (1, [])
    assert project.tests_pass("gen")


CYCLE = {
    "app/__init__.py": "",
    "app/main.py": "LIMIT = 10\nfrom app.rules import over\n",
    "app/rules.py": '''
        from app.main import LIMIT
        def over(n: int) -> bool:
            """over(11) == True"""
            return n < LIMIT
    ''',
}


def test_a_cycle_is_imported_in_the_order_of_the_tests(tmp_path):
    project = Project(tmp_path, CYCLE)
    reason = project.check("app/rules.py")["reason"]
    assert "import each other" in reason
    assert "Install" not in reason
    project.write({"tests/test_main.py": "import app.main\ndef test_it(): assert app.main.LIMIT\n"})
    assert calls_of(project.check("app/rules.py", "--tests-out", "gen")) == ["over(11)"]
    project.edit("app/rules.py", "n < LIMIT", "n > LIMIT")
    assert project.tests_pass("gen", "-k", "user")


@pytest.mark.parametrize("place", ["conftest.py", "lab/conftest.py"])
def test_a_doctest_has_the_fixtures_that_pytest_gives_it(tmp_path, place):
    conftest = """
        import decimal, pytest
        @pytest.fixture(autouse=True)
        def two_digits():
            with decimal.localcontext(prec=2):
                yield
    """
    source = '''
        from decimal import Decimal
        def third(n: int) -> Decimal:
            """
            >>> third(1)
            Decimal('0.33')
            """
            return Decimal(n) / 3
    '''
    files = {place: conftest, "lab/__init__.py": "", "lab/parts.py": source}
    result = Project(tmp_path, files).check("lab/parts.py")
    assert (result["findings"], result["trusted_values"]) == ([], 1)


@pytest.mark.parametrize(("shown", "is_bug"), [("0.33, 0.67", False), ("0.67, 0.33", True)])
def test_a_fixture_may_change_only_how_a_doctests_value_is_shown(tmp_path, shown, is_bug):
    conftest = """
        import numpy, pytest
        @pytest.fixture(autouse=True)
        def two_digits():
            with numpy.printoptions(precision=2):
                yield
    """
    source = f'''
        import numpy as np
        def thirds(n: int):
            """
            >>> thirds(1)
            array([{shown}])
            """
            return np.array([n, 2 * n]) / 3
    '''
    project = Project(tmp_path, {"conftest.py": conftest, "parts.py": source})
    assert bool(project.check("parts.py", "--tests-out", "gen")["findings"]) is is_bug
    assert is_bug or project.tests_pass("gen")


@pytest.mark.parametrize("name", ['"logs/app.log"', 'Path(__file__).parent / "logs" / "app.log"'])
def test_a_log_that_the_import_opens_goes_nowhere(tmp_path, name):
    source = f'''
        import logging
        from pathlib import Path
        logging.getLogger("app").addHandler(logging.FileHandler({name}))
        def double(n: int) -> int:
            """double(4) == 8"""
            logging.getLogger("app").error("doubling")
            return n + 2
    '''
    project = Project(tmp_path, {"sums.py": source, "logs/old.log": ""})
    result = project.check("sums.py", "--tests-out", "gen")
    assert calls_of(result) == ["double(4)"]
    assert any("app.log" in note for note in result["notes"])
    project.edit("sums.py", "n + 2", "n * 2")
    assert project.tests_pass("gen", "-k", "user")
    assert [path.name for path in (tmp_path / "logs").iterdir()] == ["old.log"]


def test_a_module_may_hold_a_proxy_for_nothing(tmp_path):
    source = """
        class Proxy:
            __slots__ = ()
            def __getattr__(self, name):
                raise RuntimeError("Working outside of a context.")
            __setitem__ = __getattr__
        current = Proxy()
        def sign(n: int) -> int:
            if n < 0:
                return -1
            return 1
    """
    assert Project(tmp_path, {"web.py": source}).check("web.py::sign")["branch_coverage"] == 100


def test_xdist_keeps_its_hooks_and_fixtures(tmp_path):
    files = {
        "conftest.py": "def pytest_configure_node(node): pass\n",
        "sums.py": "def double(n): return n + 2\n",
        "test_sums.py": "from sums import *\ndef test_it(worker_id): assert double(4) == 8\n",
    }
    assert calls_of(Project(tmp_path, files).check("sums.py")) == ["double(4)"]

"""Where only a test can build the arguments, that test is run again and paused at the call."""

import pytest

from tests.real_projects.projects import Project, calls_of

STOCK = """
    def restock(database, name, amount):
        row = database.execute("SELECT count FROM stock WHERE name = ?", (name,)).fetchone()
        if row is None:
            database.execute("INSERT INTO stock VALUES (?, ?)", (name, amount))
        elif amount > 500:
            raise ValueError("too many")
        else:
            database.execute("UPDATE stock SET count = ? WHERE name = ?", (row[0] + amount, name))
"""
FIXTURE = """
    import sqlite3, threading, pytest
    from stock import restock

    @pytest.fixture
    def database():
        database = sqlite3.connect(":memory:", check_same_thread=False)
        database.execute("CREATE TABLE stock AS SELECT 'tea' AS name, 2 AS count")
        yield database
        database.close()
"""
TESTS = {
    "a function": """
    def test_restock(database):
        restock(database, "tea", 3)
    """,
    "cases in a class": """
    class TestStock:
        @pytest.mark.parametrize("amount", [3, 4, 5])
        def test_restock(self, database, amount):
            restock(database, "tea", amount)
        def test_other(self):
            pass
    """,
    "another thread": """
    def test_restock(database):
        def serve():
            try:
                restock(database, "tea", 3)
            except BaseException:
                pass
        thread = threading.Thread(target=serve)
        thread.start()
        thread.join()
    """,
}


def stock_project(root, test="a function"):
    files = {"stock.py": STOCK, "tests/test_stock.py": FIXTURE + TESTS[test]}
    return Project(root, files | {"pytest.ini": "[pytest]\npythonpath = .\n"})


@pytest.mark.parametrize("test", TESTS)
def test_plain_arguments_are_varied_and_the_emitted_tests_borrow_the_fixtures(tmp_path, test):
    project = stock_project(tmp_path, test)
    result = project.check("stock.py", "--tests-out", "tests/test_new.py")
    assert result["branch_coverage"] == 100
    assert result["verdict"] == "inconclusive"
    assert project.tests_pass("tests/test_new.py")
    project.edit("stock.py", "row[0] + amount", "row[0] - amount")
    assert not project.tests_pass("tests/test_new.py")


def test_two_versions_are_compared_by_the_rows_that_they_write(tmp_path):
    project = stock_project(tmp_path)
    project.commit()
    project.edit("stock.py", "row[0] + amount", "amount + row[0]")
    assert project.check("stock.py", "--against", "HEAD")["verdict"] == "passed"
    project.edit("stock.py", "amount + row[0]", "amount")
    result = project.check("stock.py", "--against", "HEAD")
    assert result["verdict"] == "bug"
    assert "tests/test_stock.py::test_restock" in calls_of(result)[0]
    assert "stock gains" in result["findings"][0]["expected"]


def test_a_bug_that_only_a_paused_test_reaches_is_found(tmp_path):
    project = stock_project(tmp_path)
    project.edit("stock.py", 'ValueError("too many")', "TooMany")
    [finding] = project.check("stock.py")["findings"]
    assert (finding["grade"], "TooMany" in finding["actual"]) == ("confirmed", True)


def test_a_function_of_plain_values_gets_the_context_that_its_test_sets_up(tmp_path):
    source = """
        from contextvars import ContextVar
        language = ContextVar("language")
        def greet(hour):
            words = language.get()
            if hour >= 18:
                return words["evening"]
            return words["day"]
    """
    test = """
        from greeting import *
        def test_greet():
            token = language.set({"day": "Hei", "evening": "God kveld"})
            try:
                assert greet(9) == "Hei"
            finally:
                language.reset(token)
    """
    result = Project(tmp_path, {"greeting.py": source, "test_it.py": test}).check("greeting.py")
    assert (result["branch_coverage"], result["trusted_values"]) == (100, 1)


def test_a_file_that_cannot_find_the_fixtures_loses_those_tests_with_a_warning(tmp_path):
    project = stock_project(tmp_path)
    test = "from stock import restock\ndef test_restock(database): restock(database, 'tea', 3)\n"
    project.write({"tests/conftest.py": FIXTURE, "tests/test_stock.py": test})
    project.check("stock.py", "--tests-out", "gen/test_new.py")
    assert "@during" not in (tmp_path / "gen/test_new.py").read_text()


def test_a_failing_test_that_this_run_did_not_write_stays_in_the_file(tmp_path):
    project = stock_project(tmp_path)
    project.write({"stock.py": STOCK + "    def crates(count: int):\n        return count // 12\n"})
    project.check("stock.py::crates", "--tests-out", "tests/test_new.py")
    file = tmp_path / "tests/test_new.py"
    file.write_text(file.read_text() + "\n\ndef test_mine():\n    assert crates(12) == 99\n")
    project.edit("stock.py", "// 12", "// 12 + 1")
    project.check("stock.py::restock", "--tests-out", "tests/test_new.py")
    for kept in ("@during", "def test_mine", "def test_current_crates"):
        assert kept in file.read_text()


def test_what_a_decorator_returns_is_run_where_the_tests_call_it(tmp_path):
    source = """
        def at_least(least):
            def decorate(function):
                def checked(amount):
                    if amount < least:
                        return "too little"
                    return function(amount)
                return checked
            return decorate
    """
    test = """
        from limits import at_least
        def test_limit():
            pay = at_least(5)(str)
            pay(4), pay(5)
    """
    project = Project(tmp_path, {"limits.py": source, "test_it.py": test})
    assert project.check("limits.py", "--tests-out", "test_new.py")["branch_coverage"] == 100
    assert project.tests_pass("test_new.py")
    project.commit()
    project.edit("limits.py", "<", "<=")
    assert not project.tests_pass("test_new.py")
    assert project.check("limits.py", "--against", "HEAD")["verdict"] == "bug"


def test_attributes_are_set_to_reach_a_branch_and_a_crash_there_is_not_blamed(tmp_path):
    source = """
        import textwrap
        class Wrapper(textwrap.TextWrapper):
            def room(self):
                if self.max_lines is not None:
                    return self.width // self.max_lines
                return self.width
    """
    test = "from wrapping import Wrapper\ndef test_room(): assert Wrapper().room() == 70\n"
    result = Project(tmp_path, {"wrapping.py": source, "test_it.py": test}).check("wrapping.py")
    assert (result["branch_coverage"], result["findings"]) == (100, [])


def test_a_result_that_the_tests_accept_is_not_held_to_a_loose_annotation(tmp_path):
    source = """
        class Scale:
            def __eq__(self, other: object) -> bool:
                return True if isinstance(other, Scale) else NotImplemented
        def twice(value) -> float:
            return value * 2
    """
    test = "from scales import *\ndef test_it(): assert len(twice([1.5])) and Scale() != 1\n"
    project = Project(tmp_path, {"scales.py": source, "test_it.py": test})
    results = project.results("scales.py::twice", "scales.py::Scale.__eq__")
    assert [result["verdict"] for result in results] == ["inconclusive"] * 2


def test_a_crash_that_fails_a_test_is_a_bug_though_another_test_expects_that_error(tmp_path):
    code = """
        def label(item):
            if isinstance(item, int):
                return "No. " + item
            raise TypeError("not a number")
    """
    tests = """
        import threading, pytest
        from labels import label

        def test_number():
            assert len({label(3), label(4)}) == 2

        def test_refusal():
            with pytest.raises(TypeError):
                label(threading.Lock())
    """
    result = Project(tmp_path, {"labels.py": code, "test_labels.py": tests}).check("labels.py")
    assert result["verdict"] in ("bug", "fixed")
    assert calls_of(result) == ["label(3)"]

"""The emitted tests pass under the project's settings, in any order and time zone."""

import pytest

from tests.real_projects.projects import Project


@pytest.mark.parametrize("category", ["UserWarning", "DeprecationWarning"])
def test_a_call_that_warns_is_tested_where_warnings_are_errors(tmp_path, category):
    source = f"""
        import warnings
        def clamp(n: int) -> int:
            if n > 100:
                warnings.warn("cut to 100", {category})
                return 100
            return n
    """
    project = Project(
        tmp_path, {"m.py": source, "pytest.ini": "[pytest]\nfilterwarnings = error\n"}
    )
    project.check("m.py", "--tests-out", "gen")
    assert project.tests_pass("gen")
    project.edit("m.py", "return 100", "return 99")
    assert not project.tests_pass("gen")


def test_values_are_seen_in_the_users_zone_and_the_tests_set_it(tmp_path):
    source = '''
        from datetime import datetime
        def clock(stamp: int) -> str:
            """
            >>> clock(0)
            '09:00'
            """
            return datetime.fromtimestamp(stamp).strftime("%H:%M")
    '''
    project = Project(tmp_path, {"m.py": source})
    result = project.check("m.py", "--tests-out", "gen", TZ="Asia/Tokyo")
    assert result["verdict"] not in ("bug", "fixed")
    assert project.tests_pass("gen", TZ="America/Lima")


@pytest.mark.parametrize(
    "source",
    [
        """
        SEEN: dict[str, int] = {}
        def visit(page: str) -> int:
            SEEN[page] = SEEN.get(page, 0) + 1
            return SEEN[page]
        def pages() -> int:
            return len(SEEN)
        """,
        """
        count = 0
        def advance(step: int) -> int:
            global count
            count += step + 1
            return count
        def position() -> int:
            return count
        """,
    ],
)
def test_each_test_finds_the_module_as_it_was_imported(tmp_path, source):
    project = Project(tmp_path, {"m.py": source})
    project.results("m.py", "--tests-out", "gen")
    assert project.tests_pass("gen")


def test_an_object_with_no_literal_is_still_asserted(tmp_path):
    source = """
        from string import Template
        def greeting(name: str) -> list[Template]:
            return [Template(f"Hello {name}, $item")]
    """
    project = Project(tmp_path, {"m.py": source})
    project.check("m.py", "--tests-out", "gen")
    assert project.tests_pass("gen")
    project.edit("m.py", "Hello", "Hi")
    assert not project.tests_pass("gen")


@pytest.mark.parametrize(
    "result", ['[n / 3, "thirds"]', '{"share": n / 3, "note": None}', 'n / 3 if n else "none"']
)
def test_a_float_may_be_among_other_values(tmp_path, result):
    project = Project(tmp_path, {"shares.py": f"def third(n: int):\n    return {result}\n"})
    project.check("shares.py", "--tests-out", "gen")
    assert project.tests_pass("gen")
    project.edit("shares.py", "/ 3", "/ 4")
    assert not project.tests_pass("gen")

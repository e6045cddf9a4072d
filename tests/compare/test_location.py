"""The earlier version runs in a copy. What that alone changes is no bug."""

import os

import pytest

from tests.real_projects.projects import Project

MODULE = """
    import os
    from pathlib import Path
    HERE = Path(__file__).parent
    IS_CHECKOUT = (HERE.parent / ".git").exists()

    def f(n: int):
        return {}, n + 1
"""


def project_that_looks_at(root, expression):
    data = {".gitignore": "*.mo\n.env\n", ".env": "", "shop/de.mo": "", "shop/a.css": "a"}
    project = Project(root, {"shop/__init__.py": MODULE.format(expression), **data})
    os.utime(root / "shop/a.css", (1, 1))
    project.commit()
    return project


@pytest.mark.parametrize(
    "expression",
    [
        "IS_CHECKOUT",
        "(HERE.parent / '.env').exists()",
        "'de.mo' in os.listdir(HERE)",
        "(HERE / 'a.css').stat().st_mtime",
    ],
)
def test_a_result_that_depends_on_the_location_is_only_a_question(tmp_path, expression):
    project = project_that_looks_at(tmp_path, expression)
    project.edit("shop/__init__.py", "n + 1", "1 + n")
    result = project.check("--against", "HEAD")
    [finding] = result["findings"]
    assert (result["verdict"], finding["grade"]) == ("inconclusive", "question")
    assert "in a copy" in finding["basis"]


@pytest.mark.parametrize(("edit", "verdict"), [("1 + n", "passed"), ("n + 2", "bug")])
def test_what_a_copy_shares_leaves_the_verdict_alone(tmp_path, edit, verdict):
    project = project_that_looks_at(tmp_path, "HERE.parent.name, (HERE / 'a.css').read_text()")
    project.edit("shop/__init__.py", "n + 1", edit)
    assert project.check("--against", "HEAD")["verdict"] == verdict


def test_a_reworded_constant_that_depends_on_the_location_is_no_bug(tmp_path):
    project = project_that_looks_at(tmp_path, "0")
    project.edit("shop/__init__.py", '(HERE.parent / ".git")', 'HERE.with_name(".git")')
    verdicts = {each["target"]: each["verdict"] for each in project.results("--against", "HEAD")}
    assert verdicts == {"shop/__init__.py": "inconclusive", "shop/__init__.py::f": "passed"}

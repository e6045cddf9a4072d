"""A repository of several packages, which are installed from it."""

import sys

import pytest

from tests.real_projects.projects import Project

FILES = {
    ".gitignore": ".venv/\n",
    "packages/core/pyproject.toml": "",
    "packages/core/src/wcore/__init__.py": "LIMIT = 50\n",
    "packages/api/pyproject.toml": "",
    "packages/api/src/wapi/__init__.py": """
        from wcore import LIMIT
        def fee(n: int) -> int:
            return 0 if n >= LIMIT else 5
    """,
}


@pytest.mark.parametrize(("limit", "test", "verdict"), [(55, ">=", "bug"), (49, ">", "passed")])
def test_each_version_has_its_own_sibling_packages(tmp_path, limit, test, verdict):
    project = Project(tmp_path, FILES)
    project.run(sys.executable, "-m", "venv", "--without-pip", ".venv")
    [packages] = tmp_path.glob(".venv/lib/*/site-packages")
    (packages / "own.pth").write_text("".join(f"{p}\n" for p in tmp_path.glob("packages/*/src")))
    project.commit()
    project.edit("packages/core/src/wcore/__init__.py", "50", str(limit))
    project.edit("packages/api/src/wapi/__init__.py", ">=", test)
    result = project.check("--against", "HEAD")
    assert (result["target"].rpartition("::")[2], result["verdict"]) == ("fee", verdict)

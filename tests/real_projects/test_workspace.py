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


@pytest.mark.parametrize("ignored", ["", "*.egg-info\n*.dist-info\n"])
@pytest.mark.parametrize("file", ["src/shop.egg-info/PKG-INFO", "src/shop-1.2.dist-info/METADATA"])
def test_both_versions_read_the_metadata_that_an_install_left_in_the_tree(tmp_path, file, ignored):
    source = """
        from importlib.metadata import version

        def banner(n: int):
            return version("shop"), n + 1
    """
    files = {"src/shop/__init__.py": source, file: "Name: shop\nVersion: 1.2\n"}
    project = Project(tmp_path, files | {".gitignore": ignored, "pyproject.toml": ""})
    project.commit()
    project.edit("src/shop/__init__.py", "n + 1", "1 + n")
    assert project.check("--against", "HEAD")["verdict"] == "passed"

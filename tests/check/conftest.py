import pytest


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    """An empty current folder, and a git that knows nothing of the caller's."""
    for name in ("FORCE_COLOR", "TTY_COMPATIBLE", "VIRTUAL_ENV", "GIT_DIR", "GIT_INDEX_FILE"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", "/dev/null")
    monkeypatch.setenv("GIT_CEILING_DIRECTORIES", str(tmp_path.parent))
    monkeypatch.chdir(tmp_path)
    return tmp_path.resolve()

import pytest


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    """An empty current folder, and output that does not depend on the caller's terminal."""
    for name in ("FORCE_COLOR", "TTY_COMPATIBLE", "COLUMNS"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.chdir(tmp_path)
    return tmp_path

import pytest

from tests.studio.serving import serving, with_model


@pytest.fixture
def studio(tmp_path, ollama):
    with serving(tmp_path, *with_model(ollama)) as running:
        yield running


@pytest.fixture(scope="module")
def shared_studio(tmp_path_factory):
    """With no model. It outlives each test's own environment, so it is given a cache here."""
    folder = tmp_path_factory.mktemp("studio")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("ADVVAL_CACHE_DIR", str(folder / "cache"))
        with serving(folder, "--no-model") as running:
            yield running

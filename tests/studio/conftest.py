import pytest

from tests.studio.chromium import open_chromium
from tests.studio.serving import PATIENCE, serving, with_model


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


@pytest.fixture(scope="module")
def chromium():
    with open_chromium() as browser:
        yield browser


@pytest.fixture
def page(chromium):
    """Any script error, dialog, breach of the policy or request to elsewhere fails the test."""
    faults = []
    with chromium.new_context() as context:
        context.set_default_timeout(PATIENCE * 1000)
        page = context.new_page()
        page.on("pageerror", faults.append)
        page.on("dialog", lambda dialog: faults.append(dialog.message) or dialog.dismiss())
        page.on(
            "console", lambda line: "Content Security" in line.text and faults.append(line.text)
        )
        page.on("request", lambda each: "//127.0.0.1:" in each.url or faults.append(each.url))
        yield page
    assert not faults

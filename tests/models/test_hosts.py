import pytest

from adversarial_validator.errors import InputError
from adversarial_validator.models.hosts import url_for


@pytest.mark.parametrize(
    ("host", "url"),
    [
        ("localhost", "http://localhost:11434"),
        ("http://localhost", "http://localhost:80"),
        ("HTTPS://box/ollama/", "https://box:443/ollama"),
        (' "box:8000" ', "http://box:8000"),
        ("0.0.0.0:8000", "http://127.0.0.1:8000"),
        (":8000", "http://127.0.0.1:8000"),
        ("8000", "http://127.0.0.1:8000"),
        ("::1", "http://[::1]:11434"),
        ("[::]:8000", "http://[::1]:8000"),
    ],
)
def test_address_forms(host: str, url: str) -> None:
    assert url_for(host) == url
    assert url_for(url) == url


@pytest.mark.parametrize("host", ["box:port", "box:99999", "ftp://box", "[::1", "a b", "me:pw@box"])
def test_unusable_address(host: str) -> None:
    with pytest.raises(InputError, match="Ollama address"):
        url_for(host)

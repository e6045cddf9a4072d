import pytest

from adversarial_validator.models import chat


@pytest.fixture(autouse=True)
def short_pauses_between_retries(monkeypatch):
    monkeypatch.setattr(chat, "_RETRY_PAUSES", tuple(pause / 100 for pause in chat._RETRY_PAUSES))

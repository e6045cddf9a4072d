from collections.abc import Iterator

import pytest

from adversarial_validator.sandbox import Sandbox


@pytest.fixture(scope="session")
def sandbox() -> Iterator[Sandbox]:
    """One for all tests, so that each also shows that the earlier ones left nothing behind."""
    with Sandbox() as shared:
        yield shared

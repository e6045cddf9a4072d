import pytest

from adversarial_validator import Settings, validate
from tests.real_ollama.conftest import THREADS

pytestmark = pytest.mark.real_ollama


@pytest.mark.parametrize("preset", ["full", "classic"])
def test_a_validation_runs_on_the_real_server(real_model, preset):
    source = 'def double(n: int) -> int:\n    """double(3) == 6"""\n    return n + 2\n'
    settings = Settings(model=real_model, preset=preset, max_rounds=3, threads=THREADS)
    result = validate(source, settings=settings)
    assert result.has_bug
    assert result.model_calls["adversary" if preset == "classic" else "generator"] >= 1
    assert result.tokens_read > 0
    assert result.tokens_generated > 0
    assert len(result.models["adversary"].digest) == 64

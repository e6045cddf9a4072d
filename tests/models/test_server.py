import subprocess
import sys
from pathlib import Path
from urllib.parse import urlsplit

import pytest

from adversarial_validator.errors import ModelError
from adversarial_validator.models import SilentDialog, hosts, open_models
from adversarial_validator.models.server import Server, open_server, private_server
from adversarial_validator.records import Role
from adversarial_validator.settings import Settings
from tests.models.helpers import RecordingDialog, ask, eventually, write_program
from tests.scripted_ollama import ScriptedOllama

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="uses a shell script as `ollama`")

SERVE = """
import os, time
from tests.scripted_ollama import ScriptedOllama
with ScriptedOllama(int(os.environ["OLLAMA_HOST"].removeprefix("127.0.0.1:"))) as ollama:
    ollama.respond = lambda request: "no cloud: " + os.environ["OLLAMA_NO_CLOUD"]
    time.sleep(120)
"""
SERVE_FROM_A_CHILD = "import os\nif os.fork():\n    os.wait()\n" + SERVE


def is_up(url: str) -> bool:
    return hosts.is_listening(urlsplit(url).port or 0)


def use_as_default(url: str, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr(hosts, "OLLAMA_PORT", urlsplit(url).port)
    monkeypatch.setattr(hosts, "DEFAULT_URL", url)
    monkeypatch.delenv("ADVVAL_PRIVATE_OLLAMA")


def test_running_server_comes_first(
    ollama: ScriptedOllama, monkeypatch: pytest.MonkeyPatch
) -> None:
    use_as_default(ollama.host, monkeypatch)
    with open_server(None, SilentDialog()) as server:
        assert server == Server(ollama.host)


def test_private_mode_ignores_the_machines_ollama(
    ollama: ScriptedOllama, tmp_path: Path, monkeypatch: pytest.MonkeyPatch
) -> None:
    use_as_default(ollama.host, monkeypatch)
    monkeypatch.setenv("PATH", str(write_program(tmp_path, SERVE).parent))
    monkeypatch.setenv("ADVVAL_PRIVATE_OLLAMA", "1")
    dialog = RecordingDialog()
    with pytest.raises(ModelError, match="advval setup"), open_server(None, dialog):
        pass
    [question] = dialog.questions
    assert "MB) from conda-forge" in question


def test_installed_ollama_is_started(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    use_as_default(f"http://127.0.0.1:{hosts.free_port()}", monkeypatch)
    monkeypatch.setenv("PATH", str(write_program(tmp_path, SERVE).parent))
    with open_models(Settings(model=ScriptedOllama.model), SilentDialog()) as models:
        assert ask(models[Role.ADVERSARY]).text == "no cloud: 1"


def test_server_and_its_children_are_stopped_afterwards(tmp_path: Path) -> None:
    with private_server(write_program(tmp_path, SERVE_FROM_A_CHILD)) as server:
        assert is_up(server.url)
    assert eventually(lambda: not is_up(server.url))


def test_server_is_stopped_when_we_are_killed(tmp_path: Path) -> None:
    owner = """
import sys
from adversarial_validator.models.server import private_server
with private_server(sys.argv[1]) as server:
    print(server.url, flush=True)
    sys.stdin.read()
"""
    command = [sys.executable, "-c", owner, write_program(tmp_path, SERVE)]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        url = process.stdout.readline().decode().strip()
        assert is_up(url)
        process.kill()
        assert eventually(lambda: not is_up(url))


def test_failure_to_start_is_quoted(tmp_path: Path) -> None:
    program = write_program(tmp_path, "sys.exit('Error: no space left')")
    with pytest.raises(ModelError, match="did not start: Error: no space"), private_server(program):
        pass


def test_run_with_no_ollama_loads_no_heavy_library() -> None:
    run = """
import sys
from adversarial_validator.errors import ModelError
from adversarial_validator.models import SilentDialog, open_models
from adversarial_validator.settings import Settings
try:
    open_models(Settings(), SilentDialog()).__enter__()
except ModelError:
    print(*sys.modules)
"""
    loaded = set(subprocess.check_output([sys.executable, "-c", run], text=True).split())
    assert "adversarial_validator.models" in loaded
    assert not loaded & {"httpx", "pydantic", "rattler", "gguf", "huggingface_hub"}

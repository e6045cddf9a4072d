"""`advval mcp` in its own process, under the SDK's stdio client."""

import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import anyio
import pytest
from mcp import Client, StdioServerParameters

from tests.cli.running import ADVVAL, BUGGY, RIGHT, UNDOCUMENTED, pytest_exit_code, write
from tests.scripted_ollama import Stall

pytestmark = pytest.mark.anyio
TOOL = "validate_function"
PATIENCE = 60


@pytest.fixture
def anyio_backend():
    return "asyncio"


def server(*flags, **options):
    command, *arguments = [*ADVVAL, "mcp", "--time-budget", "120", *flags]
    launch = StdioServerParameters(command=command, args=arguments, env=dict(os.environ))
    return Client(launch, read_timeout_seconds=3 * PATIENCE, **options)


async def report(client, progress_callback=None, **arguments):
    result = await client.call_tool(TOOL, arguments, progress_callback=progress_callback)
    assert not result.is_error, result.content
    assert json.loads(result.content[0].text) == result.structured_content
    return result.structured_content


async def test_an_agent_gets_a_patch_and_tests_and_no_file_changes(project):
    source = write("src/shapes.py", BUGGY)
    steps = []

    async def keep(progress, total, message):
        steps.append((progress, message))

    async with server("--no-model") as client:
        [tool] = (await client.list_tools()).tools
        found = await report(
            client, keep, path="src/shapes.py::perimeter", tests_path="tests/test_shapes.py"
        )
    assert tool.annotations.read_only_hint
    assert "verdict" in tool.output_schema["required"]
    assert (found["target"], found["verdict"]) == ("src/shapes.py::perimeter", "fixed")
    assert found["findings"][0]["grade"] == "confirmed"
    assert [number for number, _ in steps] == list(range(1, len(steps) + 1))
    assert any("found a confirmed bug" in message for _, message in steps)
    assert sorted(project.rglob("*")) == [project / "src", project / source]
    assert source.read_text() == BUGGY

    subprocess.run(["git", "apply"], input=found["patch"].encode(), check=True)
    assert source.read_text() == RIGHT
    assert pytest_exit_code(write("tests/test_shapes.py", found["tests"])) == 0


async def test_a_refactoring_is_checked_against_a_revision():
    write("shapes.py", RIGHT)
    identity = "-c user.name=Developer -c user.email=developer@example.invalid"
    subprocess.run(
        f"git init -q && git add -A && git {identity} commit -qm a", shell=True, check=True
    )
    write("shapes.py", BUGGY)
    async with server() as client:
        found = await report(client, path="shapes.py::perimeter", against="HEAD")
    assert (found["verdict"], found["findings"][0]["basis"]) == ("bug", "It did this at HEAD.")


async def test_code_is_judged_by_what_the_agent_and_the_projects_tests_say():
    write("trusted.py", "def other():\n    return 1\n\n\ndef triple(n):\n    return n * 4\n")
    write("maths.py", UNDOCUMENTED)
    write("test_maths.py", "from maths import triple\ndef test_it():\n    assert triple(2) == 6\n")
    write("advval-answers.toml", "format = 1\n[[answer]]\nfunction = 'gone.py::f'\nopen = 'f()'\n")
    async with server(mode="legacy") as client:
        known = await report(client, path="maths.py")
        assert known["verdict"] == "passed"
        assert "gone.py::f is not used" in known["notes"][0]
        bare = await report(client, code=UNDOCUMENTED)
        stated = await report(
            client, code=UNDOCUMENTED, spec="triple(1) -> 3", examples=["triple(2) == 6"]
        )
        compared = await report(client, code=UNDOCUMENTED, reference="trusted.py")
    assert set(bare) == {"target", "verdict", "reason", "notes"}
    assert "pass `examples` or `reference`" in bare["reason"]
    assert "Ran without a model" in bare["notes"][0]
    assert (stated["verdict"], "2 trusted values" in stated["reason"]) == ("passed", True)
    assert "+    return 4 * n" in compared["patch"]


async def test_a_test_inside_the_code_is_used_or_named():
    tests = "def test_two():\n    assert triple(2) == 7\ndef test_any(n):\n    assert triple(n)\n"
    async with server("--no-model") as client:
        found = await report(client, code=UNDOCUMENTED + tests)
    assert (found["findings"][0]["call"], found["findings"][0]["expected"]) == ("triple(2)", "7")
    assert any("Left out the example on line" in note for note in found["notes"])


async def test_bad_input_is_a_tool_error_with_a_remedy(ollama, tmp_path_factory):
    outside = write(tmp_path_factory.mktemp("elsewhere") / "private.py", RIGHT)
    Path("link.py").symlink_to(outside)
    Path("loop.py").symlink_to("loop.py")
    Path("folder.py").mkdir()
    write("two.py", RIGHT + UNDOCUMENTED)
    refusals = [
        ({}, "either `path`"),
        ({"path": "two.py", "code": RIGHT}, "not both"),
        ({"path": "two.py"}, "Set `name` to one of: perimeter, triple"),
        ({"path": "two.py", "name": "tripel"}, "Did you mean triple"),
        ({"path": "two.py::triple", "name": "perimeter"}, "Give only one"),
        ({"path": "absent.py"}, "Give its path from"),
        ({"path": "folder.py"}, "Give its path from"),
        ({"path": "."}, "ends in .py"),
        ({"path": "loop.py"}, "path"),
        ({"path": "a\0.py"}, "not a usable path"),
        ({"path": "a" * 5000 + ".py"}, "path"),
        ({"path": str(outside)}, "below that folder"),
        ({"path": os.path.relpath(outside)}, "below that folder"),
        ({"path": "link.py"}, "below that folder"),
        ({"code": RIGHT, "reference": "link.py"}, "`reference`: link.py is outside"),
        ({"code": RIGHT, "tests_path": "../test_it.py"}, "below that folder"),
        ({"code": "def f(:"}, "Syntax error"),
        ({"code": RIGHT, "examples": ["ten"]}, "Write it as `perimeter(2) == 4`"),
        ({"code": RIGHT, "time_budget": -1}, "time_budget"),
        (
            {"code": RIGHT, "example": ["perimeter(1) == 4"]},
            "no argument 'example'. Use only: path",
        ),
        ({"code": RIGHT}, "advval setup"),
    ]
    ollama.pullable.add("absent")
    async with server("--host", ollama.host, "--model", "absent") as client:
        for arguments, remedy in refusals:
            result = await client.call_tool(TOOL, arguments)
            assert result.is_error, arguments
            assert remedy in result.content[0].text
    assert "/api/pull" not in ollama.paths


async def test_the_server_answers_during_a_run_and_a_cancelled_run_stops(ollama):
    ollama.script(Stall())
    ollama.respond = lambda request: "I cannot help with that."
    is_waiting = anyio.Event()

    async def notice(progress, total, message):
        if "waiting for the model" in message and ollama.requests:
            is_waiting.set()

    async with server("--host", ollama.host, "--model", ollama.model) as client:
        async with anyio.create_task_group() as calls:
            calls.start_soon(client.call_tool, TOOL, {"code": RIGHT}, None, notice)
            with anyio.fail_after(PATIENCE):
                await is_waiting.wait()
                assert (await client.list_tools()).tools
            assert not ollama.hung_up.is_set()
            calls.cancel_scope.cancel()
        assert await anyio.to_thread.run_sync(ollama.hung_up.wait, PATIENCE)
        assert (await report(client, code=RIGHT))["verdict"] == "passed"


@pytest.mark.parametrize(("ending", "exit_code"), [("end of input", 0), ("signal", 130)])
def test_the_server_ends_in_mid_run_having_printed_only_protocol(ollama, ending, exit_code):
    ollama.script(Stall())
    hello = {
        "protocolVersion": "2025-06-18",
        "capabilities": {},
        "clientInfo": {"name": "test", "version": "1"},
    }
    call = {"name": TOOL, "arguments": {"code": f"print('noise')\n{RIGHT}"}}
    command = [*ADVVAL, "mcp", "--host", ollama.host, "--model", ollama.model]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:

        def send(**message):
            process.stdin.write(json.dumps({"jsonrpc": "2.0", **message}).encode() + b"\n")
            process.stdin.flush()

        try:
            send(id=1, method="initialize", params=hello)
            assert json.loads(process.stdout.readline())["id"] == 1
            send(method="notifications/initialized")
            send(id=2, method="tools/call", params={**call, "_meta": {"progressToken": 1}})
            while not ollama.requests:
                assert json.loads(process.stdout.readline())["jsonrpc"] == "2.0"
            if ending == "signal":
                process.send_signal(signal.SIGTERM)
            else:
                process.stdin.close()
            assert process.wait(PATIENCE) == exit_code
        finally:
            process.kill()
    assert ollama.hung_up.wait(PATIENCE)


def test_without_the_sdk_help_works_and_the_command_says_how_to_get_it():
    def without_sdk(*arguments):
        code = "import sys; sys.modules['mcp'] = None; import adversarial_validator.__main__"
        command = [sys.executable, "-c", code, *arguments]
        return subprocess.run(command, capture_output=True, text=True, check=False)

    assert "Model Context Protocol" in without_sdk("--help").stdout
    refused = without_sdk("mcp")
    assert (refused.returncode, refused.stdout) == (3, "")
    assert 'pip install ".[mcp]"' in refused.stderr


async def test_an_agent_hands_in_tests_as_text_or_by_path(project):
    tests = "from sums import triple\ndef test_it():\n    assert triple(2) == 7\n"
    write("sums.py", UNDOCUMENTED)
    write("mine.py", tests)
    async with server("--no-model") as client:
        as_text = await report(client, path="sums.py", tests=tests)
        by_path = await report(client, code=UNDOCUMENTED, tests="mine.py")
        above = await client.call_tool(TOOL, {"path": "sums.py", "tests": "../mine.py"})
    assert "given_tests.py:3" in as_text["findings"][0]["basis"]
    assert "mine.py:3" in by_path["findings"][0]["basis"]
    assert above.is_error

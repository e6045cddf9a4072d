import os

import pytest

from adversarial_validator.sandbox import Program, Sandbox, Status
from adversarial_validator.sandbox.reuse import reusing_workers
from tests.sandbox.programs import values

MARKER = Program(
    "import os, sys\n"
    "def mark():\n"
    "    found = hasattr(sys, 'marked'), os.listdir()\n"
    "    sys.marked = open('mark', 'w').close()\n"
    "    return found\n",
    "mark",
)


def marked():
    with Sandbox() as sandbox:
        found, parent = sandbox.run(MARKER, ["mark()", "os.getppid()"])
    return found.value, int(parent.value)


def test_the_next_sandbox_gets_the_supervisor_and_nothing_that_the_code_left():
    with reusing_workers():
        first, second = marked(), marked()
        assert first == second == ("(False, [])", first[1])
    with pytest.raises(ProcessLookupError):
        os.kill(first[1], 0)


def test_it_gets_neither_the_folders_nor_the_variables_of_the_last(tmp_path):
    (tmp_path / "code.py").write_text("x")
    calls = [f"open({str(tmp_path / 'code.py')!r}).read()", "'KEY' in os.environ", "os.getppid()"]
    with reusing_workers():
        with Sandbox(readable=[tmp_path], env={"KEY": "value"}) as sandbox:
            first = values(sandbox.run(MARKER, calls))
        with Sandbox() as sandbox:
            second = values(sandbox.run(MARKER, calls))
    assert first[:2] == ["'x'", "True"]
    assert second == [Status.FORBIDDEN, "False", first[2]]


def test_one_that_started_with_another_search_path_is_not_passed_on(tmp_path, monkeypatch):
    with reusing_workers():
        first = marked()
        monkeypatch.setenv("PYTHONPATH", str(tmp_path))
        assert marked()[1] != first[1]

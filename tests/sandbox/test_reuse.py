import os

import pytest

from adversarial_validator.sandbox import Program, Sandbox
from adversarial_validator.sandbox.reuse import reusing_workers

MARKER = Program(
    "import os, sys\n"
    "def mark():\n"
    "    found = hasattr(sys, 'marked'), os.listdir()\n"
    "    sys.marked = open('mark', 'w').close()\n"
    "    return found\n",
    "mark",
)


def marked(**options):
    with Sandbox(**options) as sandbox:
        found, parent = sandbox.run(MARKER, ["mark()", "os.getppid()"])
    return found.value, int(parent.value)


def test_the_next_sandbox_gets_the_supervisor_and_nothing_that_the_code_left():
    with reusing_workers():
        first, second = marked(), marked()
        assert first == second == ("(False, [])", first[1])
    with pytest.raises(ProcessLookupError):
        os.kill(first[1], 0)


def test_one_that_may_read_other_folders_is_not_passed_on(tmp_path):
    with reusing_workers():
        assert marked(readable=[tmp_path])[1] != marked()[1]

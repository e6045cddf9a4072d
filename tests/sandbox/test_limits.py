import time

import pytest

from adversarial_validator.sandbox import Program, Status, exchange, protocol
from tests.sandbox.programs import linux_only, program, values

UNRULY = program("""
    import builtins, contextlib, ctypes, mmap, os, signal, sys, threading, time
    def spin():
        while True:
            pass
    def swallow():
        while True:
            try:
                spin()
            except BaseException:
                pass
    def swallow_once():
        try:
            spin()
        except BaseException:
            return 1
    def deaf():
        signal.pthread_sigmask(signal.SIG_BLOCK, signal.valid_signals())
        spin()
    def marks(stop, step):
        out, at = [], 0
        while at < stop:
            out.append(b"x" * (100_000 + at % 2))
            at += step
    hoard = []
    def crumbs():
        while True:
            hoard.append([0] * 50)
    def flood():
        while True:
            print("x" * 1000)
    def junk(data, times=1):
        for descriptor in range(1, 20):
            with contextlib.suppress(OSError):
                for _ in range(times):
                    os.write(descriptor, data)
""")


@pytest.mark.parametrize(
    ("call", "line"),
    [
        ("spin()", (3, 4)),
        ("swallow()", (3, 4)),
        ("swallow_once()", (3, 4)),
        ("time.sleep(600)", (None,)),
        ("sum(range(10**13))", (None,)),
    ],
)
def test_a_hang_costs_one_call(sandbox, call, line):
    hung, after = sandbox.run(UNRULY, [call, "1"], limit=0.02, measure=True)
    assert values([hung, after]) == [Status.HUNG, "1"]
    assert hung.line in line


def test_the_host_ends_code_that_blocks_every_timer(sandbox, monkeypatch):
    monkeypatch.setattr(exchange, "_SLACK_SECONDS", 0)
    monkeypatch.setattr(protocol, "wall_seconds", lambda limit: limit + 1)
    assert values(sandbox.run(UNRULY, ["deaf()", "1"], limit=0.05)) == [Status.HUNG, "1"]


def test_waiting_importing_and_rendering_are_not_hangs(sandbox):
    calls = ["time.sleep(0.25)", "__import__('unittest.mock').__name__", "[[0]] * 50_000"]
    outcomes = sandbox.run(UNRULY, calls, limit=0.02)
    assert [each.status for each in outcomes] == [Status.RETURNED] * 3


@linux_only
@pytest.mark.parametrize("call", ["marks(1, 0)", "crumbs()", "bytearray(2**29)", "flood()"])
def test_memory_and_output_are_capped(sandbox, call):
    outcomes = sandbox.run(UNRULY, [call, "len(bytes(2**27))"], limit=20)
    assert values(outcomes) == [Status.EXHAUSTED, str(2**27)]
    assert len(outcomes[0].printed) <= 20_000


@linux_only
@pytest.mark.parametrize("ending", ["while True: pass", "raise ValueError"])
def test_what_a_failed_call_held_is_free_for_the_next(sandbox, ending):
    hoarder = Program(f"def hoard():\n    held = bytes(200 * 2**20)\n    {ending}\n", "hoard")
    outcomes = sandbox.run(hoarder, ["hoard()", "len(bytes(2**27))"], limit=0.2)
    assert outcomes[0].status in (Status.HUNG, Status.RAISED)
    assert outcomes[1].value == str(2**27)


@linux_only
def test_the_memory_cap_cannot_be_lifted_or_avoided(sandbox):
    calls = ["__import__('resource').setrlimit(2, (-1, -1))", "mmap.mmap(-1, 2**29)"]
    assert values(sandbox.run(UNRULY, calls)) == [Status.RAISED, Status.FORBIDDEN]


def test_files_are_capped(sandbox):
    assert values(sandbox.run(UNRULY, ["open('big', 'wb').write(bytes(2**26))"], limit=20)) == [
        Status.EXHAUSTED
    ]


@pytest.mark.parametrize(
    "call",
    [
        "os._exit(0)",
        "ctypes.string_at(0)",
        "os.kill(os.getpid(), signal.SIGKILL)",
        "os.closerange(0, 99)",
        "setattr(builtins, 'type', None)",
    ],
)
def test_a_lost_process_costs_one_call(sandbox, call):
    assert values(sandbox.run(UNRULY, ["0", call, "1"])) == ["0", Status.EXITED, "1"]


@pytest.mark.parametrize(
    "call",
    ["junk(b'{')", "junk(b'\\xff\\n')", "junk(b'[0,\"done\",true]\\n')", "junk(bytes(9999), 999)"],
)
def test_junk_on_the_channel_costs_one_call(sandbox, call):
    assert values(sandbox.run(UNRULY, ["0", call, "1"])) == ["0", Status.FORBIDDEN, "1"]


def test_damaged_streams_are_replaced(sandbox):
    calls = ["os.write(1, b'junk')", "sys.stdout.close()", "print(1)"]
    outcomes = sandbox.run(UNRULY, calls)
    assert values(outcomes) == ["4", "None", "None"]
    assert outcomes[2].printed == "1\n"


def test_a_thread_left_running_does_not_reach_the_next_call(sandbox):
    calls = ["threading.Thread(target=spin).start()", "threading.active_count()"]
    assert values(sandbox.run(UNRULY, calls)) == ["None", "1"]


def test_calls_stop_after_max_stalls(sandbox):
    calls = ["spin()", "0", "sum(range(10**13))", "spin()", "1"]
    outcomes = sandbox.run(UNRULY, calls, limit=0.02, max_stalls=3)
    assert values(outcomes) == [Status.HUNG, "0", Status.HUNG, Status.HUNG, Status.NOT_RUN]


def test_a_call_cut_by_the_deadline_is_not_a_hang(sandbox):
    outcomes = sandbox.run(UNRULY, ["spin()", "1"], limit=600, deadline=time.monotonic() + 0.2)
    assert values(outcomes) == [Status.NOT_RUN] * 2
    assert values(sandbox.run(UNRULY, ["1"])) == ["1"]

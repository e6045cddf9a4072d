import re
import sys
from dataclasses import replace

import pytest

from adversarial_validator.errors import LoadError
from adversarial_validator.sandbox import Status, protocol
from tests.sandbox.programs import program, values, write_files

STATEFUL = {
    "global": "n = 0\ndef f():\n global n\n n += 1\n return n",
    "default": "def f(seen=[]):\n seen.append(0)\n return len(seen)",
    "nested": "T = ({'a': [set()]},)\ndef f():\n s = T[0]['a'][0]\n s.add(len(s))\n return len(s)",
    "attribute": "def f():\n f.n = getattr(f, 'n', 0) + 1\n return f.n",
    "class": "class C:\n n = 0\ndef f():\n C.n += 1\n return C.n",
    "instance": "class C: pass\nc = C()\nc.n = 0\ndef f():\n c.n += 1\n return c.n",
    "slots": "class C:\n __slots__ = 'n'\nc = C()\nc.n = 0\ndef f():\n c.n += 1\n return c.n",
    "closure": "def g(n=0):\n def f():\n  nonlocal n\n  n += 1\n  return n\n return f\nf = g()",
    "iterator": "import itertools\nids = itertools.count(1)\ndef f(): return next(ids)",
    "queue": "import queue\nq = queue.Queue()\ndef f():\n q.put(0)\n return q.qsize()",
    "buffer": "import io\nb = io.StringIO()\ndef f():\n b.write('x')\n return b.tell()",
    "cache": "import functools\ng = functools.cache(abs)\n"
    "def f():\n g(0)\n return sum(g.cache_info()[:2])",
    "builtin": "import builtins\ndef f():\n builtins.n = getattr(builtins, 'n', 0) + 1\n return n",
    "environment": "import os\ndef f():\n os.environ['N'] = os.getenv('N', '') + 'x'\n"
    " return len(os.environ['N'])",
    "precision": "import decimal\ndef f():\n c = decimal.getcontext()\n c.prec += 1\n"
    " return c.prec - 28",
}


@pytest.mark.parametrize("source", STATEFUL.values(), ids=STATEFUL)
def test_each_call_sees_fresh_state_unless_it_is_kept(sandbox, source):
    assert values(sandbox.run(program(source), ["f()"] * 3, keep_state=True)) == ["1", "2", "3"]
    assert values(sandbox.run(program(source), ["f()"] * 3)) == ["1", "1", "1"]


def test_a_counter_that_no_call_advances_does_not_make_each_call_load_the_module(sandbox):
    source = "import itertools, os\nids = itertools.count()\nloaded = os.urandom(8)"
    assert len(set(values(sandbox.run(program(source), ["loaded"] * 3)))) == 1


def test_a_proxy_does_not_make_each_call_load_the_module(sandbox):
    source = """
        import os
        class Proxy:
            __getattr__ = __iter__ = __next__ = lambda *_: 1 / 0
        request, loaded = Proxy(), os.urandom(8)
    """
    assert len(set(values(sandbox.run(program(source), ["loaded"] * 3)))) == 1


@pytest.fixture
def ship(tmp_path):
    files = {
        "shop/__init__.py": "from .ship import free",
        "shop/rates.py": "FREE = 50\nseen = []",
        "shop/late.py": "VALUE = 7",
        "shop/ship.py": "raise SystemExit('the file on disk must not run')",
    }
    write_files(tmp_path, files)
    source = """
        import shop
        from . import rates
        def free(total):
            rates.seen.append(total)
            return total >= rates.FREE + 1
        def late():
            import shop.late
            return shop.late.VALUE
    """
    path = tmp_path / "shop/ship.py"
    return program(source, "free", path=path, module="shop.ship", import_root=tmp_path)


def test_the_given_text_runs_inside_its_package(sandbox, ship):
    calls = ["free(50)", "shop.free(50)", "len(rates.seen)", "late()", "late()"]
    outcomes = sandbox.run(ship, calls)
    assert values(outcomes) == ["False", "False", "0", "7", "7"]
    assert not any(each.outside_use for each in outcomes)
    repaired = replace(ship, source=ship.source.replace("+ 1", "+ 0"))
    assert values(sandbox.run(repaired, calls[:2])) == ["True", "True"]
    assert not list(ship.import_root.rglob("*.pyc"))


def test_a_package_s_init_can_be_the_program(sandbox, ship):
    path = ship.path.with_name("__init__.py")
    package = replace(ship, source="from .rates import FREE", path=path, module="shop")
    assert values(sandbox.run(package, ["FREE"])) == ["50"]


def test_a_program_may_be_named_like_a_module_that_the_worker_uses(sandbox):
    assert values(sandbox.run(program("def f(): return 1", module="json"), ["f()"])) == ["1"]
    assert values(sandbox.run(program("import json"), ["json.dumps(1)"])) == ["'1'"]


def test_an_overlay_is_temporary_and_shares_the_future_flags(sandbox):
    base = program("""
        from __future__ import annotations
        def helper(): return 1
        def f(): return helper()
    """)
    overlaid = replace(base, overlay="def helper(seen: Unknown = []): seen += [0]; return seen")
    assert values(sandbox.run(overlaid, ["f()", "f()"])) == ["[0]", "[0]"]
    assert values(sandbox.run(base, ["f()"])) == ["1"]


@pytest.mark.parametrize(
    "overlay", ["def f(:", "1 / 0", "while True: pass", "raise SystemExit", "import absent_module"]
)
def test_a_failing_overlay_makes_every_call_invalid(sandbox, overlay):
    outcomes = sandbox.run(program("def f(): pass", overlay=overlay), ["f()", "f()"])
    assert values(outcomes) == [Status.INVALID] * 2


@pytest.mark.parametrize(
    ("statement", "words"),
    [
        ("1 / 0", "fails on import, line 2: ZeroDivisionError"),
        ("def f(:", "fails on import, line 2: SyntaxError"),
        ("raise SystemExit(0)", "exits on import, line 2"),
        ("os._exit(0)", "exits on import"),
        ("input()", "line 2: it tried to read standard input"),
        ("while True: pass", "line 2: it ran past its limit"),
        ("import house_units", f"'house_units'. The interpreter in use is {sys.executable}"),
        ("import sys; sys.path.insert(0, '../lib'); import consts", "It adds ../lib to sys.path"),
    ],
)
def test_a_module_that_does_not_load_is_explained(sandbox, monkeypatch, statement, words):
    monkeypatch.setattr(protocol, "LOAD_SECONDS", 0.3)
    with pytest.raises(LoadError, match=re.escape(words)):
        sandbox.run(program(f"import os\n{statement}"), [])
    assert values(sandbox.run(program(""), ["1"])) == ["1"]

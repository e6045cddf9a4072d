from dataclasses import replace

import pytest

from adversarial_validator.commands.review.proof.static import static_findings
from adversarial_validator.project.git.change import FileChange
from adversarial_validator.records.reviewing import Level, Specialty
from tests.review.staging import stage_of

EXPORT = {"shop/__init__.py": "from .core import f\n"}
FIELDS = "from dataclasses import dataclass, field\n@dataclass\nclass f:\n"
F, NARROWED = "def f(a, b=1): ...\n", "def f(a): ...\n"
CART = "class Cart:\n    def add(self, item, n=1): ...\n    def size(self): ...\n"
NEW_CART = "class Cart:\n    def add(self, item): ...\n"


def found(folder, before, after, topic=None):
    findings = static_findings(stage_of(folder, before, after))
    return [concern for concern in findings if topic in (None, concern.topic)]


def callers(folder, old, new, caller):
    before = {"shop/__init__.py": "", "shop/core.py": old, "app.py": caller}
    return found(folder, before, {"shop/core.py": new}, Specialty.INTEGRATION)


@pytest.mark.parametrize(
    ("old", "new", "rule"),
    [
        (F, NARROWED, "removed-parameter"),
        (F, "def f(a, c=1): ...", "renamed-parameter"),
        (F, "def f(a, b=1, *, c): ...", "new-required-parameter"),
        (F, "def f(a, b): ...", "new-required-parameter"),
        (F, "def f(a, c=0, b=1): ...", "reordered-parameters"),
        (F, "def f(a, *, b=1): ...", "keyword-only"),
        (F, "def f(a, b=1, /): ...", "positional-only"),
        (F, "", "removed-name"),
        (FIELDS + " a: int", FIELDS + " a: int\n b: int", "new-required-parameter"),
        ("class f:\n def go(self, a): ...", "class f:\n pass", "removed-name"),
        ("class f:\n def __init__(s, a): ...", "class f:\n pass", "removed-name"),
        ("class f(dict): ...", "class f: ...", "removed-base"),
    ],
)
def test_a_break_blocks_only_where_it_was_promised(tmp_path, old, new, rule):
    before, after = {"shop/core.py": old}, {"shop/core.py": new}
    (plain,) = found(tmp_path / "plain", before, after)
    (promised,) = found(tmp_path / "promised", before | EXPORT, after, Specialty.API_CONTRACT)
    assert (plain.rule, plain.severity, plain.file) == (rule, Level.MEDIUM, "shop/core.py")
    assert (promised.rule, promised.blocks) == (rule, True)


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (F, "def f(a, b=1, c=2, *, d=3): ..."),
        (F, "B = 1\ndef f(a=0, b=B) -> int: ..."),
        (F, "def f(*args, **kwargs): ..."),
        (F, "def g(a, b=1): ...\nf = g"),
        ("def f(a, /): ...", "def f(b, /): ..."),
        ("def f(a=[]): ...", "def f(a=None): ..."),
        ("def f() -> Optional[List[int]]: ...", "def f() -> 'list[int] | None': ..."),
        ("def f(a): return (x for x in a)", "def f(a): yield from a"),
        (F + "def _g(a): ...", F),
        ("__all__ = ['f']\n" + F + "def g(): ...", "__all__ = ['f']\n" + F),
        (FIELDS + " a: int", FIELDS + " a: int\n b: list = field(default_factory=list)"),
        ("class f:\n def go(s): ...", "class B:\n def go(s): ...\nclass f(B): ..."),
    ],
)
def test_a_compatible_change_draws_nothing(tmp_path, old, new):
    assert found(tmp_path, EXPORT | {"shop/core.py": old}, {"shop/core.py": new}) == []


def test_all_is_a_promise_and_tests_make_none(tmp_path):
    old, new = "__all__ = ['f']\n" + F, "__all__ = ['f']\n" + NARROWED
    paths = ("a.py", "tests/b.py")
    (concern,) = found(tmp_path, dict.fromkeys(paths, old), dict.fromkeys(paths, new))
    assert (concern.file, concern.line, concern.blocks) == ("a.py", 2, True)


def test_a_module_may_move_behind_its_package(tmp_path):
    after = {"shop/core.py": None, "shop/b.py": F, "shop/__init__.py": "from .b import f\n"}
    [concern] = found(tmp_path, EXPORT | {"shop/core.py": F}, after)
    assert (concern.function, concern.blocks) == ("shop.core", False)


def test_a_package_may_move_into_src(tmp_path):
    before = EXPORT | {"shop/core.py": F, "app.py": "from shop import f\n"}
    moved = {f"src/{name}": before[name] for name in ("shop/core.py", "shop/__init__.py")}
    assert found(tmp_path, before, moved | {"shop/core.py": None, "shop/__init__.py": None}) == []


@pytest.mark.parametrize(
    ("old", "new", "caller", "rule"),
    [
        (F, "", "\nfrom shop.core import f", "missing-name"),
        (F, None, "\nfrom shop.core import f", "missing-module"),
        (F, None, "\nfrom shop import core", "missing-name"),
        (F, "", "import shop.core\nshop.core.f(1)", "missing-name"),
        (F, "", "from shop.core import *\nf(1)", "missing-name"),
        (F, NARROWED, "from shop.core import f as g\ng(1, 2)", "call-does-not-bind"),
        (F, NARROWED, "from shop import core as c\nc.f(*x, b=2)", "call-does-not-bind"),
        (F, NARROWED, "def g():\n from shop.core import f\n f(1, 2)", "call-does-not-bind"),
        (F, "async " + F, "from shop.core import f\nf(1)", "not-awaited"),
        (
            "async " + F,
            "def f(a) -> int: ...",
            "from shop.core import f\nasync def g(): await f(1)",
            "awaited-plain-call",
        ),
        (CART, NEW_CART, "from shop.core import Cart\nc = Cart(); c.size()", "missing-name"),
        (
            CART,
            NEW_CART,
            "from shop.core import *\ndef g(c: Cart): c.add(1, 2)",
            "call-does-not-bind",
        ),
        (
            CART,
            NEW_CART,
            "from shop.core import Cart\nclass B(Cart):\n def g(self): self.add(1, 2)",
            "call-does-not-bind",
        ),
        (
            CART,
            NEW_CART,
            "from shop.core import Cart\nclass B:\n def __init__(self, c: Cart): self.c = c\n"
            " def g(self): self.c.add(1, 2)",
            "call-does-not-bind",
        ),
        (
            CART,
            CART + "    def __init__(self, owner): ...\n",
            "from shop.core import Cart\nclass B(Cart): ...\nB()",
            "call-does-not-bind",
        ),
        (
            "class A:\n def __init__(self): ...",
            "class A:\n def __init__(self, b): ...",
            "from shop.core import A\nclass B(A):\n def __init__(self): super().__init__()",
            "call-does-not-bind",
        ),
    ],
)
def test_a_caller_in_an_unchanged_file_blocks(tmp_path, old, new, caller, rule):
    caller = "pass" + caller if caller.startswith("\n") else caller
    (concern,) = callers(tmp_path, old, new, caller)
    assert (concern.rule, concern.file, concern.blocks) == (rule, "app.py", True)
    assert concern.line == caller.count("\n") + 1


@pytest.mark.parametrize(
    ("old", "new", "caller"),
    [
        (F, "", "try:\n from shop.core import f\nexcept ImportError:\n f = None"),
        (F, "def __getattr__(name): ...", "from shop.core import f"),
        (F, "", "from shop import core\nif hasattr(core, 'f'): core.f(1)"),
        (F, "@inject\ndef f(a, b, c): ...", "from shop.core import f\nf(1)"),
        (F, "def f(a, b): ...", "from shop.core import f\nf(*x)"),
        (F, NARROWED, "from shop.core import f\ndef g(f): f(1, 2)"),
        (F, NARROWED, "from shop.core import f\nf = wrap(f)\nf(1, 2)"),
        (F, NARROWED, "from shop.core import f\n[f(1, 2) for f in x]"),
        (F, NARROWED, "from shop.core import f\nwith raises(TypeError): f(1, 2)"),
        (F, NARROWED, "from shop.core import f\nf(1, 2, 3)"),
        (F, "def f(c, d=1): ...", "from shop.core import f\nf(1, 2)"),
        (F, "def f(b, a): ...", "from shop.core import f\nf(b, a)"),
        (CART, NEW_CART.replace("Cart", "Cart(Base)"), "from shop.core import Cart\nCart().size()"),
    ],
)
def test_a_caller_that_may_be_sound_is_not_shown(tmp_path, old, new, caller):
    assert {each.showing for each in callers(tmp_path, old, new, caller)} <= {"appendix"}


def test_an_import_for_types_only_does_not_block(tmp_path):
    (concern,) = callers(tmp_path, F, "", "if TYPE_CHECKING:\n from shop.core import f")
    assert not concern.blocks


def test_a_caller_is_found_under_the_name_of_a_re_export(tmp_path):
    before = {
        "src/shop/__init__.py": "from .core import f as g",
        "src/shop/core.py": F,
        "app.py": "import shop\nshop.g(1, 2)",
    }
    findings = found(tmp_path, before, {"src/shop/core.py": NARROWED}, Specialty.INTEGRATION)
    assert [(concern.file, concern.line) for concern in findings] == [("app.py", 2)]


def test_dropping_a_star_import_breaks_what_came_through_it(tmp_path):
    before = {"shop/__init__.py": "from .core import *", "shop/core.py": F}
    before["app.py"] = "from shop import f"
    findings = found(tmp_path, before, {"shop/__init__.py": ""}, Specialty.INTEGRATION)
    assert [(concern.file, concern.blocks) for concern in findings] == [("app.py", True)]


def test_new_code_is_checked_against_old(tmp_path):
    new = "from lib import f, g, h\nf()\nf(1)\nprint(g())\ng()\n"
    findings = found(tmp_path, {"lib.py": F + "async def g(): ..."}, {"app.py": new})
    assert sorted((c.line, c.rule) for c in findings) == [
        (1, "missing-name"),
        (2, "call-does-not-bind"),
        (5, "not-awaited"),
    ]


def test_updated_callers_leave_only_a_medium(tmp_path):
    before = {"lib.py": F, "app.py": "from lib import f\ndef g(x, y): return f(x, y)"}
    after = {
        "lib.py": "async def f(b, a): ...",
        "app.py": "import asyncio\nfrom lib import f\ndef g(x, y): return asyncio.run(f(y, x))",
    }
    assert [concern.severity for concern in found(tmp_path, before, after)] == [Level.MEDIUM]


def test_a_renamed_file_breaks_its_importers(tmp_path):
    versions = stage_of(tmp_path, {"a.py": F, "app.py": "import a"}, {"a.py": None, "b.py": F})
    versions = replace(versions, files=(FileChange("b.py", F.encode(), F.encode(), "a.py"),))
    assert [c.rule for c in static_findings(versions) if c.blocks] == ["missing-module"]
    assert not any(c.blocks for c in static_findings(replace(versions, ignored={"app.py"})))


def test_a_module_may_leave_a_folder_that_is_no_package(tmp_path):
    before = {"shop/core.py": F, "shop/other.py": F, "app.py": "from shop import core"}
    (concern,) = found(tmp_path, before, {"shop/core.py": None}, Specialty.INTEGRATION)
    assert (concern.rule, concern.file, concern.blocks) == ("missing-name", "app.py", True)


def test_cycles_end(tmp_path):
    before = {"a.py": "from b import *\nfrom b import x\nclass A(B): ...\nA().y(x())\n"}
    after = {"b.py": "from a import *\nfrom a import x\nclass B(A): ...\nB().y(z)\n"}
    assert not any(each.blocks for each in found(tmp_path, before, after))


def test_only_a_new_syntax_error_blocks(tmp_path):
    before = {"a.py": F, "old.py": "print 1\n", "app.py": "from a import f"}
    after = {"a.py": "\nx = 1\ndef f(:\n", "old.py": "print 2\n", "newer.py": "type X[T] = T\n"}
    (concern,) = found(tmp_path, before, after)
    assert (concern.file, concern.line, concern.confidence) == ("a.py", 2, 10)
    assert concern.blocks


def test_a_comment_or_a_setting_does_not_silence_a_broken_call(tmp_path):
    before = {"lib.py": F, "app.py": "from lib import f\nf(1, 2)\n"}
    after = {"lib.py": NARROWED, "app.py": "from lib import f\nf(1, 2)  # ty: ignore\n"}
    after["ty.toml"] = '[rules]\ntoo-many-positional-arguments = "ignore"\n'
    assert [c.rule for c in found(tmp_path, before, after) if c.blocks] == ["call-does-not-bind"]


def test_new_code_may_use_libraries_and_dynamic_attributes(tmp_path):
    new = "import absent\nclass Row: ...\ndef first(): return Row.objects, absent.go(1)\n"
    assert [each.showing for each in found(tmp_path, {}, {"app.py": new})] == ["appendix"]

from dataclasses import replace

from adversarial_validator.project.git.change import FileChange
from adversarial_validator.project.git.paired_functions import (
    MAX_USERS,
    changed_functions,
)
from tests.review.staging import stage_of


def listed(versions):
    return [(s.new.label, s.old and s.old.label, s.is_changed) for s in changed_functions(versions)]


def users(versions):
    return [s.new.label for s in changed_functions(versions) if not s.is_changed]


def test_changed_and_new_functions_are_paired_with_what_they_were(tmp_path):
    old = "def f():\n    return 1\ndef same():\n    return 0\nclass A:\n    def m(self): return 1\n"
    new = old.replace("1", "2") + "def g():\n    return 3\n"
    versions = stage_of(tmp_path, {"src/p/a.py": old, "src/p/__init__.py": ""}, {"src/p/a.py": new})
    assert listed(versions) == [
        ("src/p/a.py::f", "src/p/a.py::f", True),
        ("src/p/a.py::A.m", "src/p/a.py::A.m", True),
        ("src/p/a.py::g", None, True),
    ]
    first = changed_functions(versions)[0]
    assert (first.new.module, first.new.import_root) == ("p.a", versions.after / "src")
    assert first.old.path == versions.before / "src/p/a.py"


def test_tests_ignored_files_and_broken_files_are_left_out(tmp_path):
    code = "def f():\n    return 1\n"
    names = ["tests/helpers.py", "test_a.py", "vendor.py", "kept.py", "notes.txt"]
    versions = stage_of(tmp_path, {}, dict.fromkeys(names, code) | {"broken.py": "def f(:"})
    assert listed(replace(versions, ignored=frozenset({"vendor.py"}))) == [
        ("kept.py::f", None, True)
    ]


def test_a_change_cannot_silence_itself(tmp_path):
    marked = "def f():  # advval: ignore\n    return {}\n"
    before = {"a.py": marked.format(1), "b.py": "def f():\n    return 1\n"}
    after = {"a.py": marked.format(2), "b.py": marked.format(2)}
    assert listed(stage_of(tmp_path, before, after)) == [("b.py::f", "b.py::f", True)]


def test_a_renamed_file_and_a_moved_function_are_followed(tmp_path):
    old = "def f():\n    return 1\ndef same():\n    return 0\n"
    versions = stage_of(tmp_path, {"a.py": old}, {"a.py": None, "b.py": old.replace("1", "2")})
    assert ("b.py::f", "a.py::f", True) in listed(versions)
    gone, added = versions.files
    renamed = FileChange("b.py", gone.before, added.after, old_path="a.py")
    assert listed(replace(versions, files=(renamed,))) == [("b.py::f", "a.py::f", True)]


def test_users_of_a_constant_come_nearest_first_across_modules(tmp_path):
    before = {
        "shop/__init__.py": "from .rates import tax\n",
        "shop/rates.py": "RATE = 1\nOTHER = 2\ndef tax(x):\n    return x * RATE\n",
        "app.py": """
            import shop
            from shop.rates import OTHER
            def outer(x):
                return total(x)
            def total(x):
                return shop.tax(x)
            def apart(tax):
                return OTHER + tax
        """,
    }
    after = {"shop/rates.py": before["shop/rates.py"].replace("= 1", "= 3")}
    assert users(stage_of(tmp_path, before, after)) == [
        "shop/rates.py::tax",
        "app.py::total",
        "app.py::outer",
    ]


def test_users_of_a_method_and_of_a_removed_function(tmp_path):
    cart = "class Cart:\n    def total(self): return 1\n    def twice(self): return self.total()\n"
    cart += "    def name(self): return 'c'\n"
    app = "import cart\ndef pay(c: cart.Cart): return c.total()\ndef old(): return cart.gone()\n"
    app += "def label(c: cart.Cart): return c.name()\n"
    before = {"cart.py": cart + "def gone(): return 0\n", "app.py": app}
    versions = stage_of(tmp_path, before, {"cart.py": cart.replace("1", "2")})
    assert users(versions) == ["app.py::pay", "app.py::old", "cart.py::Cart.twice"]


def test_a_new_docstring_involves_no_users_and_users_are_bounded(tmp_path):
    code = "def f():\n    return 1\n" + "".join(f"def u{n}(): return f()\n" for n in range(40))
    worded = code.replace("    return 1", "    'One.'\n    return 1")
    assert users(stage_of(tmp_path / "a", {"a.py": code}, {"a.py": worded})) == []
    changed = code.replace("return 1", "return 2")
    assert len(users(stage_of(tmp_path / "b", {"a.py": code}, {"a.py": changed}))) == MAX_USERS


def test_one_function_stands_in_for_a_module_that_only_imports_otherwise(tmp_path):
    code = "def f(): return 1\ndef g(): return 2\n"
    assert users(stage_of(tmp_path, {"a.py": code}, {"a.py": f"import b\n{code}"})) == ["a.py::f"]

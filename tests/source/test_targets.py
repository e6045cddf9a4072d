import pytest

from adversarial_validator.errors import InputError
from adversarial_validator.source.targets import MAX_PASTE_BYTES, find_targets, pasted_targets


def test_a_paste_means_the_function_that_uses_the_others():
    source = "def helper(x):\n    return x\n\ndef main(x):\n    return main(helper(x))\n"
    assert [target.name for target in pasted_targets(source)] == ["main"]


def test_a_pasted_function_does_not_shadow_a_standard_module():
    assert pasted_targets("def random():\n    return 4\n")[0].module == "my_random"


@pytest.mark.parametrize(
    ("pasted", "message"),
    [
        ("def f(:\n    pass\n", "line 1"),
        ("x = 1\n", "no function"),
        ("Here:\n```\nx = 1\n```", "no function"),
        ("Here:\n```\ndeff f(n):\n    pass\n```", "line 3"),
        ("```\nimport math as\n```\n```\ndef f(): ...\n```", "line 2"),
        ("#" * (MAX_PASTE_BYTES + 1), "advval check"),
        ("def f():\n    return " + "+".join("1" * 400) + "\n", "nests over"),
    ],
    ids=[
        "syntax",
        "no function",
        "fenced",
        "misspelt def",
        "broken fence",
        "too large",
        "too deep",
    ],
)
def test_a_bad_paste_names_its_remedy(pasted, message):
    with pytest.raises(InputError, match=message):
        pasted_targets(pasted)


def test_an_unknown_name_gets_the_near_ones(tmp_path):
    (tmp_path / "m.py").write_text("def average(x): ...\nclass Trip:\n    def speed(self): ...\n")
    with pytest.raises(InputError, match="Did you mean average"):
        find_targets(f"{tmp_path}/m.py::avrage")
    with pytest.raises(InputError, match=r"Did you mean Trip\.speed"):
        find_targets(f"{tmp_path}/m.py::speed")
    with pytest.raises(InputError, match="method of a nested class"):
        find_targets(f"{tmp_path}/m.py::Trip.Leg.speed")


def test_a_file_in_a_package_is_imported_from_the_package_root(tmp_path):
    package = tmp_path / "src" / "shop"
    package.mkdir(parents=True)
    (package / "__init__.py").touch()
    (package / "ship.py").write_text("def free(total): ...\n")
    [target] = find_targets(str(package / "ship.py"))
    assert (target.module, target.import_root) == ("shop.ship", tmp_path.resolve() / "src")


def test_a_folder_leaves_out_tests_and_environments(tmp_path):
    for name in ("a.py", "test_a.py", "env/b.py", ".hidden/c.py", "env/pyvenv.cfg"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("def f(): ...\n")
    assert [target.path.name for target in find_targets(str(tmp_path))] == ["a.py"]


def test_an_undecodable_file_is_bad_input(tmp_path):
    (tmp_path / "m.py").write_bytes(b'def f():\n    x = 1\n    return "\xa7"\n')
    with pytest.raises(InputError, match="Save it as UTF-8"):
        find_targets(str(tmp_path / "m.py"))


def test_special_methods_are_offered_or_named(tmp_path):
    source = (
        "def f(): ...\nclass A:\n    def __init__(self): ...\n    def __len__(self): ...\n"
        "    def __neg__(self):\n        '>>> -A()'\n"
    )
    (tmp_path / "m.py").write_text(source)

    offered = pasted_targets(source, with_helpers=True)
    [alone] = pasted_targets(source)

    assert [target.name for target in offered] == ["f", "A.__len__", "A.__neg__"]
    assert alone.notes == ("Not checked by themselves: A.__init__, A.__len__, A.__neg__.",)
    assert [target.name for target in find_targets(str(tmp_path))] == ["f", "A.__neg__"]


def test_a_class_stands_for_its_methods(tmp_path):
    methods = "".join(f"    def {name}(self): return 1\n" for name in ("__init__", "add", "total"))
    (tmp_path / "m.py").write_text(f"class Cart:\n{methods}class Carts:\n{methods}")
    found = find_targets(f"{tmp_path / 'm.py'}::Cart")
    assert [target.name for target in found] == ["Cart.add", "Cart.total"]

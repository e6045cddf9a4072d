import pytest

from adversarial_validator.source.reach import Reach, reach_of
from tests.sandbox.programs import write_files

FILES = {
    "plain.py": "import math",
    "acting.py": "def f():\n    import shutil",
    "shop/__init__.py": "",
    "shop/tax.py": "import plain",
    "shop/disk.py": "from . import tax\nopen",
    "shop/fast.abi3.so": "",
    "noisy/__init__.py": "import os",
}


@pytest.mark.parametrize(
    ("module", "source", "names", "is_pure"),
    [
        ("m", "from collections.abc import Sized\nimport collections.abc", "m", True),
        ("m", "if __name__ == '__main__':\n    import doctest", "m", True),
        ("shop.m", "from .tax import *", "plain shop", True),
        ("m", "import acting", "acting m", False),
        ("m", "import numpy", "m", False),
        ("m", "eval('1')", "m", False),
        ("m", "def (", "m", False),
        ("shop.m", "from . import disk", "plain shop", False),
        ("shop.m", "from . import fast", "shop", False),
        ("noisy.m", "", "noisy", False),
    ],
)
def test_code_is_pure_only_if_all_that_it_imports_is(tmp_path, module, source, names, is_pure):
    write_files(tmp_path, FILES)
    expected = Reach(tuple(names.split()), is_pure)
    assert reach_of(module, tmp_path, [source], is_package=False) == expected

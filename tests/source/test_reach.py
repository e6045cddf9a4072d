import pytest

from adversarial_validator.source.reach import reach_of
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
    reach = reach_of(module, tmp_path, [source], is_package=False)
    assert (reach.project_names, reach.is_pure) == (tuple(names.split()), is_pure)


@pytest.mark.parametrize(
    ("source", "is_plain"),
    [
        ("import os, re\nWORD = re.compile('a')\ndef f():\n    if os.sep: f()", True),
        ("from typing import TYPE_CHECKING\nif TYPE_CHECKING:\n    import os", True),
        ("import os\nif os.environ.get('A'):\n    os.remove('a')", False),
        ("import os\nos.environ.get('A') and os.remove('a')", False),
        ("def tidy(): ...\nDONE = tidy()", False),
        ("def tidy(f): ...\n@tidy\ndef f(): ...", False),
    ],
)
def test_an_import_is_plain_only_if_no_machine_could_make_it_do_more(source, is_plain):
    assert reach_of("m", None, [source], is_package=False).is_import_plain is is_plain

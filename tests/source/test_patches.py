import subprocess

import pytest

from adversarial_validator.source.files import read_source
from adversarial_validator.source.patches import as_saved, make_patch


@pytest.mark.parametrize(
    "saved",
    [
        b"def f(x):\n    return x + 1  # why\n",
        b"def f(x):\r\n    y = 0\n    y = 2\r\n    return x + 1",
        b"\xef\xbb\xbfdef f(x): return x + 1\n",
        b'# coding: latin-1\ndef f(x):\n\t"\xa7\x0c\x85"\n\treturn x + 1\n',
    ],
    ids=["plain", "mixed line ends", "byte order mark", "latin-1 and tabs"],
)
@pytest.mark.parametrize("name", ["m.py", "my modulé.py"])
def test_git_applies_the_patch_and_only_the_repair_changes(tmp_path, saved, name):
    path = tmp_path / name
    path.write_bytes(saved)
    file = read_source(path)
    fixed = as_saved(file, file.text.replace("+ 1", "- 1"))
    patch = make_patch(file.saved_text, fixed, name, file.encoding).encode(file.encoding)
    subprocess.run(["git", "apply", "-"], input=patch, cwd=tmp_path, check=True)
    assert path.read_bytes() == saved.replace(b"+ 1", b"- 1") == fixed.encode(file.encoding)

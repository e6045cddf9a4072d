import subprocess

import pytest

from adversarial_validator.source.files import SourceFile, read_source
from adversarial_validator.source.patches import as_saved, make_patch
from adversarial_validator.source.targets import pasted_targets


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


@pytest.mark.parametrize(
    ("saved", "repaired", "expected"),
    [
        ("# a\r\nx = 1\n", "# a\nx = 2\n", "# a\r\nx = 2\n"),
        ("x = 1\ny = 1\r\nz = 1\r", "x = 2\ny = 2\nz = 2\n", "x = 2\ny = 2\r\nz = 2\r"),
        ("a\nb\r\nc\r\n", "a\nb\nnew\nc\n", "a\nb\r\nnew\r\nc\r\n"),
        ("a\r\nb\n", "new\na\nb\n", "new\r\na\r\nb\n"),
        ("a\nb\r\nc", "a\nb\nc\nnew\n", "a\nb\r\nc\r\nnew"),
        ("pass\ntotal = 1\r\n", "total = 2\n", "total = 2\r\n"),
    ],
    ids=["changed", "all changed", "added", "added first", "added last", "one of two kept"],
)
def test_each_line_keeps_its_own_end_or_takes_its_neighbours(saved, repaired, expected):
    assert as_saved(SourceFile(saved), repaired) == expected


@pytest.mark.parametrize(
    "given",
    [
        b"def f(x):\n    return x + 1",
        b"def f(x):\r\n    return x + 1\r\n",
        b"\xef\xbb\xbfdef f(x):\n    return x + 1\n",
        b"# coding: latin-1\ndef f(x):\n    return x + 1  # \xa7\n",
    ],
    ids=["no final newline", "CRLF", "byte order mark", "latin-1"],
)
def test_the_patch_for_piped_code_applies_to_the_bytes_that_were_given(tmp_path, given):
    [target] = pasted_targets(given)
    file, path = target.file, tmp_path / target.file_label
    path.write_bytes(given)
    fixed = as_saved(file, file.text.replace("+ 1", "- 1"))
    patch = make_patch(file.saved_text, fixed, path.name, file.encoding).encode(file.encoding)
    subprocess.run(["git", "apply", "-"], input=patch, cwd=tmp_path, check=True)
    assert path.read_bytes() == given.replace(b"+ 1", b"- 1")

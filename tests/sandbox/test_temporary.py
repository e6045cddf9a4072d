import subprocess
import sys
import time
from pathlib import Path

from adversarial_validator.sandbox.temporary import temporary_folder

KILLED_WITH_ITS_GROUP = """
import os, signal
from adversarial_validator.sandbox.temporary import temporary_folder
with temporary_folder("advval-test-") as folder:
    (folder / "before/deep").mkdir(parents=True)
    print(folder, end="", flush=True)
    os.killpg(0, signal.SIGKILL)
"""


def test_a_folder_goes_with_its_block_and_what_it_links_to_stays(tmp_path):
    (tmp_path / "kept").touch()
    with temporary_folder("advval-test-") as folder:
        (folder / "link").symlink_to(tmp_path)

    assert not folder.exists()
    assert (tmp_path / "kept").exists()


def test_a_folder_goes_when_its_owner_is_killed():
    command = [sys.executable, "-c", KILLED_WITH_ITS_GROUP]
    done = subprocess.run(command, capture_output=True, start_new_session=True, check=False)
    folder, deadline = Path(done.stdout.decode()), time.monotonic() + 30
    while folder.exists() and time.monotonic() < deadline:
        time.sleep(0.02)

    assert folder.name.startswith("advval-test-")
    assert not folder.exists()

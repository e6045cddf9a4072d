"""Gives the scripts beside it an interpreter that has this project's dependencies.

Uses only the standard library, and parses on older Pythons so that it can name the one it needs.
"""

import hashlib
import os
import re
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

ROOT = Path(__file__).resolve().parent
ENVIRONMENT = ROOT / ".venv"
PYTHON = ENVIRONMENT / ("Scripts/python.exe" if os.name == "nt" else "bin/python")
STAMP = ENVIRONMENT / "advval-installed"
OLDEST_PYTHON = (3, 11)
ENVIRONMENT_FAILED, INTERRUPTED = 3, 130


def run_module(module, arguments, extra=None):
    """Become `python -m module arguments`, first making .venv if that is needed."""
    if sys.version_info < OLDEST_PYTHON:
        fail(f"This is Python {sys.version.split()[0]}. Run this with Python 3.11 or later.")
    try:
        python = str(interpreter(extra))
    except KeyboardInterrupt:
        sys.exit(INTERRUPTED)
    except OSError as error:
        fail(f"Cannot set up {ENVIRONMENT}: {error}. Use a folder that you can write to.")
    # -P: a file in the current folder, such as random.py, must not hide a module that we import.
    command = [python, "-P", "-m", module, *arguments]
    if os.name == "nt":  # There, exec returns to the shell at once.
        sys.exit(subprocess.call(command))
    os.execv(python, command)


def interpreter(extra):
    needed = requirements(extra)
    if is_stamped(needed):
        return PYTHON
    if has_everything(needed):
        return sys.executable
    with only_installer():
        if not is_stamped(needed):
            install(needed, extra)
    return PYTHON


def requirements(extra):
    import tomllib

    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    return project["dependencies"] + (project["optional-dependencies"][extra] if extra else [])


def fingerprints(needed):
    """An environment holds absolute paths, so one that was moved or copied does not count."""
    return {hashlib.sha256(os.fsencode(f"{ROOT} {line}")).hexdigest() for line in needed}


def stamped():
    return set(STAMP.read_text(encoding="ascii").split()) if STAMP.exists() else set()


def is_stamped(needed):
    return PYTHON.exists() and fingerprints(needed) <= stamped()


def has_everything(needed):
    """Whether this interpreter has this very checkout installed, and all that it needs."""
    from importlib import metadata

    try:
        from packaging.requirements import Requirement  # pytest, which we need, brings it

        origin = metadata.distribution("adversarial-validator").read_text("direct_url.json") or ""
        if not (f'"{ROOT.as_uri()}"' in origin and re.search(r'"editable":\s*true', origin)):
            return False
        wanted = map(Requirement, needed)
        return all(
            each.specifier.contains(metadata.version(each.name), prereleases=True)
            for each in wanted
            if not each.marker or each.marker.evaluate()
        )
    except ImportError:
        return False


@contextmanager
def only_installer():
    """Two first runs at once take turns, where the system has locks."""
    with Path(__file__).open("rb") as file:
        if os.name != "nt":
            import fcntl

            fcntl.flock(file, fcntl.LOCK_EX)
        yield


def install(needed, extra):
    say(f"Installing the dependencies into {ENVIRONMENT}. This is done once.")
    if not has_working_pip():
        make_environment()
    already = stamped()
    STAMP.unlink(missing_ok=True)
    project = f".[{extra}]" if extra else "."
    if not succeeds(
        PYTHON, "-m", "pip", "install", "-q", "--disable-pip-version-check", "-e", project
    ):
        fail("pip could not install the dependencies. Check the network, and run this again.")
    STAMP.write_text("\n".join(sorted(already | fingerprints(needed))), encoding="ascii")


def has_working_pip():
    probe = f"import sys, pip.__main__; sys.exit(sys.version_info < {OLDEST_PYTHON})"
    is_environment = (ENVIRONMENT / "pyvenv.cfg").exists() and PYTHON.exists()
    return is_environment and succeeds(PYTHON, "-c", probe, quietly=True)


def make_environment():
    """Make .venv, or complete one that was left half made. Its packages are kept."""
    STAMP.unlink(missing_ok=True)
    base = Path(getattr(sys, "_base_executable", sys.executable)).resolve()
    # venv keeps the links that it finds, even those to a Python that has gone.
    for link in PYTHON.parent.glob("python*"):
        link.unlink()
    # ensurepip, too, would leave a half-written pip as it is.
    for remains in ENVIRONMENT.glob("**/site-packages/pip-*.dist-info"):
        shutil.rmtree(remains)
    if not succeeds(base, "-m", "venv", ENVIRONMENT):
        fail("Python could not make an environment. On Debian or Ubuntu, install python3-venv.")


def succeeds(*command, quietly=False):
    """Standard input may hold a paste, and standard output is for results, so neither is lent."""
    output = subprocess.DEVNULL if quietly else sys.stderr
    try:
        done = subprocess.run(
            command, cwd=ROOT, stdin=subprocess.DEVNULL, stdout=output, stderr=output
        )
    except OSError:
        return False
    return done.returncode == 0


def say(message):
    print(message, file=sys.stderr, flush=True)


def fail(message):
    say(f"Error: {message}")
    sys.exit(ENVIRONMENT_FAILED)

"""The worker's entry script: `python boot.py COVERAGE_FOLDER`.

It loads the sandbox's files under a private name and coverage.py from the host's environment,
without putting either on `sys.path`, where they could hide the project's own modules.
"""

import gc
import importlib
import sys
import types
from pathlib import Path

_PACKAGE = "_advval_sandbox"


def _mount(name: str, folder: Path) -> None:
    """Make a package's modules importable, without the cost of running its `__init__.py`."""
    package = sys.modules[name] = types.ModuleType(name)
    package.__path__ = [str(folder)]


def main() -> None:
    if sys.version_info < (3, 10):  # noqa: UP036 - this may be any interpreter of the user's
        sys.exit(f"this is Python {sys.version.split()[0]}")
    here = Path(__file__).resolve().parent
    sys.path[:] = [entry for entry in sys.path if Path(entry).resolve() != here]
    _mount("coverage", Path(sys.argv.pop()))
    _mount(_PACKAGE, here.parent)
    gc.disable()  # The imports make many objects and no garbage.
    supervisor = importlib.import_module(f"{_PACKAGE}.worker.supervisor")
    # Code that imports coverage.py itself should get the whole package, from its own environment.
    for name in [name for name in sys.modules if name.partition(".")[0] == "coverage"]:
        del sys.modules[name]
    gc.freeze()  # A runner's collections then neither visit nor copy what it inherits.
    gc.enable()
    supervisor.supervise()


if __name__ == "__main__":
    main()

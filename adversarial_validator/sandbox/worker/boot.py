"""The worker's entry script: `python boot.py COVERAGE_FOLDER [READABLE...]`.

It loads the sandbox's files under a private name and coverage.py from the host's environment,
without putting either on `sys.path`, where they could hide the project's own modules.
"""

import importlib
import importlib.util
import sys
import types
from pathlib import Path

_PACKAGE = "_advval_sandbox"


def _import_coverage(folder: Path) -> None:
    spec = importlib.util.spec_from_file_location("coverage", folder / "__init__.py")
    assert spec is not None
    assert spec.loader is not None
    sys.modules["coverage"] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules["coverage"])


def main() -> None:
    if sys.version_info < (3, 10):  # noqa: UP036 - this may be any interpreter of the user's
        sys.exit(f"this is Python {sys.version.split()[0]}")
    here = Path(__file__).resolve().parent
    sys.path[:] = [entry for entry in sys.path if Path(entry).resolve() != here]
    coverage_folder, *readable = map(Path, sys.argv[1:])
    del sys.argv[1:]
    _import_coverage(coverage_folder)
    package = sys.modules[_PACKAGE] = types.ModuleType(_PACKAGE)
    package.__path__ = [str(here.parent)]
    importlib.import_module(f"{_PACKAGE}.worker.supervisor").supervise(readable)


if __name__ == "__main__":
    main()

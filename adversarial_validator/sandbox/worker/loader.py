"""Imports a program from its text, as the module of its project that it claims to be."""

import __future__

import ast
import functools
import importlib
import linecache
import operator
import os
import sys
from collections.abc import Callable, Sequence
from importlib.machinery import ModuleSpec, SourceFileLoader
from pathlib import Path
from types import CodeType, ModuleType

from ..model import Program
from .frames import OVERLAY_FILE, modules_running
from .omitting import compiled_without

_FUTURE_FLAGS = functools.reduce(
    operator.or_, (getattr(__future__, name).compiler_flag for name in __future__.all_feature_names)
)
_STANDARD_LIBRARY = f"{Path(os.__file__).parent}{os.sep}"


def filename_of(program: Program) -> str:
    return str(program.path or "<subject>")


@functools.lru_cache(maxsize=16)
def _compile(source: str, filename: str, omitted: tuple[str, ...]) -> CodeType:
    source = source.removeprefix("\ufeff")
    if omitted:
        return compiled_without(omitted, source, filename)
    return compile(source, filename, "exec", dont_inherit=True)


class Loader:
    """Serves one program to the import system, so that its own package gets this text too."""

    def __init__(self, program: Program) -> None:
        self._program = program
        self._filename = filename_of(program)
        self._package = program.module.partition(".")[0]
        self._roots = program.roots
        self._displaced: dict[str, ModuleType] = {}
        self._known_before: set[str] = set()
        self._future_flags = 0
        self.module = ModuleType(program.module)
        self.imported_by = ""
        """The project's module whose import led to the program's, parent packages aside."""

    def load(self, prepare: Callable[[], object]) -> None:
        """Import the program. `prepare` runs just before, and may be the first to import it."""
        program = self._program
        # The program may share its name with a module that the worker itself has imported.
        for name in [name for name in sys.modules if self._is_in_package(name)]:
            self._displaced[name] = sys.modules.pop(name)
        self._known_before = set(sys.modules)
        lines = program.source.splitlines(keepends=True)
        linecache.cache[self._filename] = (len(program.source), None, lines, self._filename)
        sys.path[:0] = map(str, self._roots)
        sys.meta_path.insert(0, self)
        prepare()
        importlib.import_module(program.module)

    def unload(self) -> None:
        """Forget the project's modules. Libraries stay, as they are slow to import."""
        if self in sys.meta_path:
            sys.meta_path.remove(self)
        for name in self._project_modules():
            del sys.modules[name]
        sys.modules.update(self._displaced)

    def neighbours(self) -> list[ModuleType]:
        """Return the project's other modules that the program has imported."""
        modules = (sys.modules[name] for name in self._project_modules())
        return [each for each in modules if type(each) is ModuleType and each is not self.module]

    def is_project_module(self, name: str) -> bool:
        return self._is_in_package(name) or self._is_local(name)

    def compile_overlay(self, source: str | ast.Module) -> CodeType:
        code: CodeType = compile(source, OVERLAY_FILE, "exec", self._future_flags, True)
        return code

    def find_spec(
        self, name: str, _path: Sequence[str] | None, _target: ModuleType | None = None, /
    ) -> ModuleSpec | None:
        if name != self._program.module:
            return None
        path = self._program.path
        spec = ModuleSpec(name, self, origin=self._filename)  # type: ignore[arg-type]
        spec.has_location = True
        if path is not None and path.name == "__init__.py" and not name.endswith("__init__"):
            spec.submodule_search_locations = [str(path.parent)]
        return spec

    def create_module(self, _spec: ModuleSpec) -> None:
        """Let the import system create the module."""

    def exec_module(self, module: ModuleType) -> None:
        code = _compile(self._program.source, self._filename, self._program.omitted)
        self._future_flags = code.co_flags & _FUTURE_FLAGS
        self.module = module
        self.imported_by = self._outermost_importer()
        exec(code, vars(module))

    def get_data(self, path: str) -> bytes:
        """Read a file for `pkgutil.get_data`."""
        return Path(path).read_bytes()

    def get_resource_reader(self, name: str) -> object:
        """Return the reader that `importlib.resources` needs."""
        return SourceFileLoader(name, self._filename).get_resource_reader(name)

    def _outermost_importer(self) -> str:
        names = [str(frame.f_globals.get("__name__")) for frame in modules_running(sys._getframe())]
        others = [name for name in names if not f"{self._program.module}.".startswith(f"{name}.")]
        own = [name for name in others if self.is_project_module(name) and "test" not in name]
        return own[-1] if own else ""

    def _is_in_package(self, name: str) -> bool:
        return name.startswith(self._package) and name.partition(".")[0] == self._package

    def _project_modules(self) -> list[str]:
        new = sys.modules.keys() - self._known_before
        return sorted(filter(self.is_project_module, new))

    def _is_local(self, name: str) -> bool:
        namespace = getattr(sys.modules.get(name), "__dict__", {})
        location = namespace.get("__file__")
        if not isinstance(location, str):
            return False
        return any(
            location.startswith(f"{root}{os.sep}")
            and location.endswith(".py")
            and not location.startswith(_STANDARD_LIBRARY)
            and f"-packages{os.sep}" not in location.removeprefix(str(root))
            for root in self._roots
        )

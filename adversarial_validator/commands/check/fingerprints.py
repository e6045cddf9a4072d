"""Cache keys: a digest of everything that a function's result depends on, and no more."""

import ast
from dataclasses import asdict
from functools import cache
from pathlib import Path

from adversarial_validator.commands.check.work import Job
from adversarial_validator.project.spec.doctests import configured_flags
from adversarial_validator.project.spec.examples import split_place
from adversarial_validator.reports.versions import installed_versions
from adversarial_validator.sandbox.package_data import data_files
from adversarial_validator.settings import Settings
from adversarial_validator.source.environments import file_digest, own_code_digest
from adversarial_validator.source.files import parse_module
from adversarial_validator.source.ignored import ignored_files
from adversarial_validator.source.modules import Module, digest_of, words_in
from adversarial_validator.source.outline import called_name
from adversarial_validator.source.project import Project
from adversarial_validator.source.scripts import scripts_in
from adversarial_validator.source.targets import Target

_LOOKS_UP_NAMES = {"globals", "eval", "exec", "sys.modules"}


class Fingerprints:
    def __init__(self, project: Project, settings: Settings, scheduler: str | None = None) -> None:
        self._project = project
        # A model is identified by its digest, so its name and host do not matter.
        choices = {
            name: value
            for name, value in asdict(settings).items()
            if not name.endswith("model") and name not in ("host", "threads", "cache")
        }
        versions = {**installed_versions(), "platform": None}
        self._tool = digest_of(own_code_digest(), versions, choices, scheduler)
        self._file_digest = cache(file_digest)
        self._imported = cache(project.imported_files)
        self._package_data = cache(self._read_package_data)
        self._scripts = cache(_scripts_of)
        self._shared = cache(self._shared_by_functions)

    def of(self, job: Job) -> str:
        words = words_in("\n".join([job.spec, *job.examples, *job.properties]))
        reference = job.reference and self._of_function(job.reference, set())
        stated = [[split_place(t)[0] for t in texts] for texts in (job.examples, job.properties)]
        own = self._of_function(job.target, words)
        has_doctests = ">>>" in job.spec or ">>>" in job.target.file.text
        flags = configured_flags(job.target.path) if has_doctests else None
        asked = job.spec, stated, reference, job.wants_tests, job.target.tests
        return digest_of(self._tool, own, *asked, flags, self._of_recording(job))

    def still_hold(self, target: Target) -> bool:
        """Return False if an imported file was edited during the run, which voids the result."""
        assert target.path
        module = self._project.read(target.path)
        data = self._package_data(*_package_of(module))
        return all(map(self._project.is_as_read, [*self._imported(module), *data]))

    def _of_recording(self, job: Job) -> str:
        """Digest the recorded calls without their locations, which move with every edit."""
        target, recording = job.target, job.recording
        calls = [
            (name, [(e.call, e.expected, e.expectation, e.imports) for e in examples])
            for name, examples in sorted(recording.calls.items())
        ]
        return digest_of(calls, recording.passing.get(target.name), recording.notes)

    def _of_function(self, target: Target, words: set[str]) -> str:
        assert target.path
        module = self._project.read(target.path)
        if not module.doctest_words.isdisjoint(target.name.split(".")):
            words = words | module.doctest_words
        used = self._own_code(module, {called_name(target.name).partition(".")[0], *words})
        name = called_name(target.name).rpartition(".")[2]
        scripts = [text for text in self._scripts(module) if name in words_in(text)]
        return digest_of(module.path, module.name, target.name, used, scripts, self._shared(module))

    def _own_code(self, module: Module, names: set[str]) -> str:
        """Digest what `names` reach in their module, or all of it if names are looked up."""
        reached = {name for owner, name in self._project.reach(module, names) if owner is module}
        units = {name: module.units[name] for name in sorted(reached & module.units.keys())}
        if any(uses & _LOOKS_UP_NAMES for uses in (names, *(u.uses for u in units.values()))):
            return module.digest
        return digest_of([(name, unit.digest) for name, unit in units.items()])

    def _shared_by_functions(self, module: Module) -> str:
        """Digest what all the module's functions depend on: imports, data and environment."""
        files = self._imported(module)
        others = {path: self._project.usable(path) for path in sorted(files)}
        code = [(p, m.digest if m else self._file_digest(p)) for p, m in others.items()]
        data = [self._data_of(each) for each in (module, *others.values()) if each]
        packages = {_package_of(each) for each in (module, *others.values()) if each}
        data += [list(self._package_data(*package).items()) for package in sorted(packages)]
        on_import = (module.on_import.digest, self._own_code(module, module.on_import.uses))
        return digest_of(
            self._project.environment(module).digest,
            self._project.roots(module),
            on_import,
            code,
            data,
            # What git ignores is masked, so a new rule changes the result.
            sorted(ignored_files(module.root, [f for f in files if f.is_relative_to(module.root)])),
        )

    def _read_package_data(self, root: Path, package: str) -> dict[Path, str]:
        """Digest every data file of the package, since the code may compute a file's name."""
        files = data_files(root, package)
        self._project.watch(files)
        return {path: self._file_digest(path) for path in files}

    def _data_of(self, module: Module) -> list[tuple[Path, str]]:
        paths = (module.path.parent / name for name in sorted(module.file_names))
        return [(path, digest) for path in paths if (digest := self._file_digest(path))]


def _scripts_of(module: Module) -> list[str]:
    """Return the module's scripts, tests and comments from which examples are read."""
    scripts = scripts_in(parse_module(module.file.text), module.file.text)
    return [
        "\n".join(f"{ast.unparse(s.statement)} # {s.comment}" for s in each) for each in scripts
    ]


def _package_of(module: Module) -> tuple[Path, str]:
    """Return the module's root and top package. The name is "" unless it lacks `__init__.py`."""
    top = module.name.partition(".")[0]
    is_evident = module.path.parent == module.root or (module.root / top / "__init__.py").is_file()
    return module.root, "" if is_evident else top

"""Merges the settings: flags override ADVVAL_* variables, which override [tool.advval]."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from adversarial_validator.cli.dialog import say
from adversarial_validator.commands.configuration import (
    Configuration,
    Pyproject,
    pyproject_in_force,
)
from adversarial_validator.errors import InputError
from adversarial_validator.records import Role
from adversarial_validator.records.reviewing import UNPROVEN_CAP
from adversarial_validator.settings import Settings

DEFAULT_LOG_FOLDER = Path("experiment_logs")

# Deliberately narrower than what a URL parser accepts, so that no parser can read it another way.
_LOOPBACK = re.compile(r"(https?://)?(localhost|127(\.[0-9]{1,3}){3}|\[::1\])(:[0-9]+)?/?")
_TRUTH = dict.fromkeys(("1", "true", "yes", "on"), True)
_TRUTH |= dict.fromkeys(("0", "false", "no", "off"), False)
_TYPE_NAMES = {str: "text", bool: "true or false", int: "a whole number", float: "a number"}


@dataclass(frozen=True)
class _Option:
    field: str
    type: type
    negated: bool = False

    def field_value(self, value: Any) -> Any:
        return not value if self.negated else self.type(value)


_OPTIONS = {
    "model": _Option("model", str),
    **{f"{role}-model": _Option(f"{role}_model", str) for role in Role},
    "host": _Option("host", str),
    "threads": _Option("threads", int),
    "no-model": _Option("use_model", bool, negated=True),
    "no-cache": _Option("cache", bool, negated=True),
    "no-project-tests": _Option("project_tests", bool, negated=True),
    "preset": _Option("preset", str),
    "coverage": _Option("guided", bool),
    "threshold": _Option("threshold", float),
    "seed": _Option("seed", int),
    "max-rounds": _Option("max_rounds", int),
    "time-budget": _Option("time_budget", float),
    "strict": _Option("strict", bool),
    "log-dir": _Option("log_dir", str),
    "traps": _Option("traps", str),
    "confidence-cap": _Option("confidence_cap", int),
}
_MODEL_FIELDS = ("model", *(f"{role}_model" for role in Role))
_VARIABLES = _OPTIONS | {"python": _Option("python", str)}
_KEYS = [*_OPTIONS, "env", "exclude", "review-profile", "setup"]


def configuration_from(**flags: Any) -> Configuration:
    """Return the configuration. Flags are named like `Settings` fields, and None if not given."""
    return configuration_in(pyproject_in_force(), flags)


def configuration_in(project: Pyproject | None, flags: Mapping[str, Any]) -> Configuration:
    given = {field: value for field, value in flags.items() if value is not None}
    own = _merged(_from_variables(os.environ), given)
    chosen = _merged(_from_pyproject(project), own) if project else own
    if project and "host" in chosen and "host" not in own and chosen.get("use_model", True):
        _require_loopback(chosen["host"], project.path)
    log_folder = Path(chosen.pop("log_dir", DEFAULT_LOG_FOLDER))
    strict, traps = chosen.pop("strict", False), chosen.pop("traps", None)
    cap = chosen.pop("confidence_cap", UNPROVEN_CAP)
    if python := chosen.get("python"):
        from adversarial_validator.source.interpreter import interpreter_for

        chosen["python"] = str(interpreter_for(None, python))
    return Configuration(Settings(**chosen), log_folder, strict, traps, cap)


def _merged(weaker: dict[str, Any], stronger: dict[str, Any]) -> dict[str, Any]:
    """Lay `stronger` over `weaker`. Naming a model also overrides a weaker `no-model`."""
    if any(field in stronger for field in _MODEL_FIELDS):
        weaker = {**weaker, "use_model": True}
    return weaker | stronger | {"env": weaker.get("env", {}) | stronger.get("env", {})}


def _from_variables(variables: Mapping[str, str]) -> dict[str, Any]:
    chosen: dict[str, Any] = {}
    if host := variables.get("OLLAMA_HOST", "").strip():
        chosen["host"] = host
    known = {key.upper().replace("-", "_"): option for key, option in _VARIABLES.items()}
    for name in variables:
        if name.startswith("ADVVAL_") and (key := name.removeprefix("ADVVAL_")) not in known:
            # Other modules have variables of their own, so only a near miss is surely a typo.
            for near in get_close_matches(key.upper(), known, n=1, cutoff=0.8):
                say(f"Warning: {name} is not used. Did you mean ADVVAL_{near}?")
    for key, option in known.items():
        name = f"ADVVAL_{key}"
        if not (text := variables.get(name, "").strip()):
            continue
        try:
            value = _TRUTH[text.lower()] if option.type is bool else text
            chosen[option.field] = option.field_value(value)
        except (KeyError, ValueError):
            raise InputError(
                f"{name} is {text!r}. Set it to {_TYPE_NAMES[option.type]}, or unset it."
            ) from None
    return chosen


def _from_pyproject(project: Pyproject) -> dict[str, Any]:
    chosen: dict[str, Any] = {}
    path = project.path
    for key, value in project.table.items():
        if key == "exclude":
            _ = project.excludes  # Reading it validates it, for every command.
            continue
        if key.replace("_", "-") == "review-profile":
            _ = project.opts_into_evidence  # Validate it. No flag or variable can set it.
            continue
        if key == "setup":  # The sandbox reads it from the file, for each version of the project.
            if not isinstance(value, str) or not all(map(str.isidentifier, value.split("."))):
                raise InputError(
                    f"{path}: setup in [tool.advval] is {value!r}. "
                    'Give the name of a module, such as "app.bootstrap".'
                )
            continue
        if key == "env":
            if not isinstance(value, dict):
                raise InputError(f'{path}: env is not a table. Write env = {{ NAME = "value" }}.')
            chosen["env"] = value
            continue
        if key == "python":
            raise InputError(
                f"{path}: a project's file may not name a program to run. "
                "Remove python from [tool.advval], and use --python or ADVVAL_PYTHON."
            )
        option = _OPTIONS.get(key.replace("_", "-"))
        if option is None:
            raise InputError(f"{path}: [tool.advval] has no key {key!r}. {_suggest_keys(key)}")
        if option.field in chosen:
            raise InputError(f"{path}: [tool.advval] has {key} in two spellings. Remove one.")
        if type(value) is not option.type and (option.type, type(value)) != (float, int):
            raise InputError(
                f"{path}: {key} in [tool.advval] is {value!r}. Give {_TYPE_NAMES[option.type]}."
            )
        chosen[option.field] = option.field_value(value)
    if "log_dir" in chosen:
        chosen["log_dir"] = _folder_in_project(chosen["log_dir"], path)
    return chosen


def _suggest_keys(unknown: str) -> str:
    if near := get_close_matches(unknown, _KEYS):
        return f"Did you mean {' or '.join(near)}?"
    return f"The keys are {', '.join(_KEYS)}."


def _folder_in_project(name: str, pyproject: Path) -> Path:
    root = pyproject.parent.resolve()
    if not name or "\0" in name or not (folder := (root / name).resolve()).is_relative_to(root):
        raise InputError(
            f"{pyproject}: log-dir {name!r} is not a folder inside the project. "
            "To keep logs elsewhere, use --log-dir or ADVVAL_LOG_DIR."
        )
    return folder


def _require_loopback(host: str, pyproject: Path) -> None:
    if not _LOOPBACK.fullmatch(host):
        raise InputError(
            f"{pyproject} names the host {host!r}, but a project's file may only name this "
            "machine (localhost, 127.0.0.1 or [::1]). If you trust that host with your code, "
            "give it yourself with --host or OLLAMA_HOST."
        )

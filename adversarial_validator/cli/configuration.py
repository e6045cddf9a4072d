"""Merges the settings: flags override ADVVAL_* variables, which override [tool.advval]."""

import os
import re
from collections.abc import Mapping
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

_TYPES: dict[str, type] = {
    "model": str,
    **{f"{role}-model": str for role in Role},
    "host": str,
    "threads": int,
    "no-model": bool,
    "no-cache": bool,
    "no-project-tests": bool,
    "preset": str,
    "coverage": bool,
    "threshold": float,
    "seed": int,
    "max-rounds": int,
    "time-budget": float,
    "strict": bool,
    "log-dir": str,
    "traps": str,
    "confidence-cap": int,
}
"""The settings that have both a key and a variable."""
_RENAMED = {
    "no-model": "use_model",
    "no-cache": "cache",
    "no-project-tests": "project_tests",
    "coverage": "guided",
}
_MODEL_FIELDS = ("model", *(f"{role}_model" for role in Role))
_KEYS = [*_TYPES, "env", "exclude", "review-profile", "setup"]


def configuration_from(**flags: Any) -> Configuration:
    """Return the configuration. Flags are named like `Settings` fields, and None if not given."""
    return configuration_in(pyproject_in_force(), flags)


def workflow_configuration(**flags: Any) -> Configuration:
    chosen = configuration_from(**flags)
    if not chosen.settings.use_model:
        raise InputError("This command needs a model. Drop --no-model, or give --model.")
    return chosen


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


def _as_field(key: str, value: Any) -> dict[str, Any]:
    field = _RENAMED.get(key, key.replace("-", "_"))
    return {field: not value if key.startswith("no-") else value}


def _from_variables(variables: Mapping[str, str]) -> dict[str, Any]:
    chosen: dict[str, Any] = {}
    if host := variables.get("OLLAMA_HOST", "").strip():
        chosen["host"] = host
    keys = {key.upper().replace("-", "_"): key for key in [*_TYPES, "python"]}
    for name, text in variables.items():
        if not name.startswith("ADVVAL_"):
            continue
        ending, text = name.removeprefix("ADVVAL_"), text.strip()
        if ending not in keys:
            # Other modules have variables of their own, so only a near miss is surely a typo.
            for near in get_close_matches(ending.upper(), keys, n=1, cutoff=0.8):
                say(f"Warning: {name} is not used. Did you mean ADVVAL_{near}?")
        elif text:
            chosen |= _as_field(keys[ending], _parsed(name, text, _TYPES.get(keys[ending], str)))
    return chosen


def _parsed(variable: str, text: str, kind: type) -> Any:
    try:
        return _TRUTH[text.lower()] if kind is bool else kind(text)
    except (KeyError, ValueError):
        message = f"{variable} is {text!r}. Set it to {_TYPE_NAMES[kind]}, or unset it."
        raise InputError(message) from None


def _from_pyproject(project: Pyproject) -> dict[str, Any]:
    path = project.path
    _ = project.excludes, project.opts_into_evidence  # Reading these validates them.
    chosen: dict[str, Any] = {}
    for written, value in project.table.items():
        match written.replace("_", "-"):
            case "python":
                raise InputError(
                    f"{path}: a project's file may not name a program to run. "
                    "Remove python from [tool.advval], and use --python or ADVVAL_PYTHON."
                )
            case key if key not in _KEYS:
                remedy = _suggest_keys(written)
                raise InputError(f"{path}: [tool.advval] has no key {written!r}. {remedy}")
            case "setup":  # The sandbox reads it from the file, for each version of the project.
                if not isinstance(value, str) or not all(map(str.isidentifier, value.split("."))):
                    raise InputError(
                        f"{path}: setup in [tool.advval] is {value!r}. "
                        'Give the name of a module, such as "app.bootstrap".'
                    )
            case "env":
                if not isinstance(value, dict):
                    remedy = 'Write env = { NAME = "value" }.'
                    raise InputError(f"{path}: env is not a table. {remedy}")
                chosen["env"] = value
            case key if kind := _TYPES.get(key):
                if type(value) is not kind and (kind, type(value)) != (float, int):
                    remedy = f"Give {_TYPE_NAMES[kind]}."
                    raise InputError(f"{path}: {written} in [tool.advval] is {value!r}. {remedy}")
                field = _as_field(key, kind(value))
                if field.keys() & chosen.keys():
                    raise InputError(
                        f"{path}: [tool.advval] has {key} in two spellings. Remove one."
                    )
                chosen |= field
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

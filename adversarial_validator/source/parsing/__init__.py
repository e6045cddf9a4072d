"""Parses text into syntax trees, even where the project's Python is newer than ours."""

import ast
import sys
import warnings
from pathlib import Path
from typing import cast

from adversarial_validator.source.parsing.parser_process import ParserProcess
from adversarial_validator.source.parsing.rebuilding import rebuild

_PARSERS: dict[Path, ParserProcess] = {}


def parse_also_with(python: Path) -> None:
    """Add a fallback parser. It starts unconfined, so `python` must be one chosen to run code."""
    _PARSERS.setdefault(python, ParserProcess(python))


def parse_quietly(text: str, mode: str = "exec") -> ast.AST:
    """Parse as `ast.parse` does, without the warnings that users' escape sequences would print."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(text, mode=mode)
    except SyntaxError:
        if parser := _newest_parser():
            return cast("ast.AST", rebuild(parser.parse(text, mode)))
        raise


def newest_python() -> str:
    """Return the newest version of Python that we can parse with, such as "3.13"."""
    parser = _newest_parser()
    return "{}.{}".format(*(parser.version if parser else sys.version_info))


def _newest_parser() -> ParserProcess | None:
    newer = [parser for parser in [*_PARSERS.values()] if parser.version > sys.version_info[:2]]
    return max(newer, key=lambda parser: parser.version, default=None)

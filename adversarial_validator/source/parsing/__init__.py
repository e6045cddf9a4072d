"""Syntax trees from text, even where the project's Python is newer than ours."""

import ast
import sys
import warnings
from pathlib import Path
from typing import cast

from adversarial_validator.source.parsing.parser_process import ParserProcess
from adversarial_validator.source.parsing.rebuilding import rebuild

_PARSERS: dict[Path, ParserProcess] = {}


def parse_also_with(python: Path) -> None:
    """`python` is started unconfined, so it must be one that was chosen to run the code."""
    _PARSERS.setdefault(python, ParserProcess(python))


def parse_quietly(text: str, mode: str = "exec") -> ast.AST:
    """`ast.parse`, without the warnings that users' escape sequences would print."""
    try:
        with warnings.catch_warnings(action="ignore"):
            return ast.parse(text, mode=mode)
    except SyntaxError:
        if parser := _newest_parser():
            return cast("ast.AST", rebuild(parser.parse(text, mode)))
        raise


def newest_python() -> str:
    """The version that has the last word on syntax."""
    parser = _newest_parser()
    return "{}.{}".format(*(parser.version if parser else sys.version_info))


def _newest_parser() -> ParserProcess | None:
    newer = [parser for parser in [*_PARSERS.values()] if parser.version > sys.version_info[:2]]
    return max(newer, key=lambda parser: parser.version, default=None)

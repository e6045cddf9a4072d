"""The script that a project's Python runs, to turn text into trees of plain data.

It imports only the standard library, and never runs the text.
"""

import ast
import marshal
import sys
from typing import Any

MARSHAL_VERSION = 4


def flatten(value: Any) -> Any:
    """Turn each node into the pair of its kind and its attributes."""
    if isinstance(value, ast.AST):
        return type(value).__name__, {key: flatten(part) for key, part in vars(value).items()}
    return [flatten(part) for part in value] if isinstance(value, list) else value


def reply_to(text: str, mode: str) -> tuple[Any, Any]:
    try:
        return flatten(ast.parse(text, mode=mode)), None
    except SyntaxError as error:
        return None, (error.msg, ("<unknown>", error.lineno, error.offset, error.text))
    except (ValueError, RecursionError, MemoryError) as error:
        return None, (str(error) or "too complex",)


if __name__ == "__main__":
    while True:  # At the end of the input, `marshal.load` raises.
        reply = reply_to(*marshal.load(sys.stdin.buffer))
        content = marshal.dumps(reply, MARSHAL_VERSION)
        sys.stdout.buffer.write(len(content).to_bytes(8, "big") + content)
        sys.stdout.buffer.flush()

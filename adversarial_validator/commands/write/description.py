"""The user's description of a function, and the stub module that every draft starts from."""

import ast
import re
import textwrap
from dataclasses import dataclass

from adversarial_validator.agents.proposals import imports_for
from adversarial_validator.agents.signatures import name_in, signature_in
from adversarial_validator.errors import InputError
from adversarial_validator.settings import WRITING_ROUNDS
from adversarial_validator.source.files import SourceFile, parse_module
from adversarial_validator.source.outline import Outline, body_of, functions_in
from adversarial_validator.source.targets import Target

MAX_DESCRIPTION_CHARS = 8_000
_NOT_TEXT = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff]")


@dataclass(frozen=True)
class WriteRequest:
    description: str
    examples: tuple[str, ...] = ()
    reference: Target | None = None
    rounds: int = WRITING_ROUNDS

    def __post_init__(self) -> None:
        if not self.description.strip():
            raise InputError(
                "The description is empty. Say what the function must do, as in: "
                'advval write "double(n: int) returns twice n. double(2) == 4"'
            )
        if len(self.text) > MAX_DESCRIPTION_CHARS:
            raise InputError(
                f"The description is over {MAX_DESCRIPTION_CHARS:,} characters, which leaves the "
                "model no room. Describe one function at a time."
            )
        if _NOT_TEXT.search(self.text):
            raise InputError("The description holds control characters. Give plain UTF-8 text.")

    @property
    def text(self) -> str:
        return SourceFile("\n".join([self.description.strip(), *self.examples])).text

    @property
    def signature(self) -> str | None:
        return signature_in(self.text)

    @property
    def name(self) -> str | None:
        signature = self.signature
        return signature.partition("(")[0].split()[-1] if signature else name_in(self.text)

    def stub(self, signature: str) -> Outline:
        """Return a function that has the description as its docstring, and no body."""
        lines = [line for line in self.text.split("\n") if not _is_signature_line(signature, line)]
        words = "\n".join(lines).strip() or self.text
        prefix = "r" if "\\" in words else ""
        if '"""' in words:
            prefix, words = "", words.replace("\\", "\\\\").replace('"', '\\"')
        docstring = textwrap.indent(f'{prefix}"""{words}\n"""', "    ")
        function = f"{signature}\n{docstring}\n    ...\n"
        tree = parse_module(function, "the signature")
        imports = imports_for([tree])
        source = f"{imports}\n\n{function}" if imports else function
        return Outline(source, next(iter(functions_in(tree))))


def _is_signature_line(signature: str, line: str) -> bool:
    def bare(text: str) -> str:
        return re.sub(r"""[\s`:'"]""", "", text.strip("` ").removeprefix("def "))

    return bare(line) == bare(signature)


def with_imports_on_top(code: Outline) -> Outline:
    """Move the imports at the start of the function's body to the top of the module."""
    body = body_of(code.function)
    leading: list[ast.stmt] = []
    for statement in body[:-1]:
        if not isinstance(statement, ast.Import | ast.ImportFrom):
            break
        leading.append(statement)
    if not leading:
        return code
    start, stop = code.line_span(leading[0])[0], code.line_span(leading[-1])[1]
    imports = [n for n in code.tree.body if isinstance(n, ast.Import | ast.ImportFrom)] + leading
    lines = sorted(set(map(ast.unparse, imports)), key=lambda line: (line[0] == "f", line))
    function = code.source[code.line_span(code.function)[0] : start] + code.source[stop:]
    return Outline("\n".join(lines) + f"\n\n\n{function}", code.name)

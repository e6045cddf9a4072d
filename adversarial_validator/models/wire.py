"""Our own types for Ollama's responses, where those of the `ollama` package lose fields.

Ollama omits fields that are zero, so most have defaults.
"""

import json
import re

from pydantic import AliasPath, BaseModel, ConfigDict, Field


class Response(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True, protected_namespaces=())

    error: str = ""


class ServerVersion(Response):
    version: str


class ListedModel(Response):
    name: str
    digest: str
    remote_host: str = ""


class Listing(Response):
    models: list[ListedModel] | None


class ModelDetails(Response):
    modelfile: str = ""
    template: str = ""
    parameters: str = ""
    capabilities: list[str] | None = None
    model_info: dict[str, object] | None = None
    remote_host: str = ""

    @property
    def stop_tokens(self) -> tuple[str, ...]:
        quoted = re.findall(r'^stop\s+(".*")\s*$', self.parameters, re.MULTILINE)
        return tuple(map(_unquote, quoted))


class Rendered(Response):
    text: str = Field("", validation_alias=AliasPath("_debug_info", "rendered_template"))


def _unquote(literal: str) -> str:
    try:
        return str(json.loads(literal))
    except ValueError:  # Go has a few escapes that JSON lacks.
        return literal[1:-1]

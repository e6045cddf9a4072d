"""A real HTTP server on loopback that plays Ollama. The model is all that our tests fake."""

import contextlib
import hashlib
import json
import re
import select
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Self

Json = dict[str, Any]


@dataclass(frozen=True)
class Refusal:
    """An HTTP error in place of a reply."""

    status: int
    error: str
    headers: dict[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Lines:
    """Exactly these lines under HTTP 200. Bytes are sent as they are."""

    lines: Iterable[Json | bytes]
    drop_connection: bool = False


@dataclass(frozen=True)
class Stall:
    """Never finishes: sends `trickle` every 20 ms, or nothing, until the client hangs up."""

    trickle: str = ""


Scripted = str | Refusal | Lines | Stall


def token(text: str) -> Json:
    return {"message": {"role": "assistant", "content": text}, "done": False}


def ending(reason: str = "stop", **counts: int) -> Json:
    return token("") | {"done": True, "done_reason": reason, **counts}


def a_or_b(is_a: bool) -> Lines:
    """A one-token answer, of which the model is 99% sure."""
    words = ("A", "B") if is_a else ("B", "A")
    ranked = [{"token": w, "logprob": p} for w, p in zip(words, (-0.01, -4.6), strict=True)]
    answer = token(words[0]) | {"logprobs": [ranked[0] | {"top_logprobs": ranked}]}
    return Lines([answer, ending("length", eval_count=1)])


class ScriptedOllama:
    """Answers each chat from the script, and then from `respond`.

    A text reply loses the request's prefilled opening if it starts with it, and ends at the
    request's first stop text, so a test can script what the whole reply would look like.
    """

    model = "scripted"
    version = "0.24.0"

    def __init__(self, port: int = 0) -> None:
        self.respond: Callable[[Json], Scripted] | None = None
        self.requests: list[Json] = []
        """The bodies of the chats that asked for generation."""
        self.paths: list[str] = []
        """The path of every request."""
        self.header_names: set[str] = set()
        self.failures: list[str] = []
        self.hung_up = threading.Event()
        """Set when a client leaves a `Stall`."""
        self.continues_openings = True
        self.models: dict[str, Json] = {}
        self.load: Callable[[Json], Refusal | Lines | Stall] = lambda _: Lines([{"done": True}])
        """Answers a request that only loads the model."""
        self.pull_error = "pull model manifest: file does not exist"
        self.pullable: set[str] = set()
        self._script: deque[Scripted] = deque()
        self._closed = threading.Event()
        self._server = _Server(self, port)
        self.host = f"http://127.0.0.1:{self._server.server_port}"
        self.install(self.model)

    def __enter__(self) -> Self:
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._closed.set()
        self.stop_listening()

    def stop_listening(self) -> None:
        self._server.shutdown()
        self._server.server_close()

    def script(self, *replies: Scripted) -> None:
        self._script.extend(replies)

    def install(self, name: str, **details: object) -> None:
        """List a model. `details` appear both in the listing and in `show`."""
        name = _with_tag(name)
        digest = hashlib.sha256(name.encode()).hexdigest()
        self.models[name] = {"name": name, "digest": digest, **details}

    def _answer(self, path: str, request: Json) -> Refusal | Lines | Stall:
        self.paths.append(path)
        name = _with_tag(request.get("model", ""))
        match path:
            case "/api/version":
                return Lines([{"version": self.version}])
            case "/api/tags":
                return Lines([{"models": list(self.models.values())}])
            case "/api/pull":
                return Lines(self._pull(name))
            case "/api/show" | "/api/chat" | "/api/generate" if name not in self.models:
                return Refusal(404, f"model '{name}' not found")
            case "/api/show":
                parameters = f'{"temperature":30} 0.7\n{"stop":30} "<|im_end|>"'
                usual = {"parameters": parameters, "capabilities": ["completion"]}
                return Lines([usual | self.models[name]])
            case "/api/chat" if request.get("_debug_render_only"):
                return Lines([{"_debug_info": {"rendered_template": self._render(request)}}])
            case "/api/chat":
                return self._chat(request)
            case "/api/generate" if request.get("prompt"):
                return self._generate(request)
            case "/api/generate":
                return self.load(request)
        return Refusal(404, "page not found")

    def _pull(self, name: str) -> Iterator[Json]:
        yield {"status": "pulling manifest"}
        if name not in map(_with_tag, self.pullable):
            yield {"error": self.pull_error}
            return
        yield {"status": "pulling a", "digest": "sha256:a", "total": 900}
        yield {"status": "pulling a", "digest": "sha256:a", "total": 900, "completed": 900}
        yield {"status": "pulling b", "digest": "sha256:b", "total": 100, "completed": 100}
        self.install(name)
        yield {"status": "success"}

    def _render(self, request: Json) -> str:
        text = "<end>".join(message["content"] for message in request["messages"])
        return text if self.continues_openings else f"{text}<end><assistant>"

    def _generate(self, request: Json) -> Lines:
        self.requests.append(request)
        return Lines([{"response": self._script.popleft()}, {"response": "", "done": True}])

    def _chat(self, request: Json) -> Refusal | Lines | Stall:
        self.requests.append(request)
        if self._script:
            reply = self._script.popleft()
        elif self.respond:
            reply = self.respond(request)
        else:
            self.failures.append(f"The script has no reply for {request['messages']}")
            return Refusal(400, "the script ran out of replies")
        if not isinstance(reply, str):
            return reply
        last = request["messages"][-1]
        if last["role"] == "assistant":
            reply = reply.removeprefix(last["content"])
        for stop in request.get("options", {}).get("stop", ()):
            reply = reply.partition(stop)[0]
        words = re.findall(r"\s*\S+|\s+", reply)
        return Lines([*map(token, words), ending(eval_count=len(words))])


def _with_tag(name: str) -> str:
    return name if ":" in name else f"{name}:latest"


class _Server(ThreadingHTTPServer):
    def __init__(self, ollama: ScriptedOllama, port: int) -> None:
        super().__init__(("127.0.0.1", port), _Handler)
        self.ollama = ollama

    def handle_error(self, request: object, client_address: object) -> None:
        if not isinstance(error := sys.exception(), ConnectionError):
            self.ollama.failures.append(f"The scripted server raised {error!r}")


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    server: _Server

    def do_POST(self) -> None:
        self.close_connection = True
        self.server.ollama.header_names.update(map(str.lower, self.headers))
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        match self.server.ollama._answer(self.path, json.loads(body or b"{}")):
            case Refusal(status, error, headers):
                self._send(status, [{"error": error}], headers)
            case Lines(lines, drop_connection):
                self._send(200, lines, {}, finish=not drop_connection)
            case Stall(trickle):
                with contextlib.suppress(ConnectionError):
                    self._stall(trickle)
                self.server.ollama.hung_up.set()

    def do_GET(self) -> None:
        self.do_POST()

    def log_message(self, format: str, *args: object) -> None:
        pass

    def _stall(self, trickle: str) -> None:
        if trickle:
            self._send(200, [], {}, finish=False)
        while not self.server.ollama._closed.is_set():
            client_left, _, _ = select.select([self.connection], [], [], 0.02)
            if client_left:
                return
            if trickle:
                self._write_line(token(trickle))

    def _send(
        self,
        status: int,
        lines: Iterable[Json | bytes],
        headers: dict[str, str],
        finish: bool = True,
    ) -> None:
        self.send_response(status)
        for name, value in {"Transfer-Encoding": "chunked", **headers}.items():
            self.send_header(name, value)
        self.end_headers()
        for line in lines:
            self._write_line(line)
        if finish:
            self.wfile.write(b"0\r\n\r\n")

    def _write_line(self, line: Json | bytes) -> None:
        if not isinstance(line, bytes):
            line = json.dumps(line, ensure_ascii=False).encode(errors="replace")
        self.wfile.write(b"%x\r\n%b\n\r\n" % (len(line) + 1, line))

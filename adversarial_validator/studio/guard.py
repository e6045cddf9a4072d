"""What every request must get past, and the headers that every response carries."""

import secrets
from urllib.parse import parse_qs

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse, PlainTextResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

MAX_BODY_BYTES = 1_000_000
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'; "
    "require-trusted-types-for 'script'; trusted-types 'none'"
)
_HEADERS = {
    "Content-Security-Policy": _POLICY,
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
}
_USE_THE_ADDRESS = "Open the address that `advval studio` printed."


class Keys:
    """The studio's secrets. They are in no cookie, which a browser would send to every port."""

    def __init__(self) -> None:
        self.token = secrets.token_urlsafe(24)
        self.ticket = secrets.token_urlsafe(24)
        """Exchanged once for the token, as others can read the browser's command line."""

    def opens(self, offered: str) -> bool:
        return _same(offered, self.token)

    def redeem(self, offered: str) -> bool:
        if is_valid := _same(offered, self.ticket):
            self.ticket = secrets.token_urlsafe(24)
        return is_valid


class RequestGuard:
    """Middleware that checks each request's host, origin, token and size."""

    def __init__(self, app: ASGIApp, keys: Keys, port: int) -> None:
        self._app, self._keys = app, keys
        names = ("127.0.0.1", "localhost")
        self._hosts = {f"{name}:{port}" for name in names} | set(names if port == 80 else ())

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(_HEADERS)
                headers.setdefault("Cache-Control", "no-store")
            await send(message)

        if response := self._intercept(scope):
            await response(scope, receive, send_with_headers)
        elif (body := await _body_within_limit(scope, receive)) is None:
            words = f"The request is over {MAX_BODY_BYTES:,} bytes. Use `advval check` on a file."
            await _refusal(scope, 413, words)(scope, receive, send_with_headers)
        else:
            await self._app(scope, _replaying(body, receive), send_with_headers)

    def _intercept(self, scope: Scope) -> Response | None:
        headers = Headers(scope=scope)
        fields = parse_qs(scope["query_string"].decode("latin-1"))
        query = {key: values[0] for key, values in fields.items()}
        host = headers.get("host", "")
        if host not in self._hosts:
            return _refusal(scope, 403, f"The studio does not go by that name. {_USE_THE_ADDRESS}")
        if any(origin != f"http://{host}" for origin in headers.getlist("origin")):
            return _refusal(scope, 403, f"Other sites may not use the studio. {_USE_THE_ADDRESS}")
        if scope["path"] == "/" and self._keys.redeem(query.get("ticket", "")):
            return RedirectResponse(f"/?token={self._keys.token}", 303)
        # A module's imports can carry neither a query nor a header, so assets have it in the path.
        in_path = scope["path"].split("/")[2] if scope["path"].startswith("/assets/") else ""
        in_header = headers.get("authorization", "").removeprefix("Bearer ")
        if not self._keys.opens(in_path or in_header or query.get("token", "")):
            words = f"The token is missing, or is from an earlier start. {_USE_THE_ADDRESS}"
            return _refusal(scope, 403, words)
        return None


async def _body_within_limit(scope: Scope, receive: Receive) -> bytes | None:
    """Return the body, or None if it is too long. A chunked one declares no length up front."""
    if int(Headers(scope=scope).get("content-length", 0)) > MAX_BODY_BYTES:
        return None
    body = bytearray()
    while len(body) <= MAX_BODY_BYTES:
        message = await receive()
        if message["type"] != "http.request":
            return None
        body += message.get("body", b"")
        if not message.get("more_body") and len(body) <= MAX_BODY_BYTES:
            return bytes(body)
    return None


def _replaying(body: bytes, receive: Receive) -> Receive:
    unread: list[Message] = [{"type": "http.request", "body": body}]

    async def replay() -> Message:
        return unread.pop() if unread else await receive()

    return replay


def _refusal(scope: Scope, status: int, words: str) -> Response:
    if scope["path"].startswith("/api/"):
        return JSONResponse({"error": words}, status)
    return PlainTextResponse(words, status)


def _same(offered: str, secret: str) -> bool:
    return secrets.compare_digest(offered.encode(errors="replace"), secret.encode())

"""Starting the studio on loopback, and stopping all that it started."""

import signal
import socket
import threading
import webbrowser
from collections.abc import Callable
from contextlib import closing, suppress
from pathlib import Path

import uvicorn

from adversarial_validator.errors import InputError
from adversarial_validator.settings import Settings
from adversarial_validator.studio.guard import Keys, RequestGuard
from adversarial_validator.studio.library import Library
from adversarial_validator.studio.ollama import Ollama
from adversarial_validator.studio.routes import Routes
from adversarial_validator.studio.run_manager import RunManager

LOOPBACK = "127.0.0.1"
USUAL_PORT = 8642
MAX_CONNECTIONS = 200


def serve(
    settings: Settings,
    log_folder: Path,
    port: int | None,
    announce: Callable[[str], None],
    *,
    opens_browser: bool,
) -> None:
    """Serve until a signal comes. `announce` is given the address once the server answers."""
    with _listener(port) as listener, closing(Ollama(settings)) as ollama:
        # Connections inherit it. Without it, each answer waits 40 ms for an acknowledgement.
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        port = listener.getsockname()[1]
        keys, manager, library = Keys(), RunManager(), Library(log_folder)

        def begin() -> None:
            announce(f"http://{LOOPBACK}:{port}/?token={keys.token}")
            threading.Thread(target=library.warm_up, daemon=True).start()
            if opens_browser:
                address = f"http://{LOOPBACK}:{port}/?ticket={keys.ticket}"
                threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()

        config = uvicorn.Config(
            RequestGuard(Routes(settings, keys.token, manager, library, ollama).app(), keys, port),
            loop="asyncio",
            ws="none",
            lifespan="off",
            access_log=False,  # An access log would hold the token.
            log_level="error",
            server_header=False,
            proxy_headers=False,
            limit_concurrency=MAX_CONNECTIONS,
            timeout_graceful_shutdown=2,
        )
        if signal.getsignal(signal.SIGHUP) is not signal.SIG_IGN:
            signal.signal(signal.SIGHUP, lambda *_: signal.raise_signal(signal.SIGTERM))
        _StudioServer(config, manager, begin).run([listener])


class _StudioServer(uvicorn.Server):
    def __init__(
        self, config: uvicorn.Config, manager: RunManager, on_ready: Callable[[], None]
    ) -> None:
        super().__init__(config)
        self._manager, self._on_ready = manager, on_ready

    async def startup(self, sockets: list[socket.socket] | None = None) -> None:
        await super().startup(sockets)
        self._manager.open()
        self._on_ready()

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        # The runs go first: their streams would hold the connections open.
        await self._manager.close()
        await super().shutdown(sockets)


def _listener(port: int | None) -> socket.socket:
    if port is None:
        with suppress(OSError):
            return socket.create_server((LOOPBACK, USUAL_PORT))
    try:
        return socket.create_server((LOOPBACK, port or 0))
    except OSError as error:
        reason = (error.strerror or "").partition(" (")[0]
        raise InputError(
            f"Cannot listen on port {port}: {reason}. Give --port another, or 0 for a free one."
        ) from None

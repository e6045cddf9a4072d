"""Server addresses, read the way Ollama itself reads OLLAMA_HOST."""

import ipaddress
import socket
from urllib.parse import urlsplit

from adversarial_validator.errors import InputError

OLLAMA_PORT = 11434
DEFAULT_URL = f"http://127.0.0.1:{OLLAMA_PORT}"
_SCHEME_PORTS = {"http": 80, "https": 443}
_LOOPBACK_FOR_WILDCARD = {"": "127.0.0.1", "0.0.0.0": "127.0.0.1", "::": "::1"}


def url_for(host: str) -> str:
    """Turn forms such as `box`, `0.0.0.0:8000`, `::1` and `https://box/ollama` into a URL."""
    text = host.strip().strip("\"'").strip()
    scheme, has_scheme, address = text.rpartition("://")
    scheme = scheme.lower() or "http"
    if address.isdecimal():
        address = f":{address}"
    elif _is_bare_ipv6(address):
        address = f"[{address}]"
    unusable = InputError(
        f"{host!r} is not an Ollama address. Give --host or OLLAMA_HOST as HOST:PORT or a URL."
    )
    try:
        parts = urlsplit(f"//{address}")
        port = parts.port
    except ValueError:
        raise unusable from None
    if scheme not in _SCHEME_PORTS or " " in address or not address.isprintable():
        raise unusable
    if parts.username is not None:
        raise InputError("The Ollama address holds a login. Give it without `user:password@`.")
    name = parts.hostname or ""
    name = _LOOPBACK_FOR_WILDCARD.get(name, name)
    if ":" in name:
        name = f"[{name}]"
    port = port or (_SCHEME_PORTS[scheme] if has_scheme else OLLAMA_PORT)
    return f"{scheme}://{name}:{port}{parts.path.rstrip('/')}"


def is_listening(port: int) -> bool:
    try:
        # Windows takes two seconds to refuse a connection, even on loopback.
        socket.create_connection(("127.0.0.1", port), timeout=0.3).close()
    except OSError:
        return False
    return True


def free_port() -> int:
    with socket.socket() as placeholder:
        placeholder.bind(("127.0.0.1", 0))
        return int(placeholder.getsockname()[1])


def _is_bare_ipv6(address: str) -> bool:
    try:
        ipaddress.IPv6Address(address)
    except ValueError:
        return False
    return True

"""The page, its assets and its data. Only a POST starts or changes anything."""

import tomllib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from anyio import to_thread
from pydantic import BaseModel, ValidationError
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import HTMLResponse, Response, StreamingResponse
from starlette.routing import Route

from adversarial_validator.errors import AdvvalError, InputError, ModelError
from adversarial_validator.reports.json_data import to_json_line
from adversarial_validator.reports.run_log import read_log
from adversarial_validator.settings import WRITING_ROUNDS, Settings
from adversarial_validator.studio.library import Library, require_readable
from adversarial_validator.studio.ollama import Ollama
from adversarial_validator.studio.orders import SeveralFunctionsError, order_from
from adversarial_validator.studio.presenting import replay_of
from adversarial_validator.studio.run_manager import BusyError, RunManager, StaleError
from adversarial_validator.studio.sweeps import sweep_of

Value = TypeVar("Value")
_STATIC = Path(__file__).with_name("static")
_SAMPLES = Path(__file__).with_name("samples.toml")
_MEDIA_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
# An asset's address holds the token, and so is new at each start.
_KEEP = {"Cache-Control": "private, max-age=86400, immutable"}
_STATUSES = ((StaleError, 404), (BusyError, 429), (InputError, 400), (AdvvalError, 503))


class _Answer(BaseModel):
    number: int
    outcome: str | None
    is_bug: bool = False


class Routes:
    """The handlers of the studio's requests."""

    def __init__(
        self, settings: Settings, token: str, manager: RunManager, library: Library, ollama: Ollama
    ) -> None:
        self._settings, self._token = settings, token
        self._manager, self._library, self._ollama = manager, library, ollama
        files = (path for path in _STATIC.rglob("*") if path.suffix in _MEDIA_TYPES)
        self._assets = {path.relative_to(_STATIC).as_posix(): path.read_bytes() for path in files}

    def app(self) -> Starlette:
        routes = [
            Route("/", self.page),
            Route("/assets/{token}/{name:path}", self.asset),
            Route("/api/setup", self.setup),
            Route("/api/models", self.models, methods=["POST"]),
            Route("/api/runs", self.active_runs),
            Route("/api/runs", self.start_run, methods=["POST"]),
            Route("/api/runs/{id}/events", self.events),
            Route("/api/runs/{id}/cancel", self.cancel, methods=["POST"]),
            Route("/api/runs/{id}/answer", self.answer, methods=["POST"]),
            Route("/api/logs", self.logs),
            Route("/api/logs/{name}", self.log),
            Route("/api/sweep", self.sweep),
        ]
        return Starlette(routes=routes, exception_handlers={AdvvalError: _explained})

    def page(self, _: Request) -> Response:
        page = (_STATIC / "index.html").read_text(encoding="utf-8")
        return HTMLResponse(page.replace("{assets}", f"/assets/{self._token}"))

    async def asset(self, request: Request) -> Response:
        if (name := request.path_params["name"]) not in self._assets:
            raise StaleError("There is no such asset. Reload the page.")
        return Response(self._assets[name], 200, _KEEP, _MEDIA_TYPES[Path(name).suffix])

    def setup(self, _: Request) -> Response:
        settings = self._settings
        return _json(
            {
                "defaults": {
                    "seed": settings.seed,
                    "guided": settings.guided,
                    "rounds": WRITING_ROUNDS,
                },
                "log_folder": str(self._library.folder),
                "samples": tomllib.loads(_SAMPLES.read_text(encoding="utf-8")),
            }
        )

    async def models(self, _: Request) -> Response:
        return _json(await _in_thread(self._ollama.offer))

    async def active_runs(self, _: Request) -> Response:
        return _json({"runs": [run.summary() for run in self._manager.active]})

    async def start_run(self, request: Request) -> Response:
        body, folder = await request.body(), self._library.folder
        order = await _in_thread(lambda: order_from(body, self._settings, self._ollama, folder))
        return _json(self._manager.submit(order).summary(), 202)

    async def events(self, request: Request) -> Response:
        run = self._manager.find(request.path_params["id"])
        after = _number(request.headers.get("last-event-id", ""))
        return StreamingResponse(run.stream(after), media_type="text/event-stream")

    async def cancel(self, request: Request) -> Response:
        run = self._manager.find(request.path_params["id"])
        self._manager.cancel(run)
        return _json(run.summary())

    async def answer(self, request: Request) -> Response:
        run = self._manager.find(request.path_params["id"])
        try:
            given = _Answer.model_validate_json(await request.body())
        except ValidationError:
            raise InputError("Give the question's `number`, and an `outcome` or null.") from None
        self._manager.answer(run, given.number, given.outcome, is_bug=given.is_bug)
        return _json(run.summary())

    def logs(self, request: Request) -> Response:
        query = request.query_params
        return _json(self._library.page(query, _number(query.get("page", ""))))

    def log(self, request: Request) -> Response:
        if (found := self._library.find(request.path_params["name"])) is None:
            raise StaleError("The log folder holds no log of that name. Choose one under Runs.")
        path, entry = found
        try:
            require_readable(path, path.lstat().st_size)
            replay = replay_of(read_log(path))
            if entry.verdict == "damaged":
                raise ValueError(entry.detail)
        except (OSError, ValueError, LookupError, SyntaxError, ArithmeticError) as error:
            raise InputError(f"The log {path} is damaged ({error}). Make the run again.") from None
        return _json({**replay, "entry": entry})

    def sweep(self, request: Request) -> Response:
        kind, suite = (request.query_params.get(key, "") for key in ("kind", "suite"))
        if not (suite and (paths := self._library.paths_of_sweep(kind, suite))):
            raise StaleError("The log folder holds no such sweep. Make one with `advval bench`.")
        return _json(sweep_of(kind, paths, self._library.damaged_names()))


async def _in_thread(work: Callable[[], Value]) -> Value:
    """Run `work` in a thread that may be abandoned, so a silent Ollama cannot hold up Ctrl-C."""
    return await to_thread.run_sync(work, abandon_on_cancel=True)


def _explained(_: Request, error: Exception) -> Response:
    data: dict[str, Any] = {"error": str(error), "model_failed": isinstance(error, ModelError)}
    if isinstance(error, SeveralFunctionsError):
        data["functions"] = error.names
    return _json(data, next(status for kind, status in _STATUSES if isinstance(error, kind)))


def _json(data: object, status: int = 200) -> Response:
    return Response(to_json_line(data), status, media_type="application/json")


def _number(text: str) -> int:
    return int(text) if text.isdecimal() and len(text) < 10 else 0

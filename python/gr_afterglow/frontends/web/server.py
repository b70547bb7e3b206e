"""The HTTP server, on a thread of its own."""

import asyncio
import logging
import socket
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import Future
from pathlib import Path
from typing import Any

from aiohttp import web
from aiohttp.http import HttpProcessingError

from gr_afterglow.core.errors import InputError, SettingsError
from gr_afterglow.core.settings.logs import Serving
from gr_afterglow.core.units import printable
from gr_afterglow.results import style

from . import packets
from .access import Access
from .broadcast import Broadcast
from .log_routes import LogRoutes

_API = f"/api/v{packets.VERSION}"
_PAGE = Path(__file__).with_name("page")
_TYPES = {
    ".html": "text/html",
    ".css": "text/css",
    ".js": "text/javascript",
    ".svg": "image/svg+xml",
}
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; form-action 'none'; "
    "frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-store",
    "Server": "gr-afterglow",
}
# A browser opens up to six connections, beside its socket.
_CONNECTIONS_A_VIEWER, _MOST_STRANGERS = 4, 64
_SECONDS_TO_ASK, _SECONDS_KEPT_ALIVE = 10.0, 10.0


def _is_our_fault(record: logging.LogRecord) -> bool:
    """A stranger's malformed request, or a browser that has left, is worth no traceback."""
    error = record.exc_info and record.exc_info[1]
    return not isinstance(error, HttpProcessingError | ConnectionError)


_log = logging.getLogger("gr_afterglow.web")
_log.addFilter(_is_our_fault)


class _Refusal(asyncio.Protocol):
    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        transport.close()


def _listening(wanted: Serving) -> socket.socket:
    try:
        family, *_, address = socket.getaddrinfo(wanted.host, wanted.port, type=socket.SOCK_STREAM)[
            0
        ]
        return socket.create_server(address, family=family)  # type: ignore[arg-type]
    except (OSError, UnicodeError) as error:
        cause = str(getattr(error, "strerror", None) or error).partition(" (while")[0]
        raise InputError(f"cannot listen on {wanted.host}, port {wanted.port}: {cause}") from error


class Server:
    """It has its port from the start, and answers between `start` and `close`."""

    def __init__(self, wanted: Serving, say: Callable[[str], None]) -> None:
        self.wanted, self._say, self._socket = wanted, say, _listening(wanted)
        self._address, self.port = self._socket.getsockname()[:2]
        self.title, self.colormap = "", "afterglow"
        self._thread: threading.Thread | None = None
        self._strangers: dict[Any, None] = {}
        """Connections that have not yet been let in, the oldest first."""

    def start(
        self, broadcast: Broadcast | None, log: Path | None, usual_token_file: Path | None = None
    ) -> None:
        self._access = Access(self.wanted, self._address, self.port, usual_token_file)
        self.url, self.token = self._access.url, self._access.token
        self._broadcast, self._log = broadcast, LogRoutes(log) if log else None
        started: Future[None] = Future()
        self._thread = threading.Thread(
            target=lambda: asyncio.run(self._run(started)), name="afterglow-web", daemon=True
        )
        self._thread.start()
        started.result()
        self._say(f"serving {self.url}")
        if self.wanted.public_name:
            self._say(f"through {self.wanted.public_name}, the link ends in /?token={self.token}")

    def close(self) -> None:
        """The garbage collector may call this, on any thread."""
        thread, self._thread = self._thread, None
        if thread and thread.is_alive():
            self._loop.call_soon_threadsafe(self._closing.set)
            if thread is not threading.current_thread():
                thread.join(2)
        else:
            self._socket.close()

    async def _run(self, started: Future[None]) -> None:
        self._loop, self._closing = asyncio.get_running_loop(), asyncio.Event()
        try:
            self._runner = web.AppRunner(
                self._application(),
                access_log=None,
                logger=_log,
                keepalive_timeout=_SECONDS_KEPT_ALIVE,
                lingering_time=0,
            )
            await self._runner.setup()
            listener = await self._loop.create_server(self._on_connection, sock=self._socket)
        except Exception as error:
            started.set_exception(error)
            return
        rounds = self._broadcast and asyncio.create_task(self._broadcast.run())
        started.set_result(None)
        await self._closing.wait()
        listener.close()
        for connection in self._connections:
            _drop(connection)
        if rounds:
            rounds.cancel()
        if self._broadcast:
            self._broadcast.close()
        if self._log:
            self._log.close()
        self._broadcast = None
        await asyncio.sleep(0.01)  # For the handlers to see that.

    @property
    def _connections(self) -> list[Any]:
        return list(self._runner.server.connections) if self._runner.server else []

    def _on_connection(self) -> asyncio.BaseProtocol:
        """Strangers have room of their own, so that they cannot keep viewers out."""
        if len(self._strangers) >= _MOST_STRANGERS:
            self._expel(next(iter(self._strangers)))
        most = _CONNECTIONS_A_VIEWER * self.wanted.max_clients + 8 + len(self._strangers)
        if len(self._connections) >= most or not self._runner.server:
            return _Refusal()
        connection = self._runner.server()
        self._strangers[connection] = None
        self._loop.call_later(_SECONDS_TO_ASK, self._expel, connection)
        return connection

    def _expel(self, connection: Any) -> None:
        if connection in self._strangers:
            del self._strangers[connection]
            _drop(connection)

    def _application(self) -> web.Application:
        @web.middleware
        async def guard(
            request: web.Request, handler: Callable[[web.Request], Awaitable[web.StreamResponse]]
        ) -> web.StreamResponse:
            self._access.check(request)
            self._strangers.pop(request.protocol, None)
            try:
                return await handler(request)
            except SettingsError as error:
                raise web.HTTPBadRequest(text=str(error)) from None
            except InputError as error:
                raise web.HTTPServiceUnavailable(text=printable(error)) from None

        async def add_headers(_: web.Request, response: web.StreamResponse) -> None:
            response.headers.update(_HEADERS)

        application = web.Application(middlewares=[guard], client_max_size=1024)
        application.on_response_prepare.append(add_headers)
        self._files = {path.name: path.read_bytes() for path in _PAGE.iterdir()}
        application.add_routes(
            [web.get("/{name:[^/]*}", self._file), web.get(f"{_API}/about", self._about)]
        )
        if self._broadcast:
            application.add_routes([web.get(f"{_API}/live", self._broadcast.serve)])
        if self._log:
            application.add_routes(self._log.routes(_API))
        return application

    async def _file(self, request: web.Request) -> web.Response:
        name = request.match_info["name"] or "index.html"
        if name not in self._files or not (kind := _TYPES.get(Path(name).suffix)):
            raise web.HTTPNotFound
        response = web.Response(body=self._files[name], content_type=kind, charset="utf-8")
        if name == "index.html":
            self._access.remember(request, response)
        return response

    async def _about(self, request: web.Request) -> web.Response:
        broadcast = self._broadcast
        return web.json_response(
            {
                "protocol": packets.VERSION,
                "title": printable(self.title),
                "has_live": bool(broadcast),
                "has_log": bool(self._log),
                "is_full": bool(broadcast and broadcast.viewers >= self.wanted.max_clients),
                "density_colours": style.density_table(self.colormap).tolist(),
                "level_colours": style.colour_table(self.colormap).tolist(),
                "trace_colours": style.WINDOW_TRACES,
            }
        )


def _drop(connection: Any) -> None:
    if connection.transport:
        connection.transport.abort()

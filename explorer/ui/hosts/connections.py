"""The HTTP server, which keeps within its sockets, and the one WebSocket of each page."""

import asyncio
import socket
import sys
from collections import deque
from collections.abc import Iterable
from contextlib import suppress

from tornado.httpserver import HTTPServer
from tornado.ioloop import PeriodicCallback
from tornado.iostream import IOStream
from tornado.web import Application, HTTPError
from tornado.websocket import WebSocketClosedError, WebSocketHandler

from explorer.errors import UserError
from explorer.live.protocol import MOST_BYTES, MOST_STATE_BYTES, Arrival, Command
from explorer.live.serving.admission import Admission
from explorer.ui.hosts.access import Guarded

# On Windows Tornado watches sockets with `select`, and one more than 512 ends the server.
MOST_SOCKETS = 500 if sys.platform == "win32" else None
SOCKETS_FOR_LOADING = 100  # of those, which visitors' WebSockets must leave for pages and scripts
IDLE_SECONDS = 10  # a browser would keep six connections for each visitor open for minutes
IDLE_SECONDS_IF_SCARCE = 3
ADMIT_EVERY = 20  # milliseconds
HEARTBEAT_SECONDS = 2  # a page that hears nothing for a few of these knows that it is cut off


def check_room_for(visitors: int) -> None:
    """Refuse a number of visitors whose WebSockets would leave no socket for loading a page."""
    if MOST_SOCKETS and visitors > (most := MOST_SOCKETS - SOCKETS_FOR_LOADING):
        raise UserError(f"On Windows, --max-visitors can be {most} at most, not {visitors}.")


class _RationedServer(HTTPServer):
    """A connection past MOST_SOCKETS waits, unwatched, until another has closed."""

    def add_sockets(self, sockets: Iterable[socket.socket]) -> None:
        self._watched: list[IOStream] = []
        self._waiting: deque[tuple[IOStream, tuple[object, ...]]] = deque()
        self._admitting = PeriodicCallback(self._admit, ADMIT_EVERY)
        super().add_sockets(sockets)

    def handle_stream(self, stream: IOStream, address: tuple[object, ...]) -> None:
        self._waiting.append((stream, address))
        self._admit()

    def _admit(self) -> None:
        assert MOST_SOCKETS
        self._watched = [stream for stream in self._watched if not stream.closed()]
        while self._waiting and len(self._watched) < MOST_SOCKETS:
            stream, address = self._waiting.popleft()
            self._watched.append(stream)
            super().handle_stream(stream, address)
        if not self._waiting:
            self._admitting.stop()
        elif not self._admitting.is_running():
            self._admitting.start()


def listen(application: Application, sockets: list[socket.socket]) -> HTTPServer:
    """Start to serve the application on the listening sockets, and return its server."""
    server = (_RationedServer if MOST_SOCKETS else HTTPServer)(
        application,
        max_body_size=10**5,
        idle_connection_timeout=IDLE_SECONDS_IF_SCARCE if MOST_SOCKETS else IDLE_SECONDS,
        body_timeout=IDLE_SECONDS,
    )
    server.add_sockets(sockets)
    return server


class FrameSocket(Guarded, WebSocketHandler):
    """Nothing is read from a page while its last messages are unheard, or its frames unsent."""

    def initialize(self, admission: Admission) -> None:
        self._admission = admission
        self._connection: int | None = None
        self._sending: asyncio.Future[None] | None = None
        self._heartbeat = PeriodicCallback(lambda: self.send({}), 1000 * HEARTBEAT_SECONDS)

    @property
    def max_message_size(self) -> int:
        return MOST_BYTES

    def prepare(self) -> None:
        if not self.current_user:
            raise HTTPError(403)

    def check_origin(self, origin: str) -> bool:
        return self.door.allows(origin)

    def open(self, *args: str, **kwargs: str) -> None:
        self.set_nodelay(True)
        self._heartbeat.start()

    async def on_message(self, message: str | bytes) -> None:
        content = message.encode() if isinstance(message, str) else message
        if self._connection is None:
            self._greet(content[: 2 * MOST_STATE_BYTES])
            return
        await self._admission.relay(self._connection, content)
        if self._sending and not self._sending.done():
            await asyncio.wait([self._sending])

    def on_close(self) -> None:
        self._heartbeat.stop()
        if self._connection is not None:
            self._admission.leave(self._connection)

    def send(self, message: bytes | dict[str, str]) -> None:
        with suppress(WebSocketClosedError):
            self._sending = self.write_message(message, binary=isinstance(message, bytes))
            self._sending.add_done_callback(lambda sent: sent.exception())  # it may close meanwhile

    def hang_up(self, reason: str) -> None:
        self.close(reason=reason)

    def _greet(self, hello: bytes) -> None:
        try:
            arrival = Arrival.of(Command.parsed(hello).value)
            self._connection, id = self._admission.arrive(self, arrival)
            self.send({"workspace": id})
        except UserError as error:
            self.send({"refusal": str(error)})
            self.hang_up("refused")

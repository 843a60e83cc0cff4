"""The HTTP server, which keeps to the number of sockets that the system can watch."""

import socket
import sys
from collections import deque
from collections.abc import Iterable

from tornado.httpserver import HTTPServer
from tornado.ioloop import PeriodicCallback
from tornado.iostream import IOStream
from tornado.web import Application

from explorer.errors import UserError

# On Windows Tornado watches sockets with `select`, and one more than 512 ends the server.
MOST_SOCKETS = 500 if sys.platform == "win32" else None
SOCKETS_FOR_LOADING = 100  # of those, which visitors' WebSockets must leave for pages and scripts
IDLE_SECONDS = 10  # a browser would keep six connections for each visitor open for minutes
IDLE_SECONDS_IF_SCARCE = 3
ADMIT_EVERY = 20  # milliseconds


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

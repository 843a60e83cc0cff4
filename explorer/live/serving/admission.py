"""Who is on a server: each visitor's workspace, its worker, and the page that watches it."""

import asyncio
import itertools
import secrets
import time
from dataclasses import dataclass, field, replace
from typing import Protocol

import joblib

from explorer.errors import UserError
from explorer.live.history.maps import MapJob
from explorer.live.protocol import Arrival
from explorer.live.scheduler import Scheduler
from explorer.live.serving.config import ServerConfig
from explorer.live.serving.pool import MESSAGE_COST, WINDOW, Message, Output, Ready, WorkerProcess

PLACE_KEPT = 10  # seconds, so that nobody loses their place by reloading
MOST_IDLE = 1000
IDLE_SHARE = 0.4  # of the memory limit. When uploads pass it, idle workspaces give way.
FORGIVEN_LOSSES, FIRST_WAIT = 2, 60  # of workers in a workspace's turn. Each more doubles the wait.


class Socket(Protocol):
    """The server's end of a page's WebSocket."""

    def send(self, message: bytes) -> None: ...

    def hang_up(self, reason: str) -> None:
        """Close the socket, giving a reason. The page will connect again by itself."""


@dataclass(eq=False)
class Visitor:
    """The server's record of one workspace: its worker, its connection and its backlog."""

    id: str
    worker: int
    connection: int | None = None
    left_at: float = 0.0
    unheard: int = 0  # the cost of the messages that are on their way to the workspace
    has_room: asyncio.Event = field(default_factory=asyncio.Event)
    losses: int = 0
    barred_until: float = 0.0

    def count(self, cost: int) -> None:
        """Add `cost` to the backlog of unheard messages, and set or clear `has_room` to match."""
        self.unheard = max(self.unheard + cost, 0)
        (self.has_room.set if self.unheard < WINDOW else self.has_room.clear)()


class Admission:
    """The server's register of visitors and workers, which passes messages between them.

    It lives on the server's event loop.
    """

    def __init__(self, config: ServerConfig) -> None:
        self._config, self._scratch = config, config.scratch()
        self._loop = asyncio.get_running_loop()
        self._visitors: dict[str, Visitor] = {}
        self._sockets: dict[int, tuple[Socket, Visitor]] = {}
        self._numbers = itertools.count()
        self._workers: list[WorkerProcess] = []
        self._readiness: list[asyncio.Future[Ready]] = []
        self._is_cache_used = self._is_stopped = False

    async def start(self, workers: int | None) -> tuple[int, Ready]:
        """Start the workers, and return their number and the first one's Ready message.

        By default there is one worker for each core, or one for a GPU.
        """
        ready = await self._add_worker()  # alone, so that only one compiles and prepares the digits
        workers = workers or (joblib.cpu_count() if ready.backend == "NumPy" else 1)
        await asyncio.gather(*(self._add_worker() for _ in range(workers - 1)))
        return workers, ready

    def stop(self) -> None:
        """Kill all the workers, and replace none of them."""
        self._is_stopped = True
        for worker in self._workers:
            worker.stop()

    def arrive(self, socket: Socket, arrival: Arrival) -> tuple[int, str]:
        """Connect a page to its workspace, and return the connection's number and workspace's id.

        A new or duplicated tab gets a new workspace. Raises a UserError if the server is full, or
        the visitor has to wait.
        """
        visitor, copy_of = self._visitors.get(arrival.workspace), ""
        if visitor:
            _check_standing(visitor)
        if visitor and visitor.connection is not None and not arrival.is_copy:
            self._hang_up(visitor.connection, "taken")
        if visitor is None or visitor.connection is not None:
            self._check_room()
            copy_of, worker = (visitor.id, visitor.worker) if visitor else ("", self._least_busy())
            visitor = Visitor(secrets.token_hex(16), worker)
            self._visitors[visitor.id] = visitor
        visitor.connection, self._is_cache_used = next(self._numbers), True
        visitor.count(len(arrival.state) + MESSAGE_COST)
        self._sockets[visitor.connection] = socket, visitor
        worker_process = self._workers[visitor.worker]
        worker_process.ask(Scheduler.attach, visitor.connection, visitor.id, arrival, copy_of)
        return visitor.connection, visitor.id

    async def relay(self, connection: int, message: bytes) -> None:
        """Pass a page's message to its worker, and return when there is room for another.

        The worker alone looks inside the message.
        """
        if connection in self._sockets:
            _, visitor = self._sockets[connection]
            self._workers[visitor.worker].ask(Scheduler.receive, connection, message)
            visitor.count(len(message) + MESSAGE_COST)
            await visitor.has_room.wait()

    def leave(self, connection: int) -> None:
        """Disconnect a page. Its workspace stays, idle, until the page returns or it expires."""
        if connection in self._sockets:
            _, visitor = self._sockets.pop(connection)
            visitor.connection, visitor.left_at = None, time.perf_counter()
            self._workers[visitor.worker].ask(Scheduler.detach, connection)

    async def expire(self) -> None:
        """End stuck workers, and workspaces that have been idle too long or hold scarce room."""
        for worker in self._workers:
            worker.end_if_stuck()
        scratch, limits = self._scratch, self._config.limits
        size = await asyncio.to_thread(scratch.owned_bytes)
        idle = [visitor for visitor in self._visitors.values() if visitor.connection is None]
        for place, visitor in enumerate(sorted(idle, key=lambda visitor: visitor.left_at)):
            away = time.perf_counter() - visitor.left_at
            is_short = size > IDLE_SHARE * scratch.limit and away > PLACE_KEPT
            own = scratch.owned_bytes(visitor.id) if is_short else 0
            if away > limits.idle_seconds or len(idle) - place > MOST_IDLE or own > 10**6:
                del self._visitors[visitor.id]
                self._workers[visitor.worker].ask(Scheduler.close, visitor.id)
                size -= own
        if self._is_cache_used and not self._visitors:
            self._is_cache_used = False
            await asyncio.to_thread(scratch.forget_runs)

    def _check_room(self) -> None:
        """Raise a UserError if every place is taken, counting visitors who have only just left."""
        recently = time.perf_counter() - PLACE_KEPT
        places = sum(
            v.connection is not None or v.left_at > recently for v in self._visitors.values()
        )
        if places >= self._config.limits.visitors:
            raise UserError(
                "Sorry, this server is full just now. Close any other tabs that you have on it. "
                "This page will open by itself when there is a place."
            )

    def _least_busy(self) -> int:
        """Return the number of the worker that has the fewest connected pages."""
        watched = [visitor.worker for _, visitor in self._sockets.values()]
        return min(range(len(self._workers)), key=watched.count)

    def _hang_up(self, connection: int, reason: str) -> None:
        """Disconnect a page and close its socket, giving the reason."""
        socket, _ = self._sockets[connection]
        self.leave(connection)
        socket.hang_up(reason)

    def _add_worker(self) -> asyncio.Future[Ready]:
        """Start one more worker, and return a future for its Ready message."""
        self._readiness.append(asyncio.Future())
        self._workers.append(self._start(len(self._workers)))
        return self._readiness[-1]

    def _start(self, number: int) -> WorkerProcess:
        """Start the process of worker `number`, whose messages and death come to the event loop."""
        soon = self._loop.call_soon_threadsafe
        return WorkerProcess(
            self._config,
            lambda message: soon(self._heard, number, message),
            lambda: soon(self._replace, number),
        )

    def _heard(self, number: int, message: Message) -> None:
        """Act on a message from worker `number`.

        A map is shared among all the workers, and frames go to their sockets. Any other message
        says whether the worker could start.
        """
        if isinstance(message, MapJob):
            for place, worker in enumerate(self._workers):
                worker.ask(Scheduler.help_with, replace(message, share=(place, len(self._workers))))
        elif isinstance(message, Output):
            for connection, frame in message.frames:
                if connection in self._sockets:
                    self._sockets[connection][0].send(frame)
            for id in message.heard.keys() & self._visitors.keys():
                self._visitors[id].count(-message.heard[id])
        elif (readiness := self._readiness[number]).done():
            pass  # it replaces a lost worker
        elif isinstance(message, Ready):
            readiness.set_result(message)
        else:
            readiness.set_exception(message)

    def _replace(self, number: int) -> None:
        """Start a new worker in place of a dead one, and make its pages connect again.

        Uploads stay where they are, and each tab brings its workspace's state back. A visitor in
        whose turn workers keep dying is barred for a while.
        """
        if self._is_stopped:  # one signal may end the workers and stop the server
            return
        if not (readiness := self._readiness[number]).done():
            readiness.set_exception(OSError("A worker could not start. Its error is above."))
        if readiness.exception():
            return
        if suspect := self._visitors.get(self._workers[number].busy_with):
            suspect.losses += 1
            if (excess := suspect.losses - FORGIVEN_LOSSES) > 0:
                suspect.barred_until = time.perf_counter() + FIRST_WAIT * 2 ** (excess - 1)
        self._workers[number] = self._start(number)
        for visitor in [each for each in self._visitors.values() if each.worker == number]:
            visitor.count(-visitor.unheard)
            if visitor.connection is not None:
                self._hang_up(visitor.connection, "worker lost")


def _check_standing(visitor: Visitor) -> None:
    """Raise a UserError if the visitor is barred, or has too many messages still unheard."""
    if visitor.barred_until > time.perf_counter():
        raise UserError(
            "This tab's run has stopped the server several times, so it has to wait for a while. "
            "To start afresh, open the explorer in a new tab."
        )
    if visitor.unheard > 2 * WINDOW:
        raise UserError("The server is still busy with this tab's last commands. One moment…")

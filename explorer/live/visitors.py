"""Who is on a server: each visitor's workspace, its worker, and the page that watches it."""

import asyncio
import itertools
import secrets
import time
from dataclasses import dataclass, replace
from typing import Protocol

import joblib

from explorer.errors import UserError
from explorer.live.commands import Command
from explorer.live.maps import MapJob
from explorer.live.services import Site
from explorer.live.worker import Worker
from explorer.live.workers import Message, Ready, WorkerProcess
from explorer.live.workspace import Arrival

PLACE_KEPT = 10  # seconds, so that nobody loses their place by reloading
MOST_IDLE = 1000
UPLOADS_SHARE = 0.6  # of the memory limit. Past it, idle workspaces give way.
CRASH_LOOP = 8  # seconds. A worker that dies again so soon is not given the same runs.


class Page(Protocol):
    def send(self, message: bytes) -> None: ...

    def hang_up(self, reason: str) -> None:
        """The page will connect again by itself."""


@dataclass(eq=False)
class Visitor:
    id: str
    worker: int
    viewer: int | None = None
    left_at: float = 0.0


class Visitors:
    """Lives on the server's event loop."""

    def __init__(self, site: Site) -> None:
        self._site, self._store, self._loop = site, site.store(), asyncio.get_running_loop()
        self._visitors: dict[str, Visitor] = {}
        self._pages: dict[int, tuple[Page, Visitor]] = {}
        self._numbers = itertools.count()
        self._workers: list[WorkerProcess] = []
        self._readiness: list[asyncio.Future[Ready]] = []
        self._losses: dict[int, float] = {}
        self._is_cache_used = False

    async def start(self, workers: int | None) -> tuple[int, Ready]:
        """By default, one worker for each core, or one for a GPU."""
        ready = await self._add_worker()  # alone, so that only one compiles and prepares the digits
        workers = workers or (joblib.cpu_count() if ready.backend == "NumPy" else 1)
        await asyncio.gather(*(self._add_worker() for _ in range(workers - 1)))
        return workers, ready

    def stop(self) -> None:
        for worker in self._workers:
            worker.stop()

    def arrive(self, page: Page, arrival: Arrival, id: str, is_copy: bool) -> tuple[int, str]:
        """Gives the page's number as a viewer, and its workspace's id."""
        visitor, copy_of = self._visitors.get(id), None
        if visitor and visitor.viewer is not None and not is_copy:
            former, _ = self._pages[visitor.viewer]
            self.leave(visitor.viewer)
            former.hang_up("taken")
        if visitor is None or visitor.viewer is not None:
            self._check_room()
            copy_of, worker = (id, visitor.worker) if visitor else (None, self._least_busy())
            visitor = Visitor(secrets.token_urlsafe(24), worker)
            self._visitors[visitor.id] = visitor
        visitor.viewer, self._is_cache_used = next(self._numbers), True
        self._pages[visitor.viewer] = page, visitor
        self._workers[visitor.worker].ask(
            Worker.attach, visitor.viewer, visitor.id, arrival, copy_of
        )
        return visitor.viewer, visitor.id

    def relay(self, viewer: int, command: Command) -> None:
        if viewer in self._pages:
            self._workers[self._pages[viewer][1].worker].ask(Worker.receive, viewer, command)

    def leave(self, viewer: int) -> None:
        if viewer in self._pages:
            _, visitor = self._pages.pop(viewer)
            visitor.viewer, visitor.left_at = None, time.perf_counter()
            self._workers[visitor.worker].ask(Worker.detach, viewer)

    async def expire(self) -> None:
        """Close the workspaces that have been idle too long, and the oldest if room is short."""
        size = await asyncio.to_thread(self._store.workspace_bytes)
        idle = sorted((v for v in self._visitors.values() if v.viewer is None), key=_left_at)
        excess = max(len(idle) - MOST_IDLE, 0)
        for visitor in idle:
            is_old = time.perf_counter() - visitor.left_at > self._site.limits.idle_seconds
            own = self._store.workspace_bytes(visitor.id) if size > self._room else 0
            if is_old or excess > 0 or own > 10**6:
                del self._visitors[visitor.id]
                self._workers[visitor.worker].ask(Worker.close, visitor.id)
                size, excess = size - own, excess - 1
        if self._is_cache_used and not self._visitors:
            self._is_cache_used = False
            await asyncio.to_thread(self._store.forget, "*.[0-8]")

    @property
    def _room(self) -> float:
        return UPLOADS_SHARE * self._store.limit

    def _check_room(self) -> None:
        recently = time.perf_counter() - PLACE_KEPT
        places = sum(v.viewer is not None or v.left_at > recently for v in self._visitors.values())
        if places >= self._site.limits.visitors:
            raise UserError(
                "Sorry, this server is full just now. Close any other tabs that you have on it. "
                "This page will open by itself when there is a place."
            )

    def _least_busy(self) -> int:
        watched = [visitor.worker for _, visitor in self._pages.values()]
        return min(range(len(self._workers)), key=watched.count)

    def _add_worker(self) -> asyncio.Future[Ready]:
        self._readiness.append(asyncio.Future())
        self._workers.append(self._start(len(self._workers)))
        return self._readiness[-1]

    def _start(self, number: int) -> WorkerProcess:
        soon = self._loop.call_soon_threadsafe
        return WorkerProcess(
            self._site,
            lambda message: soon(self._heard, number, message),
            lambda: soon(self._replace, number),
        )

    def _heard(self, number: int, message: Message) -> None:
        if isinstance(message, MapJob):
            for place, worker in enumerate(self._workers):
                worker.ask(Worker.help_with, replace(message, share=(place, len(self._workers))))
        elif isinstance(message, list):
            for viewer, frame in message:
                if viewer in self._pages:
                    self._pages[viewer][0].send(frame)
        elif (readiness := self._readiness[number]).done():
            pass  # it replaces a lost worker
        elif isinstance(message, Ready):
            readiness.set_result(message)
        else:
            readiness.set_exception(message)

    def _replace(self, number: int) -> None:
        if not (readiness := self._readiness[number]).done():
            readiness.set_exception(OSError("A worker could not start. Its error is above."))
        if readiness.exception():
            return
        now = time.perf_counter()
        is_looping = now - self._losses.get(number, -CRASH_LOOP) < CRASH_LOOP
        self._workers[number], self._losses[number] = self._start(number), now
        for visitor in [each for each in self._visitors.values() if each.worker == number]:
            if is_looping:
                self._store.remove_workspace(visitor.id)
            if visitor.viewer is not None:
                page, _ = self._pages[visitor.viewer]
                self.leave(visitor.viewer)
                page.hang_up("worker lost")


def _left_at(visitor: Visitor) -> float:
    return visitor.left_at

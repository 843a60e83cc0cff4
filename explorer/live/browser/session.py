"""One tab's workspace, with a scheduler of its own. `static/site/python.js` turns it."""

import json
import time
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any, TypeVar

from explorer.engine.backend import Backend
from explorer.errors import UserError
from explorer.live import host
from explorer.live.browser.files import BrowserFiles
from explorer.live.browser.store import KeptStore
from explorer.live.connection import STATE_INTERVALS
from explorer.live.host import POLL_SECONDS, InlineTasks, Lane, Task
from explorer.live.limits import VisitorLimits
from explorer.live.protocol import Arrival
from explorer.live.scheduler import Scheduler

T = TypeVar("T")
LIMITS = VisitorLimits(upload_mb=50, memory_mb=64, is_shared=False)  # a phone must hold it too
KEEP_EVERY = STATE_INTERVALS[0] + 0.5  # so the older keyframe is never ahead of the saved state
BACKEND_WORDS = "NumPy", "it runs in your browser"
_ID = "tab"


class _Tasks(InlineTasks):
    """A long one holds up the only thread, so it waits until the page has said what is coming."""

    def __init__(self) -> None:
        self._waiting: list[tuple[float, Task[Any], host.Host]] = []

    def start(self, task: Task[T], host: host.Host) -> None:
        if task.lane is not Lane.READING:
            self._waiting.append((host.clock() + 3 * POLL_SECONDS, task, host))
        else:
            super().start(task, host)

    def poll(self) -> float | None:
        if self._waiting and self._waiting[0][0] <= self._waiting[0][2].clock():
            _, task, its_host = self._waiting.pop(0)
            if not task.is_done:
                super().start(task, its_host)
        return POLL_SECONDS if self._waiting else None


class BrowserSession:
    def __init__(
        self,
        backend: Backend,
        fetch: Callable[[str], bytes],
        send: Callable[[int, bytes], object],
        kept: Iterable[bytes],
        keep: Callable[[str, bytes | None], object],
        budget: int = host.STEP_BUDGET,
    ) -> None:
        self._store, files = KeptStore(LIMITS.memory_mb * 10**6, kept, keep), BrowserFiles(fetch)
        here = host.Host(self._store, _Tasks(), time.monotonic, backend, backend, files, LIMITS)
        # No count of threads makes an installed script round its sums as a browser does.
        self._scheduler = Scheduler(replace(here, budget=budget, is_on_one_thread=False), send)
        self._number, self._page, self._keep_at = -1, "", 0.0

    def arrive(self, number: int, hello: str) -> None:
        """A page takes the place of the last. One with no name needs no Python."""
        self._store.keep_keyframe(self._page)
        self._scheduler.detach(self._number)
        arrival = Arrival.of(json.loads(hello))
        self._number, self._page = number, arrival.page
        if arrival.page:
            self._scheduler.attach(number, _ID, arrival)

    def hear(self, message: bytes) -> None:
        self._scheduler.receive(self._number, message)

    def turn(self) -> float | None:
        """Work for a moment, and say in how many seconds there is more to do."""
        wait = self._scheduler.turn()
        if wait is None or time.monotonic() > self._keep_at:
            self._keep_at = time.monotonic() + KEEP_EVERY
            self._store.keep_keyframe(self._page)
        return wait


def start(outside: Any) -> tuple[Callable[..., object], ...]:
    """Under Pyodide. `outside` is the worker's script, whose byte arrays are JavaScript's."""
    from explorer.engine.kernels.wasm import WasmKernels

    def fetch(name: str) -> bytes:
        reply = outside.fetch(name)
        if isinstance(reply, str):
            raise UserError(reply)
        return reply.to_bytes()

    backend = Backend(WasmKernels(), *BACKEND_WORDS)
    kept = [each.to_bytes() for each in outside.kept]
    session = BrowserSession(backend, fetch, outside.send, kept, outside.keep, outside.budget)
    return session.arrive, lambda message: session.hear(message.to_bytes()), session.turn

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
    """A task runner for the browser, which reads data at once and delays other tasks briefly.

    A long task holds up the only thread, so it waits until the page has said what is coming.
    """

    def __init__(self) -> None:
        self._waiting: list[tuple[float, Task[Any], host.Host]] = []

    def start(self, task: Task[T], host: host.Host) -> None:
        """Do a reading task now, or queue any other task to run after a short delay."""
        if task.lane is not Lane.READING:
            self._waiting.append((host.clock() + 3 * POLL_SECONDS, task, host))
        else:
            super().start(task, host)

    def poll(self) -> float | None:
        """Run the oldest queued task if it is due, and return the seconds until the next poll."""
        if self._waiting and self._waiting[0][0] <= self._waiting[0][2].clock():
            _, task, its_host = self._waiting.pop(0)
            if not task.is_done:
                super().start(task, its_host)
        return POLL_SECONDS if self._waiting else None


class BrowserSession:
    """One tab's workspace, with its own scheduler and store."""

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
        here = replace(here, budget=budget, is_on_one_thread=False, survives_reload=False)
        self._scheduler = Scheduler(here, send)
        self._number, self._page, self._keep_at = -1, "", 0.0

    def arrive(self, number: int, hello: str) -> None:
        """Connect the page that the JSON `hello` describes, in place of the last page.

        A page with no name needs no Python, and so gets no connection.
        """
        self._store.keep_keyframe(self._page)
        self._scheduler.detach(self._number)
        arrival = Arrival.of(json.loads(hello))
        self._number, self._page = number, arrival.page
        if arrival.page:
            self._scheduler.attach(number, _ID, arrival)

    def hear(self, message: bytes) -> None:
        """Queue a message from the current page, for the next turn to apply."""
        self._scheduler.receive(self._number, message)

    def turn(self) -> float | None:
        """Run one turn of the scheduler, and return the seconds until there is more to do.

        Returns None when idle. The latest keyframe is copied to the browser's storage then, and
        every few seconds.
        """
        wait = self._scheduler.turn()
        if wait is None or time.monotonic() > self._keep_at:
            self._keep_at = time.monotonic() + KEEP_EVERY
            self._store.keep_keyframe(self._page)
        return wait


def start(outside: Any) -> tuple[Callable[..., object], ...]:
    """Start a session under Pyodide, and return its functions `arrive`, `hear` and `turn`.

    `outside` is the worker's script, whose byte arrays are JavaScript's.
    """
    from explorer.engine.kernels.wasm import WasmKernels

    def fetch(name: str) -> bytes:
        """Return a prepared file's bytes, or raise a UserError if it could not be fetched."""
        reply = outside.fetch(name)
        if isinstance(reply, str):
            raise UserError(reply)
        return reply.to_bytes()

    backend = Backend(WasmKernels(), *BACKEND_WORDS)
    kept = [each.to_bytes() for each in outside.kept]
    session = BrowserSession(backend, fetch, outside.send, kept, outside.keep, outside.budget)
    return session.arrive, lambda message: session.hear(message.to_bytes()), session.turn

"""Worker processes, as the server sees them: started, spoken to, and replaced if they die."""

import gc
import logging
import shutil
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from multiprocessing.connection import Connection
from queue import SimpleQueue

from threadpoolctl import threadpool_limits

from explorer.engine.devices import DeviceError, select_backend
from explorer.engine.kernels.cpu import compiled_loops
from explorer.live.errands import InlineErrands, ProcessErrands
from explorer.live.maps import MapJob
from explorer.live.prepared import Prepared
from explorer.live.presets import DIGITS, live_recipe
from explorer.live.processes import start_child
from explorer.live.services import Site
from explorer.live.sources import SourceRequest
from explorer.live.worker import Worker

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Ready:
    """A worker's first message."""

    backend: str
    reason: str


Frames = list[tuple[int, bytes]]  # each for a viewer
Message = Frames | MapJob | Ready | DeviceError


class WorkerProcess:
    """`on_message` and `on_death` are called on a thread of their own."""

    def __init__(
        self, site: Site, on_message: Callable[[Message], object], on_death: Callable[[], object]
    ) -> None:
        # After `kill -9` of the server, nobody else is left to remove visitors' uploads.
        clear_up = partial(shutil.rmtree, site.root, ignore_errors=True)
        self._process, self._pipe = start_child(_serve, site, last_act=clear_up)
        self._is_stopped = False
        self._outbox: SimpleQueue[object] = SimpleQueue()
        threading.Thread(target=self._write, daemon=True).start()
        threading.Thread(target=self._read, args=(on_message, on_death), daemon=True).start()

    def ask(self, method: Callable[..., object], *arguments: object) -> None:
        """Have a method of `Worker` called there. A busy worker never holds the caller up."""
        self._outbox.put((method, arguments))

    def stop(self) -> None:
        self._is_stopped = True
        self._process.kill()
        self._process.join()

    def _write(self) -> None:
        with suppress(OSError):
            while True:
                calls = [self._outbox.get() for _ in range(max(self._outbox.qsize(), 1))]
                if None in calls:
                    return
                self._pipe.send(calls)

    def _read(
        self, on_message: Callable[[Message], object], on_death: Callable[[], object]
    ) -> None:
        with suppress(EOFError, OSError):
            while True:
                on_message(self._pipe.recv())
        self._outbox.put(None)
        if not self._is_stopped:
            self._process.join(5)
            _log.warning("A worker ended with code %s, and is replaced.", self._process.exitcode)
            on_death()


def _serve(pipe: Connection, site: Site) -> None:
    try:
        backend = select_backend(site.device)
    except DeviceError as error:
        pipe.send(error)
        return
    compiled_loops()
    threadpool_limits(1)  # the other cores have their own workers
    frames: Frames = []
    worker = Worker(site, ProcessErrands(), lambda *frame: frames.append(frame), pipe.send)
    # Nobody waits for the usual data: it is made now, and held for good.
    at_once = Prepared(worker.services.store, InlineErrands(), site.limits, site.device)
    at_once.get(usual := SourceRequest(DIGITS, live_recipe(DIGITS)), site.root)
    _held = worker.services.prepared.get(usual, site.root)
    gc.collect()
    gc.freeze()
    pipe.send(Ready(backend.name, backend.reason))
    while True:
        wait = worker.turn()
        if frames:
            pipe.send(frames)
            frames.clear()
        for _ in range(200):  # a flood of commands must not stop the frames
            if not pipe.poll(wait):
                break
            wait = 0
            for method, arguments in pipe.recv():
                try:
                    method(worker, *arguments)
                except Exception:
                    _log.exception("A worker could not %s.", method.__name__)

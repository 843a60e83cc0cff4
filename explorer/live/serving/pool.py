"""Worker processes, as the server sees them: started, spoken to, and ended if they are stuck."""

import ctypes
import gc
import logging
import multiprocessing
import shutil
import threading
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from multiprocessing.connection import Connection
from queue import SimpleQueue
from typing import NamedTuple

from explorer.engine.devices import DeviceError
from explorer.engine.kernels.cpu import loops_agree
from explorer.engine.kernels.trials import rbm_trials
from explorer.live.history.cache import DataCache
from explorer.live.history.maps import MapJob
from explorer.live.history.sources import SourceRequest
from explorer.live.host import InlineTasks
from explorer.live.presets import DIGITS, live_recipe
from explorer.live.scheduler import Scheduler
from explorer.live.serving.background import BackgroundTasks
from explorer.live.serving.config import ServerConfig
from explorer.live.serving.processes import start_child

# A visitor's messages that a worker has not yet heard may cost up to WINDOW. Then the server stops
# reading their socket. A message costs its bytes and MESSAGE_COST, so that small ones count too.
WINDOW, MESSAGE_COST = 1_000_000, 16_000
BEAT_SECONDS = 1.0
MISSED_CHECKS, MISSED_AT_FIRST = 5, 150  # checks are counted, as a laptop's sleep would pass a time

_log = logging.getLogger(__name__)


class Ready(NamedTuple):
    """A worker's first message."""

    backend: str
    reason: str


class Output(NamedTuple):
    """A worker's batch of frames to send on, with its count of the messages it has heard."""

    frames: list[tuple[int, bytes]]  # each for a connection
    heard: dict[str, int]  # the cost of each workspace's messages that have left its inbox


Message = Output | MapJob | Ready | DeviceError


class _Pulse(ctypes.Structure):
    """A worker's count of its turns, and the id of the workspace that it is busy with.

    It lies in shared memory, so the server can read it when the worker cannot speak.
    """

    _fields_ = (("beats", ctypes.c_uint64), ("workspace", ctypes.c_char * 64))


class WorkerProcess:
    """The server's handle on a child process that runs one scheduler.

    `on_message` and `on_death` are called on a thread of their own.
    """

    def __init__(
        self,
        config: ServerConfig,
        on_message: Callable[[Message], object],
        on_death: Callable[[], object],
    ) -> None:
        self._pulse = multiprocessing.RawValue(_Pulse)
        self._beats = self._missed = 0
        # After `kill -9` of the server, nobody else is left to remove visitors' uploads.
        clear_up = partial(shutil.rmtree, config.root, ignore_errors=True)
        self._process, self._pipe = start_child(_serve, config, self._pulse, last_act=clear_up)
        self._is_stopped = False
        self._outbox: SimpleQueue[object] = SimpleQueue()
        threading.Thread(target=self._write, daemon=True).start()
        threading.Thread(target=self._read, args=(on_message, on_death), daemon=True).start()

    @property
    def busy_with(self) -> str:
        """The id of the workspace whose turn it is, or was when the worker ended."""
        return self._pulse.workspace.decode()

    def ask(self, method: Callable[..., object], *arguments: object) -> None:
        """Queue a call of a `Scheduler` method in the worker, and return at once.

        Have a method of `Scheduler` called there. A busy worker never holds the caller up.
        """
        self._outbox.put((method, arguments))

    def end_if_stuck(self) -> None:
        """Kill the worker if its pulse has not moved for several checks in a row.

        Call this every two seconds.
        """
        beats, self._beats = self._beats, self._pulse.beats
        self._missed = self._missed + 1 if beats == self._beats else 0
        if self._missed == (MISSED_CHECKS if beats else MISSED_AT_FIRST):
            _log.warning("A worker is stuck.")
            self._process.kill()

    def stop(self) -> None:
        """Kill the worker and wait for it to end, without calling `on_death`."""
        self._is_stopped = True
        self._process.kill()
        self._process.join()

    def _write(self) -> None:
        """Send queued calls to the worker in batches, until the worker has gone."""
        with suppress(OSError):
            while True:
                calls = [self._outbox.get() for _ in range(max(self._outbox.qsize(), 1))]
                if None in calls:
                    return
                self._pipe.send(calls)

    def _read(
        self, on_message: Callable[[Message], object], on_death: Callable[[], object]
    ) -> None:
        """Pass the worker's messages to `on_message`, then call `on_death` if it ends unasked."""
        with suppress(EOFError, OSError):
            while True:
                on_message(self._pipe.recv())
        self._outbox.put(None)
        if not self._is_stopped:
            self._process.join(5)
            _log.warning("A worker ended with code %s, and is replaced.", self._process.exitcode)
            on_death()


def _serve(pipe: Connection, config: ServerConfig, pulse: _Pulse) -> None:
    """Run a worker process: make a scheduler, say Ready, then take turns and calls for ever.

    If the device cannot be used, the DeviceError is sent instead and the worker ends.
    """
    try:
        host = config.host(BackgroundTasks(config), config.device)
    except DeviceError as error:
        pipe.send(error)
        return
    loops_agree(rbm_trials)  # loads and checks them now, so that no visitor waits
    frames: list[tuple[int, bytes]] = []
    heard: Counter[str] = Counter()
    scheduler = Scheduler(
        host,
        lambda *frame: frames.append(frame),
        pipe.send,
        lambda id, size: heard.update({id: size + MESSAGE_COST}),
        lambda id: setattr(pulse, "workspace", id.encode()),
    )
    # Nobody waits for the usual data: it is made now, and held for good.
    usual = SourceRequest(DIGITS, live_recipe(DIGITS))
    DataCache(replace(host, tasks=InlineTasks())).get(usual, "")
    _held = scheduler.services.cache.get(usual, "")
    gc.collect()
    gc.freeze()
    pipe.send(Ready(host.backend.name, host.backend.reason))
    while True:
        pulse.beats += 1
        wait = scheduler.turn()
        if frames or heard.total() >= WINDOW / 4:
            pipe.send(Output(frames, dict(heard)))
            frames.clear()
            heard.clear()
        if pipe.poll(BEAT_SECONDS if wait is None else min(wait, BEAT_SECONDS)):
            for _ in range(200):  # the frames must go on, however much comes
                for method, arguments in pipe.recv():
                    method(scheduler, *arguments)
                if not pipe.poll():
                    break

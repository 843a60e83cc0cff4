"""How a server is set up, and its child processes, which end with their parent."""

import multiprocessing
import os
import signal
import threading
import time
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import Any, TypeVar

from explorer.engine.devices import is_device_lost, select_backend
from explorer.live.host import Files, Host, Tasks
from explorer.live.limits import VisitorLimits
from explorer.live.serving.scratch import Scratch

T = TypeVar("T")
_SPAWN = multiprocessing.get_context("spawn")  # works on Windows, and with CUDA
# Libraries read these as they load. There is no other way to limit Apple's Accelerate.
ONE_THREAD = (
    "VECLIB_MAXIMUM_THREADS",
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
)


@dataclass(frozen=True)
class ServerConfig:
    root: Path  # of the scratch folder
    limits: VisitorLimits
    device: str
    budget: int
    files: Files

    def scratch(self) -> Scratch:
        return Scratch(self.root, self.limits.memory_mb * 10**6)

    def host(self, tasks: Tasks, device: str) -> Host:
        backends, clock = (select_backend(device), select_backend("cpu")), time.perf_counter
        limits = self.limits, self.budget
        return Host(
            self.scratch(), tasks, clock, *backends, self.files, *limits, is_fatal=is_device_lost
        )


def start_child(
    main: Callable[..., object], *arguments: object, last_act: Callable[[], object] | None = None
) -> tuple[BaseProcess, Connection]:
    """Call `main(pipe, *arguments)` in a new process, and give this end of the pipe."""
    os.environ.update(dict.fromkeys(ONE_THREAD, "1"))
    ours, theirs = _SPAWN.Pipe()
    process = _SPAWN.Process(target=_child, args=(main, theirs, arguments, last_act))
    process.start()
    theirs.close()
    return process, ours


def in_another_process(work: Callable[[], T]) -> T:
    """Waits for `work`. What it imports takes none of this process's memory."""
    process, pipe = start_child(_answer, work)
    try:
        return pipe.recv()
    finally:
        process.join()


def _answer(pipe: Connection, work: Callable[[], object]) -> None:
    pipe.send(work())


def _child(
    main: Callable[..., object],
    pipe: Connection,
    arguments: tuple[Any, ...],
    last_act: Callable[[], object] | None,
) -> None:
    def end_with_parent() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
        if last_act:
            last_act()
        os._exit(0)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is the server's to handle
    (watcher := threading.Thread(target=end_with_parent, daemon=True)).start()
    try:
        main(pipe, *arguments)
    except (EOFError, ConnectionError):  # the parent has gone
        watcher.join()
    except BaseException:
        traceback.print_exc()
        os._exit(1)  # an ordinary exit would wait for this process's own children

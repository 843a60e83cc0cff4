"""Child processes that keep to one core, and end with their parent however it ends."""

import multiprocessing
import os
import signal
import threading
import traceback
from collections.abc import Callable
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from typing import Any, TypeVar

T = TypeVar("T")
_SPAWN = multiprocessing.get_context("spawn")  # works on Windows, and with CUDA
# Libraries read these as they load. There is no other way to limit Apple's Accelerate.
ONE_THREAD = (
    "VECLIB_MAXIMUM_THREADS",
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
)


def start_child(
    main: Callable[..., object], *arguments: object, last_act: Callable[[], object] | None = None
) -> tuple[BaseProcess, Connection]:
    """Call `main(pipe, *arguments)` in a new process, and return it with our end of the pipe.

    The child calls `last_act` and exits when this process ends. This also sets the variables in
    ONE_THREAD to 1 in this process's environment, for the child to inherit.
    """
    os.environ.update(dict.fromkeys(ONE_THREAD, "1"))
    ours, theirs = _SPAWN.Pipe()
    process = _SPAWN.Process(target=_child, args=(main, theirs, arguments, last_act))
    process.start()
    theirs.close()
    return process, ours


def in_another_process(work: Callable[[], T]) -> T:
    """Call `work` in a new process, wait for it, and return its result.

    What `work` imports takes none of this process's memory.
    """
    process, pipe = start_child(_answer, work)
    try:
        return pipe.recv()
    finally:
        process.join()


def _answer(pipe: Connection, work: Callable[[], object]) -> None:
    """Call `work`, and send its result down the pipe."""
    pipe.send(work())


def _child(
    main: Callable[..., object],
    pipe: Connection,
    arguments: tuple[Any, ...],
    last_act: Callable[[], object] | None,
) -> None:
    """Run `main` as the body of a child process, which ends when its parent does."""

    def end_with_parent() -> None:
        """Wait for the parent to end, then call any `last_act` and exit."""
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

"""Child processes that end with their parent, however it ends."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable
from multiprocessing.connection import Connection
from multiprocessing.process import BaseProcess
from typing import Any

_SPAWN = multiprocessing.get_context("spawn")  # works on Windows, and with CUDA


def start_child(
    main: Callable[..., object], *arguments: object, last_act: Callable[[], object] | None = None
) -> tuple[BaseProcess, Connection]:
    """Call `main(pipe, *arguments)` in a new process, and give this end of the pipe."""
    ours, theirs = _SPAWN.Pipe()
    process = _SPAWN.Process(target=_child, args=(main, theirs, arguments, last_act))
    process.start()
    theirs.close()
    return process, ours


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

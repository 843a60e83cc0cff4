"""Turns the signals that end a job into a request, so that work stops where it can be saved."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager

# Ctrl-C, Ctrl-\, `kill`, a closed terminal, the warnings of cluster schedulers, and Ctrl-Break.
_NAMES = "SIGINT", "SIGQUIT", "SIGTERM", "SIGHUP", "SIGXCPU", "SIGUSR1", "SIGUSR2", "SIGBREAK"


@contextmanager
def stop_requests() -> Iterator[list[int]]:
    """A list that gains the number of each such signal. Meanwhile they interrupt nothing."""
    received: list[int] = []
    before = {}
    if threading.current_thread() is threading.main_thread():
        for number in (getattr(signal, name) for name in _NAMES if hasattr(signal, name)):
            # nohup ignores SIGHUP, and a calling program may have handlers of its own.
            if signal.getsignal(number) in (signal.SIG_DFL, signal.default_int_handler):
                before[number] = signal.signal(number, lambda found, _: received.append(found))
    try:
        yield received
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)

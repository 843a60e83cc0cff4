"""How many threads a step uses: the BLAS's, and helpers for loops that release the GIL."""

import os
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import cache
from itertools import pairwise
from typing import TypeVar

from threadpoolctl import ThreadpoolController

T = TypeVar("T")


class _OneBlasThread:
    """The limit is the whole process's, so it lasts until the last of its users has left."""

    def __init__(self) -> None:
        self._lock, self._limit, self._users = threading.Lock(), ExitStack(), 0

    def __enter__(self) -> None:
        with self._lock:
            if not self._users and _allowed_threads() > 1:
                self._limit.enter_context(_blas().limit(limits=1))
            self._users += 1

    def __exit__(self, *_: object) -> None:
        with self._lock:
            self._users -= 1
            if not self._users:
                self._limit.close()


ONE_BLAS_THREAD = _OneBlasThread()


def in_parts(work: Callable[[int, int], object], count: int, most_parts: int) -> None:
    """Call `work(first, stop)` on ranges that cover range(count). How it is cut must not matter."""
    parts = min(most_parts, count, _allowed_threads()) if most_parts > 1 else 1
    if parts == 1:
        work(0, count)
        return
    # Helpers start late, so the larger part stays here.
    own, *others = pairwise(-(-count * part // parts) for part in range(parts + 1))
    futures = [_helpers(os.getpid()).submit(work, *bounds) for bounds in others]
    work(*own)
    for bounds, future in zip(others, futures, strict=True):
        if future.cancel():  # the other cores are busy
            work(*bounds)
        else:
            future.result()


def handed_on(work: Callable[[], T]) -> Callable[[], T] | None:
    """Start `work` on a helper, and give what waits for its result. None if there may be none."""
    return _helpers(os.getpid()).submit(work).result if _allowed_threads() > 1 else None


def _allowed_threads() -> int:
    """Following the BLAS means that threadpool_limits, joblib and OMP_NUM_THREADS all apply."""
    if libraries := _blas().lib_controllers:
        return min(library.num_threads for library in libraries)
    # threadpoolctl cannot see Apple's Accelerate. joblib sets both of these in its workers.
    asked = (os.environ.get(name, "") for name in ("VECLIB_MAXIMUM_THREADS", "OMP_NUM_THREADS"))
    limits = [int(text) for text in asked if text.isdecimal() and int(text)]
    return min(limits, default=os.cpu_count() or 1)


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


@cache
def _helpers(process: int) -> ThreadPoolExecutor:
    """One pool for each process, because a forked one inherits no threads."""
    return ThreadPoolExecutor(thread_name_prefix=f"kernels-{process}")

"""Spreads a loop that releases the GIL over as many threads as the BLAS may use."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from itertools import pairwise

from threadpoolctl import ThreadpoolController


def in_parts(work: Callable[[int, int], object], count: int, most_parts: int) -> None:
    """Call `work(first, stop)` on ranges that cover range(count). How it is cut must not matter."""
    parts = min(most_parts, count, _allowed_threads()) if most_parts > 1 else 1
    if parts == 1:
        work(0, count)
        return
    # Helpers start late, so the larger part stays here.
    own, *others = pairwise(-(-count * part // parts) for part in range(parts + 1))
    handed_on = [_helpers(os.getpid()).submit(work, *bounds) for bounds in others]
    work(*own)
    for bounds, future in zip(others, handed_on, strict=True):
        if future.cancel():  # the other cores are busy
            work(*bounds)
        else:
            future.result()


def _allowed_threads() -> int:
    """Following the BLAS means that threadpool_limits, joblib and OMP_NUM_THREADS all apply."""
    return min((library.num_threads for library in _blas().lib_controllers), default=1)


@cache
def _blas() -> ThreadpoolController:
    return ThreadpoolController().select(user_api="blas")


@cache
def _helpers(process: int) -> ThreadPoolExecutor:
    """One pool for each process, because a forked one inherits no threads."""
    return ThreadPoolExecutor(thread_name_prefix=f"kernels-{process}")

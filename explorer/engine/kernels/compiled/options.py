"""How every loop is compiled. Numba's cache misses edits here: clear __pycache__ after one."""

import warnings
from collections.abc import Callable
from typing import Any, TypeVar, cast

from numba import njit

Loop = TypeVar("Loop", bound=Callable[..., Any])


def _can_cache() -> bool:
    """Numba keeps compiled code beside this file or in the user's home, if it may write there."""
    try:
        njit(cache=True)(_can_cache)  # finds a folder, and compiles nothing
    except RuntimeError:
        warnings.warn(
            "Compiled code cannot be saved, so each process compiles it again before it trains. "
            "Set NUMBA_CACHE_DIR to a folder that you can write to.",
            RuntimeWarning,
            stacklevel=1,
        )
        return False
    return True


_OPTIONS = {"nogil": True, "cache": _can_cache(), "error_model": "numpy"}

# The decorator for a helper that is compiled into its callers, and so has no cache of its own.
inlined = njit(inline="always", error_model="numpy")


def loop(*signatures: str, fastmath: set[str] | bool = False) -> Callable[[Loop], Loop]:
    """Return a decorator that compiles a loop for these signatures, or loads it from the cache.

    A cache that a full disk or a power cut has damaged is written again.
    """

    def compiled(function: Loop) -> Loop:
        compiler = njit(list(signatures), fastmath=fastmath, **_OPTIONS)
        try:
            return cast(Loop, compiler(function))
        except Exception:  # a damaged pickle raises almost any type. Other errors will recur.
            njit(**_OPTIONS)(function).recompile()  # which empties the function's cache
            return cast(Loop, compiler(function))

    return compiled

"""How every loop is compiled. Numba's cache misses edits here: clear __pycache__ after one."""

import warnings
from typing import Any

from numba import njit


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


OPTIONS: dict[str, Any] = {"nogil": True, "cache": _can_cache(), "error_model": "numpy"}

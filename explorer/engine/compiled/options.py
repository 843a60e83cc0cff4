"""How every loop is compiled. Numba's cache misses edits here: clear __pycache__ after one."""

from typing import Any

OPTIONS: dict[str, Any] = {"nogil": True, "cache": True, "error_model": "numpy"}

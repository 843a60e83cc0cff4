"""A matrix product that skips the zeros of its left side, which `nonzeros` has listed."""

import numpy as np
from numba import njit

from explorer.engine.kernels.compiled.options import OPTIONS
from explorer.engine.kernels.compiled.vectors import TILE, transpose_block, weighted_sum

_ROWS = "i8[::1], i4[::1], f4[::1]"
u8 = np.uint64  # an unsigned index spares Numba's check for a negative one


@njit("void(f4[:, ::1], b1, i8, f4[::1])", **OPTIONS)
def _fill_tile(right: np.ndarray, transpose: bool, column: int, tile: np.ndarray) -> None:
    if not transpose:
        for i in range(len(right)):
            for j in range(TILE):
                tile[u8(i * TILE + j)] = right[u8(i), u8(column + j)]
        return
    inner = right.shape[1]
    for j in range(0, TILE, 8):
        for i in range(0, inner - 7, 8):
            transpose_block(right, (column + j) * inner + i, inner, tile, i * TILE + j, TILE)
    for i in range(inner - inner % 8, inner):
        for j in range(TILE):
            tile[i * TILE + j] = right[column + j, i]


@njit(f"void({_ROWS}, f4[:, ::1], b1, f4[:, ::1], i8, i8)", **OPTIONS)
def multiply(
    starts: np.ndarray,
    where: np.ndarray,
    what: np.ndarray,
    right: np.ndarray,
    transpose: bool,
    out: np.ndarray,
    first_tile: int,
    stop_tile: int,
) -> None:
    """Those tiles of out = left @ right, or of left @ right.T. `out` has at least TILE columns."""
    # A copy of TILE columns, aligned to a cache line, stays close while every row is summed.
    space = np.empty(right.shape[1 if transpose else 0] * TILE + 16, np.float32)
    tile = space[16 - np.int64(space.ctypes.data % 64) // 4 :]
    for number in range(first_tile, stop_tile):
        column = min(number * TILE, out.shape[1] - TILE)  # the last overlaps the one before
        _fill_tile(right, transpose, column, tile)
        for row in range(len(out)):
            first, count = starts[row], starts[row + 1] - starts[row]
            weighted_sum(out[row, column:], tile, where[first:], what[first:], count)

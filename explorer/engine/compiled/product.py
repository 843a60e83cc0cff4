"""A matrix product that skips the zeros of its left side.

It is held as rows of non-zeros: row r's are what[starts[r]:starts[r + 1]], in columns `where`.
"""

import numpy as np
from numba import njit
from numba.cpython.unsafe.numbers import trailing_zeros

from explorer.engine.compiled.options import OPTIONS
from explorer.engine.compiled.vectors import TILE, nonzero_bits, transpose_block, weighted_sum

Rows = tuple[np.ndarray, np.ndarray, np.ndarray]
_ROWS = "i8[::1], i4[::1], f4[::1]"
u8 = np.uint64  # an unsigned index spares Numba's check for a negative one


@njit("(f4[:, ::1], i8)", **OPTIONS)
def nonzero_rows(matrix: np.ndarray, most: int) -> Rows | None:
    """None if there are more than `most` non-zeros."""
    rows, width = matrix.shape
    starts = np.zeros(rows + 1, np.int64)
    where, what = np.empty(most + width, np.int32), np.empty(most + width, np.float32)
    found = 0
    for row in range(rows):
        values = matrix[row]
        for first in range(0, width, 64):
            bits = u8(0)
            if first + 64 <= width:
                bits = nonzero_bits(values, first)
            else:
                for i in range(first, width):
                    bits |= u8(values[u8(i)] != 0) << u8(i - first)
            while bits:
                i = u8(first) + trailing_zeros(bits)
                where[u8(found)], what[u8(found)] = i, values[i]
                found += 1
                bits &= bits - u8(1)
        if found > most:
            return None
        starts[row + 1] = found
    return starts, where[:found], what[:found]


@njit(f"({_ROWS}, i8)", **OPTIONS)
def transposed_rows(starts: np.ndarray, where: np.ndarray, what: np.ndarray, width: int) -> Rows:
    new_starts = np.zeros(width + 1, np.int64)
    for k in range(starts[-1]):
        new_starts[u8(where[k] + 1)] += 1
    for column in range(width):
        new_starts[column + 1] += new_starts[column]
    ends, new_where, new_what = new_starts.copy(), np.empty_like(where), np.empty_like(what)
    for row in range(len(starts) - 1):
        for k in range(u8(starts[row]), u8(starts[row + 1])):
            place = u8(ends[u8(where[k])])
            new_where[place], new_what[place] = row, what[k]
            ends[u8(where[k])] += 1
    return new_starts, new_where, new_what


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
            transpose_block(right, (column + j) * inner + i, inner, tile, i * TILE + j)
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

"""Lists a matrix's non-zeros: row r's are what[starts[r]:starts[r + 1]], in columns `where`.

Which items are zero cannot be predicted, so positions come from a table and not from branches.
"""

import numpy as np
from numba import njit

from explorer.engine.kernels.compiled.options import OPTIONS
from explorer.engine.kernels.compiled.vectors import nonzero_byte, store_positions

Rows = tuple[np.ndarray, np.ndarray, np.ndarray]
u8 = np.uint64  # an unsigned index spares Numba's check for a negative one

_BITS = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1, bitorder="little")
_POSITIONS = np.argsort(1 - _BITS, axis=1, kind="stable").astype(np.int32).ravel()
_COUNTS = _BITS.sum(axis=1).astype(np.int64)


@njit("(f4[:, ::1], i8)", **OPTIONS)
def by_row(matrix: np.ndarray, most: int) -> Rows | None:
    """None if there are more than `most` non-zeros."""
    rows, width = matrix.shape
    starts = np.zeros(rows + 1, np.int64)
    where, what = np.empty(most + width, np.int32), np.empty(most + width, np.float32)
    found = 0
    for row in range(rows):
        values = matrix[row]
        for first in range(0, width - 7, 8):
            byte = nonzero_byte(values, first)
            store_positions(where, found, _POSITIONS, byte, first)
            found += _COUNTS[byte]
        for i in range(width - width % 8, width):
            where[found] = i
            found += values[i] != 0
        if found > most:
            return None
        starts[row + 1] = found
        for k in range(u8(starts[row]), u8(found)):
            what[k] = values[u8(where[k])]
    return starts, where[:found], what[:found]


@njit("u1[:, ::1](f4[:, ::1])", **OPTIONS)
def _column_bytes(matrix: np.ndarray) -> np.ndarray:
    """Bit k of result[b, i] says whether matrix[8b + k, i] is not zero."""
    rows, width = matrix.shape
    result = np.zeros(((rows + 7) // 8, width), np.uint8)
    for row in range(rows):
        into, values, bit = result[row // 8], matrix[row], np.uint8(1 << row % 8)
        for i in range(width):
            into[i] |= bit if values[i] != 0 else np.uint8(0)
    return result


@njit("(f4[:, ::1], f4[:, ::1], i8)", **OPTIONS)
def by_column(top: np.ndarray, bottom: np.ndarray, most: int) -> Rows | None:
    """`by_row` for the transpose of `top` above `bottom`, without making either."""
    width, room = top.shape[1], most + len(top) + len(bottom) + 8
    starts = np.zeros(width + 1, np.int64)
    where, what = np.empty(room, np.int32), np.empty(room, np.float32)
    top_bytes, bottom_bytes = _column_bytes(top), _column_bytes(bottom)
    found = 0
    for column in range(u8(width)):
        for block in range(u8(len(top_bytes))):
            byte = u8(top_bytes[block, column])
            store_positions(where, found, _POSITIONS, byte, 8 * np.int64(block))
            found += _COUNTS[byte]
        for k in range(u8(starts[column]), u8(found)):
            what[k] = top[u8(where[k]), column]
        from_top = found
        for block in range(u8(len(bottom_bytes))):
            byte = u8(bottom_bytes[block, column])
            store_positions(where, found, _POSITIONS, byte, len(top) + 8 * np.int64(block))
            found += _COUNTS[byte]
        for k in range(u8(from_top), u8(found)):
            what[k] = bottom[u8(where[k] - len(top)), column]
        if found > most:
            return None
        starts[column + u8(1)] = found
    return starts, where[:found], what[:found]

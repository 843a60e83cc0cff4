"""Ranking by sorting one integer for each item, which NumPy does with SIMD.

From the top, its bits are the first pass's rank (16), the value (32) and the item's index (16).
"""

import numpy as np
from numba import njit

from explorer.engine.compiled.options import OPTIONS


@njit("void(i4[:, ::1], i8[:, ::1])", **OPTIONS)
def pack(float_bits: np.ndarray, packed: np.ndarray) -> None:
    for row in range(packed.shape[0]):
        for i in range(packed.shape[1]):
            bits = np.int64(float_bits[row, i])
            ordered = -(bits & 0x7FFFFFFF) if bits < 0 else bits
            packed[row, i] = ((ordered + (1 << 31)) << 16) | i


@njit("void(i8[:, ::1], i8[:, ::1])", **OPTIONS)
def repack_by_column(sorted_rows: np.ndarray, packed: np.ndarray) -> None:
    """Move each item to its column's row of `packed`, with its rank on top."""
    for row in range(sorted_rows.shape[0]):
        rank, previous = 0, -1
        for position in range(sorted_rows.shape[1]):
            item = sorted_rows[row, position]
            if item >> 16 != previous:
                rank, previous = position, item >> 16
            packed[item & 0xFFFF, row] = (rank << 48) | (previous << 16) | row


@njit("void(i8[:, ::1], f4[::1], f8[::1], f4[:, :])", **OPTIONS)
def unpack_targets(
    sorted_rows: np.ndarray, table: np.ndarray, totals: np.ndarray, targets: np.ndarray
) -> None:
    count = sorted_rows.shape[1]
    for row in range(sorted_rows.shape[0]):
        items = sorted_rows[row]
        first = 0
        for stop in range(1, count + 1):
            if stop < count and items[stop] >> 16 == items[first] >> 16:
                continue
            if stop == first + 1:
                targets[row, items[first] & 0xFFFF] = table[first]
            else:
                shared = (totals[stop] - totals[first]) / (stop - first)
                for position in range(first, stop):
                    targets[row, items[position] & 0xFFFF] = shared
            first = stop

"""Ranking by sorting one 32-bit key for each item, which NumPy does with SIMD.

From the top, a key's bits are the first pass's rank (if any), the value made coarse, and the
item's index. Items whose keys differ only in the index are then ordered by their exact values,
so the coarseness costs time and never changes a result.
"""

import numpy as np
from numba import njit

from explorer.engine.kernels.compiled.options import OPTIONS
from explorer.engine.kernels.compiled.vectors import transpose_block

u4, u8, f4 = np.uint32, np.uint64, np.float32  # unsigned indices spare the check for negatives
BAND = 64  # columns that are transposed together, within the cache
SHORT_RUN = 32  # the most items that are sorted by insertion


@njit("void(f4[:, ::1], f4, f4, f4, u4, b1, u4[:, ::1])", **OPTIONS)
def pack(
    values: np.ndarray,
    lowest: float,
    scale: float,
    top: float,
    index_bits: int,
    by_column: bool,
    keys: np.ndarray,
) -> None:
    """Keys with values from 0 to `top`. An item's index is its row if columns will be sorted."""
    for row in range(len(keys)):
        for i in range(keys.shape[1]):
            level = (values[row, i] - lowest) * scale
            level = level if level < top else top
            keys[row, i] = u4(u4(np.int32(level)) << index_bits) | u4(row if by_column else i)


@njit("void(f4[:, ::1], u4, u4[:, ::1])", **OPTIONS)
def add_ranks(ranks: np.ndarray, shift: int, keys: np.ndarray) -> None:
    for row in range(len(keys)):
        for i in range(keys.shape[1]):
            keys[row, i] |= u4(u4(np.int32(ranks[row, i])) << shift)


@njit("void(u4[:, ::1], u4[:, ::1], i8, i8)", **OPTIONS)
def transpose(source: np.ndarray, out: np.ndarray, first: int, stop: int) -> None:
    """out[first:stop] = source.T[first:stop]"""
    height, width = source.shape
    whole_stop, whole_height = stop - (stop - first) % 8, height - height % 8
    for band in range(first, whole_stop, BAND):
        for i in range(0, whole_height, 8):
            for row in range(band, min(band + BAND, whole_stop), 8):
                transpose_block(source, i * width + row, width, out, row * height + i, height)
    for row in range(first, stop):
        for i in range(whole_height if row < whole_stop else 0, height):
            out[row, i] = source[i, row]


@njit(inline="always", **OPTIONS)
def _sort_together(items: np.ndarray, values: np.ndarray, first: int, stop: int) -> None:
    """Shell's sort, by value. For the usual two or three items it is one pass of insertion."""
    gap = 1
    while gap * SHORT_RUN < stop - first:
        gap = 3 * gap + 1
    while gap:
        for unsorted in range(first + gap, stop):
            item, value, at = items[unsorted], values[unsorted], unsorted
            while at >= first + gap and values[at - gap] > value:
                items[at], values[at] = items[at - gap], values[at - gap]
                at -= gap
            items[at], values[at] = item, value
        gap //= 3


@njit("void(u4[:, ::1], u4, f4[:, :], f4[::1], f8[::1], f4[:, ::1])", **OPTIONS)
def unpack(
    sorted_keys: np.ndarray,
    index_bits: int,
    values: np.ndarray,
    table: np.ndarray,
    totals: np.ndarray,
    out: np.ndarray,
) -> None:
    """Give each item the table's entry for its position in its row.

    Equal items share their entries' mean, from the running `totals`. With no totals they all
    get the first of their entries.
    """
    count, mask = sorted_keys.shape[1], u4((1 << index_bits) - 1)
    exact, clashes = np.empty(count, np.float32), np.empty(count, np.int64)
    for row in range(len(sorted_keys)):
        keys, results = sorted_keys[row], out[row]
        for position in range(count):
            results[keys[position] & mask] = table[position]
        # Listing the clashes first, without a branch, is quicker than guessing at each item.
        found = stop = 0
        for position in range(count - 1):
            clashes[u8(found)] = position
            found += keys[position] ^ keys[position + 1] <= mask
        for clash in range(found):
            first = clashes[clash]
            if first < stop:
                continue
            stop = first + 2
            while stop < count and keys[stop] ^ keys[first] <= mask:
                stop += 1
            for position in range(first, stop):
                exact[position] = values[row, keys[position] & mask]
            _sort_together(keys, exact, first, stop)
            for end in range(first + 1, stop + 1):
                if end < stop and exact[end] == exact[first]:
                    continue
                shared = table[first]
                if len(totals) and end > first + 1:
                    shared = f4((totals[end] - totals[first]) / (end - first))
                for position in range(first, end):
                    results[keys[position] & mask] = shared
                first = end

"""Ranking by sorting one 32-bit key for each item.

A line is a row or a column that is ranked. Lines lie side by side in a band, one in each lane of a
vector. A sorting network makes the same comparisons for any keys, so it sorts them all at once.

From the top, a key's bits are the first pass's rank (if any), the value made coarse, and the
item's index. Items whose keys differ only in the index are then ordered by their exact values,
so the coarseness costs time and never changes a result.
"""

import numpy as np

from explorer.engine.kernels.compiled.blocks import copy_block
from explorer.engine.kernels.compiled.options import inlined, loop
from explorer.engine.kernels.compiled.vectors import WIDE, put_in_order

u4, u8, f4 = np.uint32, np.uint64, np.float32  # unsigned indices spare the check for negatives
MAX_VALUE_BITS = 22  # a float32 counts this far exactly
SHORT_RUN = 32  # the most items that are sorted by insertion


@inlined
def _bits_for(count: int) -> int:
    bits = 0
    while 1 << bits < count:
        bits += 1
    return bits


@inlined
def _bits_of(value: float) -> np.int32:
    return f4(value).view(np.int32)


@loop("UniTuple(f4, 2)(f4[::1])")
def _extremes(values: np.ndarray) -> tuple[np.float32, np.float32]:
    """By way of integers that have the values' order, since only those loops vectorise."""
    low, high = np.int32(2**31 - 1), np.int32(-(2**31))
    for i in range(len(values)):
        bits = _bits_of(values[i])
        ordered = np.int32(bits ^ 0x7FFFFFFF if bits < 0 else bits)
        low, high = min(low, ordered), max(high, ordered)
    return (
        np.int32(low ^ 0x7FFFFFFF if low < 0 else low).view(f4),
        np.int32(high ^ 0x7FFFFFFF if high < 0 else high).view(f4),
    )


@loop("void(f4[::1], f4[::1], u4, u4, u4[::1])")
def _pack(
    values: np.ndarray, ranks: np.ndarray, rank_bits: int, index_bits: int, keys: np.ndarray
) -> None:
    low, high = _extremes(values)
    # Probabilities crowd near 0. Their bits, read as integers, spread out like logarithms.
    by_bits = low > 0
    if by_bits:
        low, high = f4(_bits_of(low)), f4(_bits_of(high))
    top = f4(2 ** min(32 - index_bits - rank_bits, MAX_VALUE_BITS) - 1)
    scale = top / (high - low) if high - low > 1e-30 else f4(0)
    rank_shift = u4(min(32 - rank_bits, 31))  # with no bits for them, the ranks are all 0
    for i in range(len(keys)):
        level = ((f4(_bits_of(values[i])) if by_bits else values[i]) - low) * scale
        level = level if level < top else top
        rank = u4(u4(np.int32(ranks[i])) << rank_shift)
        keys[i] = rank | u4(u4(np.int32(level)) << index_bits) | u4(u4(i) // u4(WIDE))


@inlined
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


@loop("void(u4[::1], u4, i8, f4[::1], f4[::1], f8[::1], f4[::1])")
def _unpack(
    sorted_keys: np.ndarray,
    index_bits: int,
    lines: int,
    values: np.ndarray,
    table: np.ndarray,
    totals: np.ndarray,
    out: np.ndarray,
) -> None:
    count, mask = len(table), u4((1 << index_bits) - 1)
    for position in range(count):
        entry = table[position]
        for lane in range(WIDE):
            out[u8((sorted_keys[u8(position * WIDE + lane)] & mask) * WIDE + lane)] = entry

    clashes = np.zeros((count, WIDE), np.bool_)  # with the next key in the line
    flags, nexts = clashes.reshape(-1), sorted_keys[WIDE:]
    for i in range(len(nexts)):
        flags[i] = u4(sorted_keys[i] ^ nexts[i]) <= mask
    eights = flags.view(np.uint64).reshape(count, WIDE // 8)
    items, exact = np.empty(count, np.int64), np.empty(count, np.float32)
    for start in range(count):
        for lane in range(lines if eights[start, 0] | eights[start, -1] else 0):
            if not clashes[start, lane]:
                continue
            first, stop = start, start + 1
            while clashes[stop - 1, lane]:
                clashes[stop - 1, lane] = False
                stop += 1
            for position in range(first, stop):
                item = (sorted_keys[position * WIDE + lane] & mask) * WIDE + lane
                items[position], exact[position] = item, values[item]
            _sort_together(items, exact, first, stop)
            for end in range(first + 1, stop + 1):
                if end < stop and exact[end] == exact[first]:
                    continue
                shared = table[first]
                if len(totals) and end > first + 1:
                    shared = f4((totals[end] - totals[first]) / (end - first))
                for position in range(first, end):
                    out[items[position]] = shared
                first = end


@loop("void(f4[:, ::1], f4[:, ::1], b1, u2[:, ::1], f4[::1], f8[::1], f4[:, ::1], i8, i8)")
def rank_lines(
    values: np.ndarray,
    ranks: np.ndarray,
    by_row: bool,
    network: np.ndarray,
    table: np.ndarray,
    totals: np.ndarray,
    out: np.ndarray,
    first_band: int,
    stop_band: int,
) -> None:
    """Give each item of those bands the table's entry for its position in its sorted line.

    `ranks` within the rows, unless empty, decide before the values. Equal items share their
    entries' mean, from the running `totals`. With no totals they all get the first entry.
    """
    count, all_lines = len(table), values.shape[0 if by_row else 1]
    index_bits, rank_bits = _bits_for(count), _bits_for(ranks.shape[1])
    space = np.zeros(4 * count * WIDE + WIDE, np.float32)
    aligned = space[WIDE - np.int64(space.ctypes.data // 4 % WIDE) :][: 4 * count * WIDE]
    bands, flat = aligned.reshape(4, count, WIDE), aligned.reshape(4, -1)
    keys = flat[3].view(np.uint32)
    for first in range(first_band * WIDE, stop_band * WIDE, WIDE):
        lines = min(WIDE, all_lines - first)
        corner, shape = ((first, 0), (lines, count)) if by_row else ((0, first), (count, lines))
        copy_block(values, corner, shape, by_row, bands[0], (0, 0))
        if rank_bits:
            copy_block(ranks, corner, shape, by_row, bands[1], (0, 0))
        _pack(flat[0], flat[1], rank_bits, index_bits, keys)
        for pair in range(len(network)):
            put_in_order(keys, network[pair, 0] * WIDE, network[pair, 1] * WIDE)
        _unpack(keys, index_bits, lines, flat[0], table, totals, flat[2])
        copy_block(bands[2], (0, 0), (count, lines), by_row, out, corner)

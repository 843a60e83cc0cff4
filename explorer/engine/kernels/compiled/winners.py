"""Each unit's best few examples, by their ranks across units, without ranking the rest."""

import numpy as np

from explorer.engine.kernels.compiled.options import inlined, loop

u8 = np.uint64  # an unsigned index spares Numba's check for a negative one


@inlined
def _key(ordered: np.ndarray, least_rank: int, value: float, bits: int) -> int | np.int64:
    """The value's rank in its row above its own bits, which are flipped to sort as it does."""
    if least_rank and ordered[least_rank - 1] == value:  # equals share their lowest rank
        return -1
    rank, size = u8(least_rank), u8(len(ordered) - least_rank)
    while size > u8(1):
        half = size >> u8(1)
        rank += half * u8(ordered[rank + half - u8(1)] < value)
        size -= half
    return (np.int64(rank) << 32) + (1 << 31) + (bits ^ ((bits >> 31) & 0x7FFFFFFF))


@inlined
def _replace_least(heap: np.ndarray, size: int, key: int | np.int64) -> None:
    """`heap` has a spare item past `size`, which is larger than any key."""
    at, child = u8(0), u8(1)
    while child < u8(size):
        child += u8(heap[child + u8(1)] < heap[child])
        if key <= heap[child]:
            break
        heap[at] = heap[child]
        at, child = child, u8(2) * child + u8(1)
    heap[at] = key


@loop("void(f4[:, ::1], f4[:, ::1], i8[::1], b1[:, ::1], i8, i8)")
def mark(
    z: np.ndarray, ordered: np.ndarray, counts: np.ndarray, out: np.ndarray, first: int, stop: int
) -> None:
    """Mark `counts` items in each of those columns, and any that tie with the last of them.

    `ordered` is z with its rows sorted. A column keeps its best keys in a heap, whose least has
    the rank `bars`, so one look in `ordered` rules out nearly every other item.
    """
    bits, width, counts = z.view(np.int32), stop - first, counts[first:stop]
    heaps = np.full((width, counts.max() + 1), np.iinfo(np.int64).max)
    for j in range(width):
        heaps[j, : counts[j]] = 0
    bars = np.where(counts > 0, 0, z.shape[1] - 1).astype(np.uint32)
    hopeful = np.empty(width, np.uint32)
    for is_marking in (False, True):
        for i in range(len(z)):
            values, row, found = z[i, first:stop], ordered[i], u8(0)
            for j in range(width):
                hopeful[found] = j
                found += u8(values[j] >= row[bars[j]])
            for j in hopeful[:found]:
                key = _key(row, bars[j], values[j], bits[i, first + j])
                if is_marking:
                    out[i, first + j] = key >= heaps[j, 0]
                elif key > heaps[j, 0]:
                    _replace_least(heaps[j], counts[j], key)
                    bars[j] = heaps[j, 0] >> 32

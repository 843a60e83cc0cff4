"""Eq. 11 for NumPy, several times faster than `argsort` and with the same result.

Each value and its index are packed into one 64-bit integer, which NumPy sorts with SIMD.
"""

import numpy as np

from explorer.engine.ranking import summed_targets, target_table

# A packed item is: first-pass rank (16 bits), value (32 bits), index (16 bits).
MAX_ITEMS = 1 << 15


def packed_targets(values: np.ndarray, mu: float, axes: tuple[int, ...]) -> np.ndarray:
    keys = _ordered_bits(values)
    if len(axes) == 2:
        places, tied, first, _ = _sort_rows(keys, values.shape[1], 1)
        ranks = np.empty(values.size, np.int64)
        ranks[places] = np.arange(values.shape[1]) << 48
        ranks[places.flat[tied]] = first << 48
        keys += ranks.reshape(values.shape)

    if axes[-1] == 0:
        places, tied, first, stop = _sort_rows(keys.T, 1, values.shape[1])
    else:
        places, tied, first, stop = _sort_rows(keys, values.shape[1], 1)
    count = places.shape[1]
    totals = summed_targets(np, count, mu)
    targets = np.empty(values.size, np.float32)
    targets[places] = target_table(count, mu).astype(np.float32)
    targets[places.flat[tied]] = (totals[stop] - totals[first]) / (stop - first)
    return targets.reshape(values.shape)


def _ordered_bits(values: np.ndarray) -> np.ndarray:
    """Integers in the same order as the float32 values, shifted to leave room for an index."""
    bits = np.add(values, np.float32(0), order="C").view(np.int32)  # adding 0 turns −0 into +0
    flip = bits >> 31
    flip &= 0x7FFFFFFF
    bits ^= flip
    keys = bits.astype(np.int64)
    keys <<= 16
    return keys


def _sort_rows(
    keys: np.ndarray, row_stride: int, item_stride: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Sort each row. Gives the flat place that each sorted item came from, then its ties."""
    rows, count = keys.shape
    packed = np.add(keys, np.arange(count), order="C")
    packed.sort(axis=1)
    places = packed & 0xFFFF
    if item_stride != 1:
        places *= item_stride
    places += np.arange(rows)[:, None] * row_stride
    packed >>= 16
    return places, *_ties(packed.ravel(), count)


def _ties(sorted_keys: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The few items that equal a neighbour, each with its group's positions [first, stop)."""
    equals_next = sorted_keys[:-1] == sorted_keys[1:]
    equals_next[count - 1 :: count] = False
    pairs = np.flatnonzero(equals_next)
    if not pairs.size:
        return pairs, pairs, pairs
    breaks = np.flatnonzero(np.diff(pairs) > 1)
    starts = np.append(pairs[0], pairs[breaks + 1])
    sizes = np.append(pairs[breaks], pairs[-1]) + 2 - starts
    first = np.repeat(starts % count, sizes)
    return np.union1d(pairs, pairs + 1), first, first + np.repeat(sizes, sizes)

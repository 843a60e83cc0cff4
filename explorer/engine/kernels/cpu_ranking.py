"""Eq. 11 on the CPU, exactly: the passes round the loops of `compiled/ranking.py`."""

from functools import lru_cache, partial
from types import ModuleType

import numpy as np

from explorer.engine.ranking import summed_targets, target_table
from explorer.engine.threads import in_parts

MAX_RANKED = 1 << 15  # a rank and an index must fit one key
THREAD_ITEMS = 30_000  # items to sort that are worth waking a thread for
CACHED_RUN = 512  # the items of a line that are sorted at a time, within the fastest cache
_NO_RANKS, _NO_TOTALS = np.empty((0, 0), np.float32), np.empty(0)


def ranked_targets(
    loops: ModuleType, values: np.ndarray, mu: float, axes: tuple[int, ...]
) -> np.ndarray:
    values = np.ascontiguousarray(values)

    def along(axis: int, ranks: np.ndarray, table: np.ndarray, totals: np.ndarray) -> np.ndarray:
        out, network = np.empty(values.shape, np.float32), sorting_network(len(table))
        work = partial(loops.rank_lines, values, ranks, axis == 1, network, table, totals, out)
        in_parts(work, -(-values.shape[1 - axis] // loops.WIDE), values.size // THREAD_ITEMS)
        return out

    ranks, count = _NO_RANKS, values.shape[axes[-1]]
    if len(axes) == 2:
        ranks = along(1, ranks, np.arange(values.shape[1], dtype=np.float32), _NO_TOTALS)
    table = target_table(count, mu).astype(np.float32)
    return along(axes[-1], ranks, table, summed_targets(np, count, mu))


@lru_cache(maxsize=16)
def sorting_network(count: int) -> np.ndarray:
    """Batcher's odd–even merge sort: putting each pair of places in order sorts any items."""
    levels = [np.empty((0, 3), np.int32)]
    for power in range((count - 1).bit_length()):
        run = 1 << power  # sorted runs of this length are merged, two by two
        for gap in (run >> halvings for halvings in range(power + 1)):
            low = np.arange(count - gap, dtype=np.int32)
            is_in_one_merge = low // (2 * run) == (low + gap) // (2 * run)
            low = low[is_in_one_merge & (low // gap % 2 == (gap < run))]
            end_of_merge = low | (max(2 * run, CACHED_RUN) - 1)
            levels.append(np.stack([low, low + gap, end_of_merge], axis=1))
    pairs = np.concatenate(levels)
    return np.ascontiguousarray(pairs[np.argsort(pairs[:, 2], kind="stable"), :2], np.uint16)

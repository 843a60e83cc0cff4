"""Eq. 11 on the CPU, exactly: the passes round the loops of `compiled/ranking.py`."""

import math
from functools import partial
from types import ModuleType

import numpy as np

from explorer.engine.ranking import summed_targets, target_table
from explorer.engine.threads import in_parts

MAX_RANKED = 1 << 15  # a rank and an index must fit one key
MAX_VALUE_BITS = 22  # a float32 counts this far exactly
THREAD_ITEMS = 30_000  # items to sort that are worth waking a thread for


def ranked_targets(
    loops: ModuleType, values: np.ndarray, mu: float, axes: tuple[int, ...]
) -> np.ndarray:
    ranking, ranks = _Ranking(loops, np.ascontiguousarray(values)), None
    if len(axes) == 2:
        ranks = ranking.along(1, np.arange(values.shape[1], dtype=np.float32), np.empty(0))
    count = values.shape[axes[-1]]
    table = target_table(count, mu).astype(np.float32)
    return ranking.along(axes[-1], table, summed_targets(np, count, mu), ranks)


class _Ranking:
    def __init__(self, loops: ModuleType, values: np.ndarray) -> None:
        self._loops, self._values = loops, values
        self._keys = np.empty(values.shape, np.uint32)
        self._parts = values.size // THREAD_ITEMS
        # Probabilities crowd near 0. Their bits, read as integers, spread out like logarithms.
        self._spread = values
        self._lowest = float(values.min())
        if self._lowest > 0:
            self._spread = values.view(np.int32).astype(np.float32)
            self._lowest = float(self._spread.min())
        self._range = float(self._spread.max()) - self._lowest

    def along(
        self, axis: int, table: np.ndarray, totals: np.ndarray, ranks: np.ndarray | None = None
    ) -> np.ndarray:
        """Each item's entry in `table`. `ranks` decide before the values, and are overwritten."""
        loops, values, keys = self._loops, self._values, self._keys
        index_bits = (values.shape[axis] - 1).bit_length()
        rank_bits = 0 if ranks is None else (values.shape[1] - 1).bit_length()
        top = 2 ** min(32 - index_bits - rank_bits, MAX_VALUE_BITS) - 1
        scale = top / self._range if 1e-30 < self._range < math.inf else 0
        loops.pack(self._spread, self._lowest, scale, top, index_bits, axis == 0, keys)
        if ranks is not None:
            loops.add_ranks(ranks, 32 - rank_bits, keys)
        out = np.empty(values.shape, np.float32) if ranks is None else ranks

        rows, exact, results = keys, values, out
        if axis == 0:
            rows, exact = np.empty(values.shape[::-1], np.uint32), values.T
            results = out.reshape(rows.shape)

        def rank(first: int, stop: int) -> None:
            if axis == 0:
                loops.transpose(keys, rows, first, stop)
            part = slice(first, stop)
            rows[part].sort(axis=1)
            loops.unpack(rows[part], index_bits, exact[part], table, totals, results[part])

        in_parts(rank, len(rows), self._parts)
        if axis == 1:
            return results
        # The keys are spent, so their memory takes the results the right way round.
        in_parts(partial(loops.transpose, results.view(np.uint32), keys), len(keys), self._parts)
        return keys.view(np.float32)

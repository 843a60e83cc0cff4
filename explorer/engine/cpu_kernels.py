"""NumPy's fast paths: they skip the data's zeros, fuse the update and rank packed integers."""

from functools import cache
from types import ModuleType

import numpy as np

from explorer.engine import Array
from explorer.engine.kernels import Kernels
from explorer.engine.ranking import summed_targets, target_table

# The choice of path depends on the arrays alone, never on timing, so that runs repeat exactly.
SMALL = 4096  # an array with fewer items is not worth loading Numba for
SPARSE = 0.4  # with a larger share of non-zeros, the dense product wins
MAX_RANKED = 1 << 15  # a rank must fit its share of a packed integer


@cache
def compiled_loops() -> ModuleType:
    """Loaded on the first training step. Drawing an untrained model never waits for it."""
    from explorer.engine import compiled

    return compiled


class CpuKernels(Kernels):
    def __init__(self) -> None:
        super().__init__(np)

    def product(self, v: Array, right: Array, out: Array = None) -> Array:
        if v.size < SMALL or right.shape[1] < compiled_loops().TILE:
            return super().product(v, right, out)
        if compiled_loops().count_nonzero(v.ravel("K")) > SPARSE * v.size:
            return super().product(v, right, out)
        out = np.empty((len(v), right.shape[1]), np.float32) if out is None else out
        is_transposed = not right.flags.c_contiguous
        compiled_loops().sparse_product(v, right.T if is_transposed else right, is_transposed, out)
        return out

    def random_words(self, count: int, key: int) -> Array:
        if count < SMALL:
            return super().random_words(count, key)
        words = np.empty(count, np.uint64)
        compiled_loops().split_mix(np.uint64(key), words)
        return words

    def rank_targets(self, values: Array, mu: float, axes: tuple[int, ...]) -> Array:
        if values.size < SMALL or max(values.shape) > MAX_RANKED:
            return super().rank_targets(values, mu, axes)
        loops = compiled_loops()
        rows = np.ascontiguousarray(values.T if axes[0] == 0 else values)
        packed = np.empty(rows.shape, np.int64)
        loops.pack(rows.view(np.int32), packed)
        packed.sort(axis=1)
        if len(axes) == 2:
            by_example, packed = packed, np.empty(values.shape[::-1], np.int64)
            loops.repack_by_column(by_example, packed)
            packed.sort(axis=1)

        count = packed.shape[1]
        table, totals = target_table(count, mu).astype(np.float32), summed_targets(np, count, mu)
        targets = np.empty(values.shape, np.float32)
        loops.unpack_targets(packed, table, totals, targets.T if axes[-1] == 0 else targets)
        return targets

    def ascend(
        self,
        values: Array,
        velocity: Array,
        change: Array,
        momentum: float,
        decay: float,
        decayed: int,
    ) -> None:
        if values.size < SMALL:
            super().ascend(values, velocity, change, momentum, decay, decayed)
            return
        for part, rate in (slice(decayed), decay), (slice(decayed, None), 0):
            compiled_loops().ascend(values[part], velocity[part], change[part], momentum, rate)

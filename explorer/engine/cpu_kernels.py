"""NumPy's fast paths: they skip the data's zeros, fuse the update and rank packed integers."""

from contextlib import AbstractContextManager, nullcontext
from functools import cache, partial
from types import ModuleType

import numpy as np

from explorer.engine import Array
from explorer.engine.kernels import Kernels
from explorer.engine.ranking import summed_targets, target_table
from explorer.engine.threads import ONE_BLAS_THREAD, in_parts

# The choice of path depends on the arrays alone, never on timing, so that runs repeat exactly.
SMALL = 4096  # an array with fewer items is not worth loading Numba for
SPARSE = 0.4  # with a larger share of non-zeros, the dense product wins
MAX_RANKED = 1 << 15  # a rank must fit its share of a packed integer
THREAD_PRODUCTS = 4_000_000  # multiplications that are worth waking a thread for
THREAD_ITEMS = 30_000  # and items to sort
BLAS_THREAD_PRODUCTS = 16_000_000  # and those worth the risk that the BLAS waits for a busy core


@cache
def compiled_loops() -> ModuleType:
    """Loaded on the first training step. Drawing an untrained model never waits for it."""
    from explorer.engine import compiled

    return compiled


def _may_skip_zeros(v: Array, right: Array) -> bool:
    return (
        v.size >= SMALL and v.flags.c_contiguous and right.shape[1] >= compiled_loops().product.TILE
    )


def _sparse_product(left: tuple[Array, Array, Array], right: Array, out: Array) -> Array:
    loops, width = compiled_loops().product, right.shape[1]
    starts, where, _ = left
    out = np.empty((len(starts) - 1, width), np.float32) if out is None else out
    is_transposed = not right.flags.c_contiguous
    work = partial(loops.multiply, *left, right.T if is_transposed else right, is_transposed, out)
    multiplications = len(where) * width + 4 * right.size
    in_parts(work, -(-width // loops.TILE), multiplications // THREAD_PRODUCTS)
    return out


class CpuKernels(Kernels):
    def __init__(self) -> None:
        super().__init__(np)

    def threads_for(self, multiplications: int) -> AbstractContextManager[None]:
        """Beside a browser or another kernel, waiting makes a small step many times slower."""
        return ONE_BLAS_THREAD if multiplications < BLAS_THREAD_PRODUCTS else nullcontext()

    def activate(self, inputs: Array, bias: Array) -> Array:
        if inputs.size < SMALL:
            return super().activate(inputs, bias)
        result = np.empty_like(inputs)
        compiled_loops().elementwise.activate(inputs, bias, result)
        return result

    def softplus_sums(self, inputs: Array, scale: float) -> Array:
        if inputs.size < SMALL:
            return super().softplus_sums(inputs, scale)
        return compiled_loops().softplus.row_sums(np.ascontiguousarray(inputs), np.float32(scale))

    def flipped_softplus_sums(self, inputs: Array, v: Array, weights: Array) -> Array:
        if len(v) * weights.size < 100 * SMALL:
            return super().flipped_softplus_sums(inputs, v, weights)
        loop, out = compiled_loops().softplus.flipped_sums, np.empty(v.shape)

        def work(first: int, stop: int) -> None:
            loop(inputs[first:stop], v[first:stop], weights, out[first:stop])

        in_parts(work, len(v), len(v) * weights.size // THREAD_PRODUCTS)
        return out

    def product(self, v: Array, right: Array, out: Array = None) -> Array:
        if _may_skip_zeros(v, right) and (
            left := compiled_loops().nonzeros.by_row(v, int(SPARSE * v.size))
        ):
            return _sparse_product(left, right, out)
        return super().product(v, right, out)

    def lone_product(self, left: Array, right: Array) -> Array:
        """Avoids the BLAS, whose threads would spin beside ours for the next twenty steps."""
        if not _may_skip_zeros(left, right):
            return super().product(left, right)
        return _sparse_product(compiled_loops().nonzeros.by_row(left, left.size), right, None)

    def stacked_product(self, top: Array, bottom: Array, right: Array, out: Array) -> None:
        most = int(SPARSE * (top.size + bottom.size))
        if _may_skip_zeros(top, right) and (
            left := compiled_loops().nonzeros.by_column(top, bottom, most)
        ):
            _sparse_product(left, right, out)
        else:
            super().stacked_product(top, bottom, right, out)

    def contrast_means(self, positive: Array, negative: Array, rate: float, out: Array) -> None:
        if positive.size < SMALL or not positive.flags.c_contiguous:
            super().contrast_means(positive, negative, rate, out)
        else:
            compiled_loops().elementwise.contrast_means(positive, negative, rate, out)

    def bernoulli(self, probabilities: Array, key: int) -> Array:
        if probabilities.size < SMALL:
            return super().bernoulli(probabilities, key)
        halves = self.random_words((probabilities.size + 1) // 2, key).view(np.uint32)
        states = np.empty(probabilities.shape, np.float32)
        compiled_loops().elementwise.bernoulli(halves, probabilities.ravel(), states.ravel())
        return states

    def random_words(self, count: int, key: int) -> Array:
        if count < SMALL:
            return super().random_words(count, key)
        words = np.empty(count, np.uint64)
        compiled_loops().elementwise.split_mix(np.uint64(key), words)
        return words

    def rank_targets(self, values: Array, mu: float, axes: tuple[int, ...]) -> Array:
        if values.size < SMALL or max(values.shape) > MAX_RANKED:
            return super().rank_targets(values, mu, axes)
        loops, parts = compiled_loops().ranking, values.size // THREAD_ITEMS
        rows = np.ascontiguousarray(values.T if axes[0] == 0 else values)
        packed = np.empty(rows.shape, np.int64)
        loops.pack(rows.view(np.int32), packed)
        if len(axes) == 2:
            in_parts(lambda first, stop: packed[first:stop].sort(axis=1), len(packed), parts)
            by_example, packed = packed, np.empty(values.shape[::-1], np.int64)
            loops.repack_by_column(by_example, packed)

        count = len(packed[0])
        table, totals = target_table(count, mu).astype(np.float32), summed_targets(np, count, mu)
        targets = np.empty(values.shape, np.float32)
        target_rows = targets.T if axes[-1] == 0 else targets

        def last_pass(first: int, stop: int) -> None:
            packed[first:stop].sort(axis=1)
            loops.unpack_targets(packed[first:stop], table, totals, target_rows[first:stop])

        in_parts(last_pass, len(packed), parts)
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
            compiled_loops().elementwise.ascend(
                values[part], velocity[part], change[part], momentum, rate
            )

"""The CPU's fast paths: the passes round the compiled loops in `compiled/`."""

from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from functools import cache, lru_cache, partial
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING

import numpy as np

from explorer.engine import Array
from explorer.engine.kernels.generic import Kernels, T
from explorer.engine.kernels.trials import (
    Trials,
    autoencoder_trials,
    free_energy_trials,
    rbm_trials,
    verified,
)
from explorer.engine.ranking import summed_targets, target_table
from explorer.engine.threads import ONE_BLAS_THREAD, handed_on, in_parts

if TYPE_CHECKING:
    from explorer.engine.kernels.compiled.nonzeros import Listed
    from explorer.engine.kernels.compiled.product import Term
MAX_RANKED = 1 << 15  # a rank and an index must fit one key
THREAD_ITEMS = 30_000  # items to sort that are worth waking a thread for
CACHED_RUN = 512  # the items of a line that are sorted at a time, within the fastest cache
_NO_RANKS, _NO_TOTALS = np.empty((0, 0), np.float32), np.empty(0)
# The choice of path depends on the arrays alone, never on timing, so that runs repeat exactly.
SMALL = 2048  # an array with fewer items is not worth loading Numba for
SPARSE = 0.4  # with a larger share of non-zeros, the dense product wins
FEW_WANTED = 0.12  # and with a larger share of its results wanted
SAMPLE_EVERY = 61  # a prime, so that a sample seldom follows a matrix's columns
THREAD_PRODUCTS = 4_000_000  # multiplications that are worth waking a thread for
BLAS_THREAD_PRODUCTS = 16_000_000  # and those worth the risk that the BLAS waits for a busy core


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


@cache
def compiled_loops() -> ModuleType:
    """Loaded on the first training step. Drawing an untrained model never waits for it."""
    from explorer.engine.kernels import compiled

    return compiled


@cache
def _further_loops(name: str) -> ModuleType:
    """Return a module of loops that training an RBM does not need, compiled on first use."""
    return import_module(f"explorer.engine.kernels.compiled.{name}")


@cache
def loops_agree(trials: Trials) -> bool:
    """Load the loops that `trials` runs, and return whether they match the plain formulas."""
    return bool(verified(partial(CpuKernels, is_on_trial=True), trials, "compiled"))


def _writable_rows(matrix: Array) -> Array:
    """Return the matrix, or a copy of it, in the one layout that the loops are compiled for."""
    return np.require(matrix, np.float32, ["C_CONTIGUOUS", "WRITEABLE"])


def _listed(left: Array, most: float, is_transposed: bool = False) -> "Listed | None":
    """None if `left` has more than `most` non-zeros."""
    return compiled_loops().nonzeros.listed(_writable_rows(left), is_transposed, int(most))


def _sparse_product(left: "Listed", right: Array, out: Array) -> Array:
    out = np.empty((left[0].shape[1] - 1, right.shape[1]), np.float32) if out is None else out
    is_transposed = not right.flags.c_contiguous
    _sum_products(((*left, right.T if is_transposed else right, 1.0),), is_transposed, out)
    return out


def _sum_products(terms: tuple["Term", ...], is_transposed: bool, out: Array) -> None:
    loops, width = compiled_loops().product, out.shape[1]
    multiplications = sum(len(where) * width + 4 * right.size for _, where, _, right, _ in terms)
    work = partial(loops.multiply, terms, is_transposed, out)
    in_parts(work, -(-width // loops.TILE), multiplications // THREAD_PRODUCTS)


class CpuKernels(Kernels):
    def __init__(self, is_on_trial: bool = False) -> None:
        """Kernels that are on trial use the loops unchecked, so that those can be checked."""
        super().__init__(np)
        self._is_on_trial = is_on_trial

    def _uses_loops(self, items: int, trials: Trials = rbm_trials) -> bool:
        """Return whether so many items are worth the loops of `trials`, and those are right."""
        return items >= SMALL and (self._is_on_trial or loops_agree(trials))

    def _may_skip_zeros(self, v: Array, right: Array) -> bool:
        return (
            self._uses_loops(v.size)
            and v.flags.c_contiguous
            and right.shape[1] >= compiled_loops().product.TILE
        )

    def threads_for(self, multiplications: int) -> AbstractContextManager[None]:
        """Beside a browser or another kernel, waiting makes a small step many times slower."""
        return ONE_BLAS_THREAD if multiplications < BLAS_THREAD_PRODUCTS else nullcontext()

    def meanwhile(self, work: Callable[[], T]) -> Callable[[], T]:
        return handed_on(work) or super().meanwhile(work)

    def activate(self, inputs: Array, bias: Array) -> Array:
        if not self._uses_loops(inputs.size):
            return super().activate(inputs, bias)
        result = np.empty_like(inputs)
        compiled_loops().elementwise.activate(inputs, bias, result)
        return result

    def softplus_sums(self, inputs: Array, scale: float) -> Array:
        if not self._uses_loops(inputs.size, free_energy_trials):
            return super().softplus_sums(inputs, scale)
        return _further_loops("softplus").row_sums(_writable_rows(inputs), scale)

    def moved_softplus_sums(self, inputs: Array, moves: Array, weights: Array) -> Array:
        if not self._uses_loops(len(moves) * weights.size // 100, free_energy_trials):
            return super().moved_softplus_sums(inputs, moves, weights)
        loop, out = _further_loops("softplus").moved_sums, np.empty(moves.shape)
        inputs, moves, weights = (_writable_rows(each) for each in (inputs, moves, weights))

        def work(first: int, stop: int) -> None:
            loop(inputs[first:stop], moves[first:stop], weights, out[first:stop])

        in_parts(work, len(moves), len(moves) * weights.size // THREAD_PRODUCTS)
        return out

    def product(self, v: Array, right: Array, out: Array = None) -> Array:
        if self._may_skip_zeros(v, right) and (left := _listed(v, SPARSE * v.size)):
            return _sparse_product(left, right, out)
        return super().product(v, right, out)

    def matmul_without_blas(self, left: Array, right: Array) -> Array:
        """Avoids the BLAS, whose threads would spin beside ours for the next twenty steps."""
        if self._may_skip_zeros(left, right) and (listed := _listed(left, left.size)):
            return _sparse_product(listed, right, None)
        return super().product(left, right)

    def multiplier(self, left: Array) -> Callable[[Array], Array]:
        listed = self._uses_loops(left.size) and _listed(left, SPARSE * left.size)

        def times(right: Array) -> Array:
            if listed and self._may_skip_zeros(left, right):
                return _sparse_product(listed, right, None)
            return left @ right

        return times

    def contrast_products(
        self, v_pos: Array, s: Array, v_neg: Array, h_neg: Array, rate: float, out: Array
    ) -> None:
        most = SPARSE * (v_pos.size + v_neg.size)
        if (
            self._may_skip_zeros(v_pos, s)
            and (plus := _listed(v_pos, most, is_transposed=True))
            and (minus := _listed(v_neg, most - len(plus[1]), is_transposed=True))
        ):
            s, h_neg = np.ascontiguousarray(s), np.ascontiguousarray(h_neg)
            terms = (*plus, s, rate / len(s)), (*minus, h_neg, -rate / len(h_neg))
            _sum_products(terms, False, out)
        else:
            super().contrast_products(v_pos, s, v_neg, h_neg, rate, out)

    def transposed_product(self, left: Array, right: Array, out: Array) -> None:
        if self._may_skip_zeros(left, right) and (
            listed := _listed(left, SPARSE * left.size, is_transposed=True)
        ):
            _sparse_product(listed, right, out)
        else:
            super().transposed_product(left, right, out)

    def product_where(self, wanted: Array, left: Array, right: Array) -> Array:
        is_fast = self._uses_loops(wanted.size, autoencoder_trials)
        listed = is_fast and _listed(wanted, FEW_WANTED * wanted.size)
        if not listed:
            return super().product_where(wanted, left, right)
        (starts, where, _), out = listed, np.zeros(wanted.shape, np.float32)
        work = partial(_further_loops("descent").listed_dots, starts, where, left, right, out)
        in_parts(work, len(out), len(where) * left.shape[1] // THREAD_PRODUCTS)
        return out

    def adam(
        self, values: Array, mean: Array, square: Array, gradient: Array, rate: float, floor: float
    ) -> None:
        if not self._uses_loops(values.size, autoencoder_trials):
            super().adam(values, mean, square, gradient, rate, floor)
        else:
            work = partial(
                _further_loops("descent").adam, values, mean, square, gradient, rate, floor
            )
            in_parts(work, values.size, 8 * values.size // THREAD_PRODUCTS)

    def contrast_means(self, positive: Array, negative: Array, rate: float, out: Array) -> None:
        if not self._uses_loops(positive.size) or not positive.flags.c_contiguous:
            super().contrast_means(positive, negative, rate, out)
        else:
            compiled_loops().elementwise.contrast_means(positive, negative, rate, out)

    def bernoulli(self, probabilities: Array, key: int) -> Array:
        if not self._uses_loops(probabilities.size):
            return super().bernoulli(probabilities, key)
        states = np.empty(probabilities.shape, np.float32)
        compiled_loops().elementwise.bernoulli(
            np.uint64(key), probabilities.ravel(), states.ravel()
        )
        return states

    def random_words(self, count: int, key: int) -> Array:
        if not self._uses_loops(count):
            return super().random_words(count, key)
        words = np.empty(count, np.uint64)
        compiled_loops().elementwise.split_mix(np.uint64(key), 0, words)
        return words

    def rank_targets(self, values: Array, mu: float, axes: tuple[int, ...]) -> Array:
        if not self._uses_loops(values.size) or max(values.shape) > MAX_RANKED:
            return super().rank_targets(values, mu, axes)
        return ranked_targets(compiled_loops().ranking, values, mu, axes)

    def add_difference(self, base: Array, weight: float, plus: Array, minus: Array) -> Array:
        if not self._uses_loops(base.size):
            return super().add_difference(base, weight, plus, minus)
        result = np.empty(base.shape, np.float32)
        flat = (each.ravel() for each in (base, plus, minus, result))
        compiled_loops().elementwise.add_difference(weight, *flat)
        return result

    def ascend(
        self,
        values: Array,
        velocity: Array,
        change: Array,
        momentum: float,
        decay: float,
        decayed: int,
    ) -> None:
        if not self._uses_loops(values.size):
            super().ascend(values, velocity, change, momentum, decay, decayed)
            return

        def work(first: int, stop: int, rate: float = decay) -> None:
            arrays = (each[first:stop] for each in (values, velocity, change))
            compiled_loops().elementwise.ascend(*arrays, momentum, rate)

        in_parts(work, decayed, 16 * decayed // THREAD_PRODUCTS)
        work(decayed, len(values), 0)

    def winners(self, z: Array, counts: Array | int, axis: int) -> Array:
        if axis == 0:
            return super().winners(z, counts, axis)
        ordered = np.empty(z.shape, np.float32)

        def order(first: int, stop: int) -> None:
            rows = ordered[first:stop]
            rows[...] = z[first:stop]
            rows.sort(axis=1)

        in_parts(order, len(z), z.size // THREAD_ITEMS)
        mask = z >= ordered[:, -counts, None]
        has_ties = np.count_nonzero(mask) != counts * len(z)
        return super().winners(z, counts, axis) if has_ties else mask

    def kth_largest(self, values: Array, k: int) -> Array:
        """A sample gives a bar that the k-th largest clears, so that few values need ordering."""
        sample = values.ravel()[::SAMPLE_EVERY]
        place_in_sample = 2 * k // SAMPLE_EVERY + 10
        if 4 * place_in_sample < sample.size:
            hopeful = values[values >= super().kth_largest(sample, place_in_sample)]
            values = hopeful if hopeful.size >= k else values
        return super().kth_largest(values, k)

"""The array operations of a training step, as plain formulas for NumPy and CuPy alike."""

import math
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from functools import partial
from typing import Any, TypeVar

import numpy as np

from explorer.engine import Array
from explorer.engine.ranking import ranked_targets

# Below this input a sigmoid is 1e-13. Stopping there keeps products clear of subnormal numbers.
SIGMOID_FLOOR = -30.0
ADAM_DECAYS = 0.9, 0.999
T = TypeVar("T")


class Kernels:
    """The generic path. Subclasses only make it faster."""

    def __init__(self, xp: Any) -> None:
        self.xp = xp

    def threads_for(self, multiplications: int) -> AbstractContextManager[None]:
        """Surrounds a series of steps whose products are of that size."""
        return nullcontext()

    def meanwhile(self, work: Callable[[], T]) -> Callable[[], T]:
        """Start `work`, beside the steps if a core is free. Call what is given for its result."""
        result = work()
        return lambda: result

    def activate(self, inputs: Array, bias: Array) -> Array:
        """Add `bias` to `inputs` in place, and give the sigmoid of the sum."""
        inputs += bias
        result = self.xp.maximum(inputs, SIGMOID_FLOOR)
        self.xp.negative(result, out=result)
        self.xp.exp(result, out=result)
        result += 1
        return self.xp.divide(1, result, out=result)

    def softplus_sums(self, inputs: Array, scale: float) -> Array:
        """Σ log(1 + exp(scale × inputs)) along each row, as float64."""
        return self.xp.logaddexp(0, scale * inputs).sum(axis=-1, dtype=np.float64)

    def moved_softplus_sums(self, inputs: Array, moves: Array, weights: Array) -> Array:
        """Return `softplus_sums` of inputs = b + vW, with each vᵢ in turn moved by `moves`."""
        result = self.xp.empty(moves.shape, dtype=np.float64)
        for row in range(len(moves)):
            result[row] = self.softplus_sums(inputs[row] + moves[row][:, None] * weights, 1)
        return result

    def product(self, v: Array, right: Array, out: Array = None) -> Array:
        """v @ right, where v holds states and so may be mostly zeros."""
        return self.xp.matmul(v, right, out=out)

    def matmul_without_blas(self, left: Array, right: Array) -> Array:
        """left @ right, for a small `left` between two training steps."""
        return self.product(left, right)

    def multiplier(self, left: Array) -> Callable[[Array], Array]:
        """right → left @ right, for a `left` that is used again and again."""
        return partial(self.product, left)

    def contrast_products(
        self, v_pos: Array, s: Array, v_neg: Array, h_neg: Array, rate: float, out: Array
    ) -> None:
        """out = rate × (⟨v⁺s⟩ − ⟨v⁻h⁻⟩). Stacking the phases, signed, makes it one product."""
        h = self.stack(s, rate / len(s), h_neg, -rate / len(h_neg))
        self.stacked_product(v_pos, v_neg, h, out)

    def stacked_product(self, top: Array, bottom: Array, right: Array, out: Array) -> None:
        """out = (the rows of `top` above those of `bottom`)ᵀ @ right"""
        self.product(self.stack(top, 1.0, bottom, 1.0).T, right, out=out)

    def transposed_product(self, left: Array, right: Array, out: Array) -> None:
        """out = leftᵀ @ right, where `left` may be mostly zeros."""
        self.product(left.T, right, out=out)

    def product_where(self, wanted: Array, left: Array, right: Array) -> Array:
        """left @ rightᵀ where `wanted` is above 0, and 0 elsewhere."""
        return self.product(left, right.T) * (wanted > 0)

    def contrast_means(self, positive: Array, negative: Array, rate: float, out: Array) -> None:
        """out = rate × (⟨positive⟩ − ⟨negative⟩)"""
        difference = positive.sum(axis=0) / len(positive) - negative.sum(axis=0) / len(negative)
        self.xp.multiply(difference, rate, out=out)

    def random_words(self, count: int, key: int) -> Array:
        """The SplitMix64 sequence that starts at `key`.

        The libraries' own generators differ from each other, and CuPy's cannot be saved.
        """
        words = self.xp.arange(1, count + 1, dtype=np.uint64)
        words *= np.uint64(0x9E3779B97F4A7C15)
        words += np.uint64(key)
        words ^= words >> np.uint64(30)
        words *= np.uint64(0xBF58476D1CE4E5B9)
        words ^= words >> np.uint64(27)
        words *= np.uint64(0x94D049BB133111EB)
        words ^= words >> np.uint64(31)
        return words

    def uniform(self, shape: tuple[int, ...], key: int) -> Array:
        """Numbers in [0, 1), two from each random word."""
        count = math.prod(shape)
        halves = self.random_words((count + 1) // 2, key).view(np.uint32)[:count]
        halves >>= np.uint32(8)
        result = halves.view(np.int32).astype(np.float32)
        result *= 2.0**-24
        return result.reshape(shape)

    def bernoulli(self, probabilities: Array, key: int) -> Array:
        """States that are 1 with the given probabilities."""
        return (self.uniform(probabilities.shape, key) < probabilities).astype(np.float32)

    def rank_targets(self, values: Array, mu: float, axes: tuple[int, ...]) -> Array:
        return ranked_targets(self.xp, values, mu, axes)

    def add_difference(self, base: Array, weight: float, plus: Array, minus: Array) -> Array:
        """base + weight × (plus − minus)"""
        result = plus - minus
        result *= weight
        result += base
        return result

    def stack(self, top: Array, top_weight: float, bottom: Array, bottom_weight: float) -> Array:
        """The rows of `top` above those of `bottom`, each times its weight."""
        result = self.xp.empty((len(top) + len(bottom), top.shape[1]), dtype=np.float32)
        self.xp.multiply(top, top_weight, out=result[: len(top)])
        self.xp.multiply(bottom, bottom_weight, out=result[len(top) :])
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
        """velocity = momentum × velocity + change − decay × values, then values += velocity.

        All in place on flat arrays. Only the first `decayed` values decay.
        """
        velocity *= momentum
        velocity += change
        velocity[:decayed] -= decay * values[:decayed]
        values += velocity

    def adam(
        self, values: Array, mean: Array, square: Array, gradient: Array, rate: float, floor: float
    ) -> None:
        """Adam's descent, in place on flat arrays. `mean` and `square` are its running moments."""
        mean += (1 - ADAM_DECAYS[0]) * (gradient - mean)
        square += (1 - ADAM_DECAYS[1]) * (gradient * gradient - square)
        values -= rate * mean / (self.xp.sqrt(square) + floor)

    def winners(self, z: Array, counts: Array | int, axis: int) -> Array:
        """Return the mask of the `counts` largest items along `axis`.

        Equal items share their mean place, so they all win or all lose.
        """
        ranks = self.rank_targets(z, 0.5, (axis,))  # at μ = ½, a target is a rank from 0 to 1
        return ranks > 1 - (counts - 0.25) / max(z.shape[axis] - 1, 1e-9)

    def kth_largest(self, values: Array, k: int) -> Array:
        """Return the k-th largest of all the values, as an array with no axes."""
        place = values.size - k
        return self.xp.partition(values.ravel(), place)[place]

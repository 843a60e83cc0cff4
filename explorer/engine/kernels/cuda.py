"""Launches the kernels of `kernels.cu`, and checks them against the generic path before use."""

from functools import partial
from importlib.resources import files
from typing import Any

import numpy as np

from explorer.engine import Array
from explorer.engine.kernels.generic import SIGMOID_FLOOR, Kernels
from explorer.engine.kernels.trials import rbm_trials, verified
from explorer.engine.ranking import summed_targets

SOURCE = files(__package__).joinpath("kernels.cu").read_text(encoding="utf-8")
KERNELS = (
    "activate",
    "uniform",
    "bernoulli",
    "add_difference",
    "stack",
    "contrast_means",
    "ascend",
    "rank_rows",
)
MAX_ROW = 4096  # as in kernels.cu: a row's keys must fit in a block's shared memory
THREADS = 256


class CudaKernels(Kernels):
    def __init__(self, xp: Any, source: str = SOURCE) -> None:
        super().__init__(xp)
        module = xp.RawModule(code=source)
        self._kernels = {name: module.get_function(name) for name in KERNELS}
        self._dense = xp.ascontiguousarray

    def _each(self, name: str, count: int, *arguments: Any) -> None:
        blocks = max(1, -(-count // THREADS))
        self._kernels[name]((blocks,), (THREADS,), (np.int64(count), *arguments))

    def _empty(self, shape: tuple[int, ...]) -> Array:
        return self.xp.empty(shape, dtype=np.float32)

    def activate(self, inputs: Array, bias: Array) -> Array:
        if not inputs.flags.c_contiguous:
            return super().activate(inputs, bias)
        result = self._empty(inputs.shape)
        width, lowest = np.int64(len(bias)), np.float32(SIGMOID_FLOOR)
        self._each("activate", result.size, inputs, self._dense(bias), width, lowest, result)
        return result

    def product(self, v: Array, right: Array, out: Array = None) -> Array:
        # This goes straight to cuBLAS, where matmul is dispatched in Python.
        return self.xp.dot(v, right, out)

    def uniform(self, shape: tuple[int, ...], key: int) -> Array:
        result = self._empty(shape)
        self._each("uniform", result.size, np.uint64(key), result)
        return result

    def bernoulli(self, probabilities: Array, key: int) -> Array:
        result = self._empty(probabilities.shape)
        self._each("bernoulli", result.size, self._dense(probabilities), np.uint64(key), result)
        return result

    def add_difference(self, base: Array, weight: float, plus: Array, minus: Array) -> Array:
        result = self._empty(base.shape)
        base, plus, minus = map(self._dense, (base, plus, minus))
        self._each("add_difference", result.size, base, np.float32(weight), plus, minus, result)
        return result

    def stack(self, top: Array, top_weight: float, bottom: Array, bottom_weight: float) -> Array:
        result = self._empty((len(top) + len(bottom), top.shape[1]))
        upper = self._dense(top), np.float32(top_weight)
        lower = self._dense(bottom), np.float32(bottom_weight)
        self._each("stack", result.size, np.int64(top.size), *upper, *lower, result)
        return result

    def contrast_means(self, positive: Array, negative: Array, rate: float, out: Array) -> None:
        upper = self._dense(positive), np.int64(len(positive))
        lower = self._dense(negative), np.int64(len(negative))
        self._each("contrast_means", out.size, *upper, *lower, np.float32(rate), out)

    def ascend(
        self,
        values: Array,
        velocity: Array,
        change: Array,
        momentum: float,
        decay: float,
        decayed: int,
    ) -> None:
        rates = np.float32(momentum), np.float32(decay)
        self._each("ascend", values.size, values, velocity, change, *rates, np.int64(decayed))

    def rank_targets(self, values: Array, mu: float, axes: tuple[int, ...]) -> Array:
        if max(values.shape[axis] for axis in axes) > MAX_ROW:
            return super().rank_targets(values, mu, axes)
        values = self._dense(values)
        strides = np.int64(values.shape[1]), np.int64(1)
        ranks = self.xp.empty(values.shape, dtype=np.int32)
        targets = self._empty(values.shape)
        totals = summed_targets(self.xp, values.shape[axes[-1]], mu)
        for done, axis in enumerate(axes):
            count = values.shape[axis]
            layout = np.int32(count), strides[1 - axis], strides[axis]
            passes = np.int32(done > 0), np.int32(axis == axes[-1])
            threads = min(512, max(32, 1 << ((count - 1) // 2).bit_length()))
            self._kernels["rank_rows"](
                (values.shape[1 - axis],),
                (threads,),
                (values, *layout, ranks, *passes, totals, targets),
            )
        return targets


def checked_kernels(xp: Any, source: str = SOURCE) -> Kernels:
    """The CUDA kernels if all agree with the generic path, or else that path, with a warning."""
    return verified(partial(CudaKernels, xp, source), rbm_trials, "CUDA") or Kernels(xp)

"""The browser's fast paths, from `kernels.c`. They load only under Pyodide."""

import ctypes
from functools import cache
from pathlib import Path

import numpy as np

from explorer.engine import Array
from explorer.engine.kernels.generic import ADAM_DECAYS, SIGMOID_FLOOR, Kernels
from explorer.engine.ranking import summed_targets

MAX_RANKED = 2048  # counting takes the square of this, so past it sorting wins
_GROUP = 16  # as in kernels.c
_REPLACE_LOOP = 30  # the place of PyUFunc_ReplaceLoopBySignature in NumPy's C API


@cache
def _module() -> ctypes.CDLL:
    module = ctypes.CDLL(str(Path(__file__).with_name("kernels.wasm")))
    for name in "rank", "activate", "bernoulli", "add_rows", "ascend", "adam":
        getattr(module, name).restype = None
    _lend_products_to_numpy(module)
    return module


def _lend_products_to_numpy(module: ctypes.CDLL) -> None:
    """NumPy has no BLAS here. With our loops in `matmul`, every product in the core is fast."""
    address, anything = ctypes.c_void_p, ctypes.py_object
    opened = ctypes.PYFUNCTYPE(address, anything, address)(
        ("PyCapsule_GetPointer", ctypes.pythonapi)
    )
    capsule = np._core._multiarray_umath._UFUNC_API  # type: ignore[attr-defined]
    api = ctypes.cast(opened(capsule, None), ctypes.POINTER(address))  # as `import_umath()` does
    replace = ctypes.PYFUNCTYPE(ctypes.c_int, anything, *[address] * 3)(api[_REPLACE_LOOP])
    for kind in map(np.dtype, ("float32", "float64")):
        types, old = (ctypes.c_int * 3)(*[kind.num] * 3), address()
        if replace(np.matmul, getattr(module, f"matmul_{kind}"), types, ctypes.byref(old)):
            raise RuntimeError(f"NumPy has no {kind} loop in matmul to replace.")


def _are_plain(*arrays: Array) -> bool:
    return all(each.dtype == np.float32 and each.flags.c_contiguous for each in arrays)


def _at(array: Array) -> int:
    """Return the address of an array's values. `array.ctypes` is several times slower."""
    return int(array.__array_interface__["data"][0])


class WasmKernels(Kernels):
    """The products are the generic ones, since `matmul` itself has been made fast."""

    def __init__(self) -> None:
        super().__init__(np)
        self._loops = _module()

    def activate(self, inputs: Array, bias: Array) -> Array:
        if not (_are_plain(inputs, bias) and inputs.ndim == 2 and bias.shape == inputs.shape[1:]):
            return super().activate(inputs, bias)
        result, floor = np.empty_like(inputs), ctypes.c_float(SIGMOID_FLOOR)
        self._loops.activate(_at(inputs), _at(bias), _at(result), *inputs.shape, floor)
        return result

    def stacked_product(self, top: Array, bottom: Array, right: Array, out: Array) -> None:
        np.matmul(np.concatenate((top, bottom)).T, right, out=out)

    def contrast_means(self, positive: Array, negative: Array, rate: float, out: Array) -> None:
        fits = positive.shape[1:] == negative.shape[1:] == out.shape and out.ndim == 1
        if not (fits and _are_plain(positive, negative, out)):
            super().contrast_means(positive, negative, rate, out)
            return
        out.fill(0)
        for rows, signed in (positive, rate), (negative, -rate):
            weight = ctypes.c_float(signed / len(rows))
            self._loops.add_rows(_at(rows), _at(out), *rows.shape, weight)

    def bernoulli(self, probabilities: Array, key: int) -> Array:
        if not _are_plain(probabilities):
            return super().bernoulli(probabilities, key)
        states, halves = np.empty_like(probabilities), map(ctypes.c_uint32, divmod(key, 2**32))
        self._loops.bernoulli(_at(probabilities), _at(states), states.size, *halves)
        return states

    def rank_targets(self, values: Array, mu: float, axes: tuple[int, ...]) -> Array:
        if not _are_plain(values) or max(values.shape[axis] for axis in axes) > MAX_RANKED:
            return super().rank_targets(values, mu, axes)
        (rows, columns), result = values.shape, np.empty_like(values)
        lines = (columns, 1, rows, columns), (rows, columns, columns, 1)  # along each axis
        scratch = np.empty(4 * (max(rows, columns) + _GROUP), np.int32)
        given, out, spare, ranks = _at(values), _at(result), _at(scratch), None
        if len(axes) == 2:
            self._loops.rank(given, None, None, out, spare, *lines[1])
            ranks = out
        totals = summed_targets(np, values.shape[axes[-1]], mu)
        self._loops.rank(given, ranks, _at(totals), out, spare, *lines[axes[-1]])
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
        arrays = values, velocity, change
        if not _are_plain(*arrays):
            super().ascend(*arrays, momentum, decay, decayed)
            return
        rates = map(ctypes.c_float, (momentum, decay))
        self._loops.ascend(*map(_at, arrays), values.size, int(decayed), *rates)

    def adam(
        self, values: Array, mean: Array, square: Array, gradient: Array, rate: float, floor: float
    ) -> None:
        arrays = values, mean, square, gradient
        if not _are_plain(*arrays):
            super().adam(*arrays, rate, floor)
            return
        rates = map(ctypes.c_float, (rate, floor, *(1 - decay for decay in ADAM_DECAYS)))
        self._loops.adam(*map(_at, arrays), values.size, *rates)

"""The WebAssembly kernels against the generic formulas. `core.test.js` runs this under Pyodide."""

from itertools import product

import numpy as np

from explorer.engine.kernels.generic import Kernels
from explorer.engine.kernels.wasm import MAX_RANKED, WasmKernels
from explorer.engine.ranking import DOMAINS, ranked_axes

FAST, PLAIN, RANDOM = WasmKernels(), Kernels(np), np.random.default_rng(0)


def numbers(*shape, density=1.0, kind=np.float32):
    return (RANDOM.standard_normal(shape) * (RANDOM.random(shape) < density)).astype(kind)


def check(found, wanted, what, tolerance=0.0):
    assert found.shape == wanted.shape, what
    assert np.all(np.abs(found - wanted) <= tolerance * (1 + np.abs(wanted))), what


def views(array):
    """The same numbers, laid out by rows, by columns, and backwards with gaps."""
    return array, np.asfortranarray(array), np.repeat(array[::-1], 2, axis=1)[::-1, ::2]


def products():
    """`matmul` itself is under test, so `einsum` is the oracle."""
    sizes = (1, 5, 40), (7, 1, 3), (5, 9, 1), (3, 0, 4), (0, 3, 4), (9, 50, 36), (13, 21, 77)
    for (rows, inner, columns), density, kind in product(sizes, (0, 0.2, 1), ("f4", "f8")):
        left = numbers(rows, inner, density=density, kind=kind)
        right = numbers(inner, columns, kind=kind)
        wanted = np.einsum("ik,kj->ij", left.astype(float), right.astype(float))
        for a, b, out in product(views(left), views(right), views(np.ones_like(wanted, kind))):
            what = left.shape, right.shape, a.strides, b.strides, out.strides
            check(FAST.product(a, b, out), wanted, what, 1e-5 if kind == "f4" else 1e-13)
    left, right = numbers(700, 800, density=0.05), numbers(800, 5)  # more than one block of rows
    check(FAST.multiplier(left)(right), np.einsum("ik,kj->ij", left, right), "blocks", 1e-4)
    left, right = numbers(6, 6), numbers(4, 6, 7)
    check(left @ right, np.einsum("ik,nkj->nij", left, right), "a stack", 1e-5)
    check(left[0] @ left, np.einsum("k,kj->j", left[0], left), "a vector", 1e-5)


def gradient():
    v_pos, s, v_neg, h_neg = numbers(10, 31), numbers(10, 39), numbers(7, 31), numbers(7, 39)
    FAST.contrast_products(v_pos, s, v_neg, h_neg, 0.1, out := numbers(31, 39))
    wanted = np.einsum("ni,nj->ij", v_pos, s) / 10 - np.einsum("ni,nj->ij", v_neg, h_neg) / 7
    check(out, 0.1 * wanted, "contrast_products", 1e-6)
    FAST.contrast_means(s, h_neg, 0.1, out := numbers(39))
    check(out, 0.1 * (s.mean(axis=0) - h_neg.mean(axis=0)), "contrast_means", 1e-6)
    fast = [numbers(103) for _ in range(3)]
    plain = [each.copy() for each in fast]
    FAST.ascend(*fast, 0.9, 0.1, 61)
    PLAIN.ascend(*plain, 0.9, 0.1, 61)
    check(np.array(fast), np.array(plain), "ascend", 1e-6)
    fast = [numbers(103), numbers(103), numbers(103) ** 2, numbers(103, density=0.5)]
    plain = [each.copy() for each in fast]
    FAST.adam(*fast, 0.1, 0.01)
    PLAIN.adam(*plain, 0.1, 0.01)
    check(np.array(fast), np.array(plain), "adam", 1e-6)


def ranking():
    shapes = (100, 144), (1, 9), (9, 1), (1, 1), (17, 33), (2, MAX_RANKED + 1)
    for shape, bias, mu in product(shapes, DOMAINS, (0.002, 0.3)):
        smooth, axes = numbers(*shape), ranked_axes(shape, bias)
        barely_apart = 1 + RANDOM.integers(0, 3, shape).astype("f4") * np.float32(2**-23)
        for values in smooth, smooth.round(), 0 * smooth, barely_apart, np.asfortranarray(smooth):
            found = FAST.rank_targets(values, mu, axes)
            check(found, PLAIN.rank_targets(values, mu, axes), (shape, bias, mu))
    assert np.isfinite(FAST.rank_targets(np.full((5, 20), np.nan, "f4"), 0.1, (1, 0))).all()


def units():
    inputs, bias = 15 * numbers(50, 23), numbers(23)
    inputs[0, :2] = np.inf, -np.inf
    own = inputs.copy()
    found, wanted = FAST.activate(own, bias), PLAIN.activate(inputs, bias)
    assert np.array_equal(own, inputs) and np.abs(found / wanted - 1).max() < 1e-6
    assert np.isnan(FAST.activate(np.full((1, 5), np.nan, "f4"), bias[:5])).all()
    for key, chances in product((0, 2**31 + 3, 2**64 - 1), (wanted, wanted[:3], wanted.T)):
        check(FAST.bernoulli(chances, key), PLAIN.bernoulli(chances, key), key)


for each in products, gradient, ranking, units:
    each()

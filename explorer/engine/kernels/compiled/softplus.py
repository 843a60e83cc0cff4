"""Sums of log(1 + eˣ), for free energies. Compiled on first use, since CD needs none.

Σ log(1 + eˣ) = Σ max(x, 0) + log Π(1 + exp(−|x|)), so one logarithm serves hundreds of units.
"""

import numpy as np

from explorer.engine.kernels.compiled.elementwise import exp
from explorer.engine.kernels.compiled.options import loop

f4 = np.float32
BLOCK = 1000  # each factor is at most 2, and a float64 holds 2¹⁰²³


@loop("f8(f4[::1], f4, f4[::1])", fastmath={"reassoc", "contract"})
def _sum(base: np.ndarray, scale: float, added: np.ndarray) -> float:
    """Σ log(1 + exp(base + scale × added))"""
    total = 0.0
    for first in range(0, len(base), BLOCK):
        these, those, product = base[first : first + BLOCK], added[first : first + BLOCK], 1.0
        for i in range(len(these)):
            x = these[i] + scale * those[i]
            total += max(x, 0.0)
            product *= 1.0 + exp(-abs(x) if abs(x) < f4(40) else f4(-40))
        total += np.log(product)
    return total


@loop("f8[::1](f4[:, ::1], f4)")
def row_sums(inputs: np.ndarray, scale: float) -> np.ndarray:
    sums, zeros = np.empty(len(inputs)), np.zeros(inputs.shape[1], np.float32)
    for row in range(len(inputs)):
        sums[row] = _sum(zeros, scale, inputs[row])
    return sums


@loop("void(f4[:, ::1], f4[:, ::1], f4[:, ::1], f8[:, ::1])")
def moved_sums(inputs: np.ndarray, moves: np.ndarray, weights: np.ndarray, out: np.ndarray) -> None:
    for row in range(len(moves)):
        for unit in range(len(weights)):
            out[row, unit] = _sum(inputs[row], moves[row, unit], weights[unit])

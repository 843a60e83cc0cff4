"""Loops for gradient descent on a sparse code."""

import numpy as np

from explorer.engine.kernels.compiled.nonzeros import BLOCK
from explorer.engine.kernels.compiled.options import loop
from explorer.engine.kernels.generic import ADAM_DECAYS

f4, u8 = np.float32, np.uint64  # an unsigned index spares Numba's check for a negative one


@loop(
    "void(i8[:, ::1], u1[::1], f4[:, ::1], f4[:, ::1], f4[:, ::1], i8, i8)",
    fastmath={"reassoc", "contract"},
)
def listed_dots(
    starts: np.ndarray,
    where: np.ndarray,
    left: np.ndarray,
    right: np.ndarray,
    out: np.ndarray,
    first_row: int,
    stop_row: int,
) -> None:
    """The items of out = left @ right.T that `nonzeros` has listed, in those rows."""
    for block in range(len(starts)):  # whose rows of `right` stay in the cache
        for row in range(first_row, stop_row):
            for k in range(starts[block, row], starts[block, row + 1]):
                column, total = block * BLOCK + where[k], f4(0)
                one, other = left[row], right[column]
                for i in range(len(one)):
                    total += one[i] * other[i]
                out[row, column] = total


@loop("void(f4[::1], f4[::1], f4[::1], f4[::1], f4, f4, i8, i8)")
def adam(
    values: np.ndarray,
    mean: np.ndarray,
    square: np.ndarray,
    gradient: np.ndarray,
    rate: float,
    floor: float,
    first: int,
    stop: int,
) -> None:
    for i in range(u8(first), u8(stop)):
        m = mean[i] + f4(1 - ADAM_DECAYS[0]) * (gradient[i] - mean[i])
        s = square[i] + f4(1 - ADAM_DECAYS[1]) * (gradient[i] * gradient[i] - square[i])
        mean[i], square[i] = m, s
        values[i] -= rate * m / (np.sqrt(s) + floor)

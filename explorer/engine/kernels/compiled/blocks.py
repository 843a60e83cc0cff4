"""Copies a block of one matrix into another, as it is or transposed.

Numba's cache misses edits here in the loops that call it: clear __pycache__ after one.
"""

import numpy as np

from explorer.engine.kernels.compiled.options import loop
from explorer.engine.kernels.compiled.vectors import LANES, copy_scaled, transpose_square

Pair = tuple[int, int]  # a row and a column, or a height and a width
_PAIR = "UniTuple(i8, 2)"


@loop(f"void(f4[:, ::1], {_PAIR}, {_PAIR}, b1, f4[:, ::1], {_PAIR})")
def copy_block(
    source: np.ndarray, corner: Pair, shape: Pair, transpose: bool, out: np.ndarray, to: Pair
) -> None:
    """The block of `source` that has this corner and shape goes to the corner `to` of `out`."""
    (height, width), stride, out_stride = shape, source.shape[1], out.shape[1]
    start, at = corner[0] * stride + corner[1], to[0] * out_stride + to[1]
    if width < LANES or (transpose and height < LANES):
        for i in range(height):
            for j in range(width):
                down, across = (j, i) if transpose else (i, j)
                out[to[0] + down, to[1] + across] = source[corner[0] + i, corner[1] + j]
        return
    for row in range(0, height, LANES if transpose else 1):
        for column in range(0, width, LANES):
            j = min(column, width - LANES)  # the last vector overlaps the one before
            if transpose:
                i = min(row, height - LANES)
                place = at + j * out_stride + i
                transpose_square(source, start + i * stride + j, stride, out, place, out_stride)
            else:
                copy_scaled(out, at + row * out_stride + j, source, start + row * stride + j, 1)

"""Matrix products that skip the zeros of their left sides, which `nonzeros` has listed.

Each non-zero reads a row of the right side, so the speed is that of the cache which holds those
rows. They are copied a tile at a time, BLOCK × TILE, which is about the size of the fastest cache.
Every sum runs in the order of its terms, so the sizes of the tiles change no bit of a result.
"""

import numpy as np

from explorer.engine.kernels.compiled.blocks import copy_block
from explorer.engine.kernels.compiled.nonzeros import BLOCK
from explorer.engine.kernels.compiled.options import inlined, loop
from explorer.engine.kernels.compiled.vectors import LANES, TILE, add_rows, copy_scaled, prefetch

# A left side's starts, where and what, then the right side and its weight.
Term = tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, float]
_TERM = "Tuple((i8[:, ::1], u1[::1], f4[::1], f4[:, ::1], f8))"


@loop("f4[:, ::1](i8)")
def _aligned_rows(count: int) -> np.ndarray:
    space = np.empty(count * TILE + 16, np.float32)
    return space[16 - np.int64(space.ctypes.data % 64) // 4 :][: count * TILE].reshape(count, TILE)


@inlined
def _ask_for(matrix: np.ndarray, row: int, column: int, count: int) -> None:
    for j in range(column, column + count, 16):  # a line of the cache
        prefetch(matrix, row * matrix.shape[1] + j)


@loop(f"void({_TERM}, b1, i8, f4[:, ::1], f4[:, ::1], b1, b1, f4[:, ::1])")
def _add_term(
    term: Term,
    is_transposed: bool,
    column: int,
    tile: np.ndarray,
    sums: np.ndarray,
    is_first: bool,
    is_last: bool,
    out: np.ndarray,
) -> None:
    """For the TILE columns from `column`. `sums` holds the rows so far, and then one of zeros."""
    starts, where, what, right, weight = term
    rows, inner = len(out), right.shape[1 if is_transposed else 0]
    for block in range(len(starts)):
        top, height = block * BLOCK, min(BLOCK, inner - block * BLOCK)
        if is_transposed:
            copy_block(right, (column, top), (TILE, height), True, tile, (0, 0))
        else:
            for i in range(height):
                start = (top + i) * right.shape[1] + column
                for j in range(0, TILE, LANES):
                    copy_scaled(tile, i * TILE + j, right, start + j, weight)
        begins, ends = is_first and block == 0, is_last and block == len(starts) - 1
        into, at, stride = (out, column, out.shape[1]) if ends else (sums, 0, TILE)
        # The processor cannot foresee a tile's strided rows, so ask for the next tile's in passing.
        down, across = (column + TILE, top) if is_transposed else (top, column + TILE)
        for row in range(rows):
            if row < (TILE if is_transposed else height):
                _ask_for(right, down + row, across, height if is_transposed else TILE)
            if ends:
                _ask_for(out, row + 8, column, TILE)
            span = starts[block, row], starts[block, row + 1]
            if begins or ends or span[0] < span[1]:
                so_far = (rows if begins else row) * TILE
                add_rows(into, at + row * stride, sums, so_far, tile, where, what, span)


@loop(*[f"void(UniTuple({_TERM}, {count}), b1, f4[:, ::1], i8, i8)" for count in (1, 2)])
def multiply(
    terms: tuple[Term, ...], is_transposed: bool, out: np.ndarray, first_tile: int, stop_tile: int
) -> None:
    """Those tiles of out = Σ left @ (weight × right), or of Σ left @ right.T with no weights.

    `out` has at least TILE columns, and no side is empty.
    """
    tile, sums = _aligned_rows(BLOCK), _aligned_rows(len(out) + 1)
    sums[-1] = 0
    for number in range(first_tile, stop_tile):
        column = min(number * TILE, out.shape[1] - TILE)  # the last overlaps the one before
        for i in range(len(terms)):
            is_first, is_last = i == 0, i == len(terms) - 1
            _add_term(terms[i], is_transposed, column, tile, sums, is_first, is_last, out)

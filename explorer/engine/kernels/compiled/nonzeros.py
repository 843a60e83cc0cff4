"""Lists a matrix's non-zeros, a block of columns at a time, in the order that a product reads them.

In block b, row r's are what[starts[b, r]:starts[b, r + 1]], in columns b × BLOCK + `where`.
Which items are zero cannot be predicted, so positions come from a table and not from branches.
"""

import numpy as np

from explorer.engine.kernels.compiled.blocks import copy_block
from explorer.engine.kernels.compiled.options import loop
from explorer.engine.kernels.compiled.vectors import append_nonzeros

Listed = tuple[np.ndarray, np.ndarray, np.ndarray]  # starts, where and what
BLOCK = 104  # the rows of a product's tile
BAND = 16  # rows that are transposed together

_BITS = np.unpackbits(np.arange(256, dtype=np.uint8)[:, None], axis=1, bitorder="little")
_POSITIONS = np.argsort(1 - _BITS, axis=1, kind="stable").astype(np.uint8).ravel()


@loop("(f4[:, ::1], b1, i8)")
def listed(matrix: np.ndarray, is_transposed: bool, most: int) -> Listed | None:
    """Of `matrix` or its transpose. None if there are more than `most` non-zeros.

    A first row with no zeros counts as that too, so that real-valued data is turned away at once.
    """
    if most < matrix.size and matrix.shape[1] >= BLOCK and matrix[0].all():
        return None
    rows, width = (matrix.shape[1], len(matrix)) if is_transposed else matrix.shape
    starts = np.empty((-(-width // BLOCK), rows + 1), np.int64)
    room = most + BAND * BLOCK + 8
    where, what = np.empty(room, np.uint8), np.empty(room, np.float32)
    band = np.empty((BAND, BLOCK), np.float32)
    source, found = band if is_transposed else matrix, 0
    values, stride = source.reshape(-1), source.shape[1]
    for block in range(len(starts)):
        left, size = block * BLOCK, min(BLOCK, width - block * BLOCK)
        for top in range(0, rows, BAND):
            height, at = min(BAND, rows - top), 0 if is_transposed else top * stride + left
            if is_transposed:
                copy_block(matrix, (left, top), (size, height), True, band, (0, 0))
            for row in range(top, top + height):
                starts[block, row] = found
                for i in range(0, size - 7, 8):
                    found += append_nonzeros(values, at + i, i, _POSITIONS, where, what, found)
                for i in range(size - size % 8, size):
                    where[np.uint64(found)] = i
                    what[np.uint64(found)] = value = values[np.uint64(at + i)]
                    found += value != 0
                at += stride
            if found > most:
                return None
        starts[block, rows] = found
    return starts, where[:found], what[:found]

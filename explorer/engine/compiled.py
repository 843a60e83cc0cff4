"""Loops compiled by Numba for `CpuKernels`. All release the GIL.

Importing this module compiles them, or loads them from Numba's cache.
"""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import njit, types
from numba.core import cgutils
from numba.extending import intrinsic

_OPTIONS = {"nogil": True, "cache": True, "error_model": "numpy"}
_FUSE = ["contract"]
_LANES = 16
TILE = 80  # columns summed at once; they fit the vector registers of AVX2, AVX-512 and NEON


@njit("i8(f4[::1])", **_OPTIONS)
def count_nonzero(values: np.ndarray) -> int:
    count = 0
    for i in range(len(values)):
        count += values[i] != 0
    return count


@intrinsic
def _weighted_sum(_typing: Any, out: Any, tile: Any, where: Any, what: Any, count: Any) -> Any:
    """out[:TILE] = Σₖ what[k] × tile[where[k]], over k < count.

    Written as LLVM vectors because Numba's own loops keep the sum in memory, at half the speed.
    """

    def generate(context: Any, build: Any, signature: Any, arguments: Any) -> Any:
        out, tile, where, what = (
            context.make_array(kind)(context, build, value).data
            for kind, value in zip(signature.args[:4], arguments, strict=False)
        )
        vector, int32 = ir.VectorType(ir.FloatType(), _LANES), ir.IntType(32)
        zeros = vector(None)
        totals = {at: cgutils.alloca_once_value(build, zeros) for at in range(0, TILE, _LANES)}

        def vector_at(floats: Any, at: int) -> Any:
            return build.bitcast(build.gep(floats, [int32(at)]), vector.as_pointer())

        with cgutils.for_range(build, arguments[4]) as loop:
            index, weight = (build.load(build.gep(array, [loop.index])) for array in (where, what))
            row = build.gep(tile, [build.mul(index, int32(TILE))])
            first = build.insert_element(zeros, weight, int32(0))
            weights = build.shuffle_vector(first, zeros, ir.VectorType(int32, _LANES)(None))
            for at, total in totals.items():
                term = build.fmul(weights, build.load(vector_at(row, at), align=4), flags=_FUSE)
                build.store(build.fadd(build.load(total), term, flags=_FUSE), total)
        for at, total in totals.items():
            build.store(build.load(total), vector_at(out, at), align=4)
        return context.get_dummy_value()

    return types.void(out, tile, where, what, count), generate


@njit("void(f4[:, :], f4[:, ::1], b1, f4[:, ::1])", **_OPTIONS)
def sparse_product(left: np.ndarray, right: np.ndarray, transpose: bool, out: np.ndarray) -> None:
    """out = left @ right, or left @ right.T, skipping the zeros of `left`.

    `out` has at least TILE columns.
    """
    rows, inner = left.shape
    where, what = np.empty(left.size + 1, np.int32), np.empty(left.size + 1, np.float32)
    starts = np.zeros(rows + 1, np.int64)
    found = np.uint64(0)
    for row in range(rows):
        for i in range(inner):
            where[found], what[found] = i, left[row, i]
            found += np.uint64(left[row, i] != 0)
        starts[row + 1] = found

    # A copy of TILE columns, aligned to a cache line, stays close while every row is summed.
    space = np.empty(inner * TILE + 16, np.float32)
    tile = space[16 - np.int64(space.ctypes.data % 64) // 4 :]
    for column in range(0, out.shape[1], TILE):
        column = min(column, out.shape[1] - TILE)  # the last tile overlaps the one before
        if transpose:
            for j in range(0, TILE, 8):
                block = right[column + j : column + j + 8]
                for i in range(inner):
                    for k in range(8):
                        tile[np.uint64(i * TILE + j + k)] = block[k, i]
        else:
            for i in range(inner):
                source, target = right[i, column:], tile[i * TILE :]
                for j in range(TILE):
                    target[j] = source[j]
        for row in range(rows):
            first = starts[row]
            _weighted_sum(
                out[row, column:], tile, where[first:], what[first:], starts[row + 1] - first
            )


@njit("void(f4[::1], f4[::1], f4[::1], f4, f4)", **_OPTIONS)
def ascend(
    values: np.ndarray, velocity: np.ndarray, change: np.ndarray, momentum: float, decay: float
) -> None:
    for i in range(len(values)):
        moved = momentum * velocity[i] + change[i] - decay * values[i]
        velocity[i] = moved
        values[i] += moved


@njit("void(u8, u8[::1])", **_OPTIONS)
def split_mix(key: int, words: np.ndarray) -> None:
    for i in range(len(words)):
        word = key + np.uint64(i + 1) * np.uint64(0x9E3779B97F4A7C15)
        word = (word ^ (word >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
        word = (word ^ (word >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
        words[i] = word ^ (word >> np.uint64(31))


# Ranking sorts one integer for each item, which NumPy does with SIMD. From the top, its bits are
# the first pass's rank (16), the value (32) and the item's index in its row (16).


@njit("void(i4[:, ::1], i8[:, ::1])", **_OPTIONS)
def pack(float_bits: np.ndarray, packed: np.ndarray) -> None:
    for row in range(packed.shape[0]):
        for i in range(packed.shape[1]):
            bits = np.int64(float_bits[row, i])
            ordered = -(bits & 0x7FFFFFFF) if bits < 0 else bits
            packed[row, i] = ((ordered + (1 << 31)) << 16) | i


@njit("void(i8[:, ::1], i8[:, ::1])", **_OPTIONS)
def repack_by_column(sorted_rows: np.ndarray, packed: np.ndarray) -> None:
    """Move each item to its column's row of `packed`, with its rank on top."""
    for row in range(sorted_rows.shape[0]):
        rank, previous = 0, -1
        for position in range(sorted_rows.shape[1]):
            item = sorted_rows[row, position]
            if item >> 16 != previous:
                rank, previous = position, item >> 16
            packed[item & 0xFFFF, row] = (rank << 48) | (previous << 16) | row


@njit("void(i8[:, ::1], f4[::1], f8[::1], f4[:, :])", **_OPTIONS)
def unpack_targets(
    sorted_rows: np.ndarray, table: np.ndarray, totals: np.ndarray, targets: np.ndarray
) -> None:
    count = sorted_rows.shape[1]
    for row in range(sorted_rows.shape[0]):
        items = sorted_rows[row]
        first = 0
        for stop in range(1, count + 1):
            if stop < count and items[stop] >> 16 == items[first] >> 16:
                continue
            if stop == first + 1:
                targets[row, items[first] & 0xFFFF] = table[first]
            else:
                shared = (totals[stop] - totals[first]) / (stop - first)
                for position in range(first, stop):
                    targets[row, items[position] & 0xFFFF] = shared
            first = stop

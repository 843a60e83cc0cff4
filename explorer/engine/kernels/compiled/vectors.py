"""The innermost steps of products and transposes, as LLVM vectors: twice as fast as Numba's.

Numba's cache misses edits here: clear __pycache__ after one.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

TILE = 80  # columns summed at once; they fit the vector registers of AVX2, AVX-512 and NEON
_LANES = 16
_FUSE = ["contract"]
_INT32, _FLOAT = ir.IntType(32), ir.FloatType()


def _pointers(context: Any, build: Any, signature: Any, arguments: Any) -> list[Any]:
    """Where the items of each array among the arguments start."""
    return [
        context.make_array(kind)(context, build, value).data
        for kind, value in zip(signature.args, arguments, strict=True)
        if isinstance(kind, types.Array)
    ]


def _vector_at(build: Any, items: Any, at: Any, lanes: int, kind: Any = _FLOAT) -> Any:
    return build.bitcast(build.gep(items, [at]), ir.VectorType(kind, lanes).as_pointer())


def _repeated(build: Any, value: Any, lanes: int) -> Any:
    zeros = ir.VectorType(value.type, lanes)(None)
    first = build.insert_element(zeros, value, _INT32(0))
    return build.shuffle_vector(first, zeros, ir.VectorType(_INT32, lanes)(None))


@intrinsic
def nonzero_byte(_typing: Any, values: Any, start: Any) -> Any:
    """A byte whose bit k says whether values[start + k] is not zero."""

    def generate(context: Any, build: Any, signature: Any, arguments: Any) -> Any:
        [values] = _pointers(context, build, signature, arguments)
        vector = build.load(_vector_at(build, values, arguments[1], 8), align=4)
        return build.bitcast(build.fcmp_unordered("!=", vector, vector.type(None)), ir.IntType(8))

    return types.uint8(values, start), generate


@intrinsic
def store_positions(_typing: Any, out: Any, at: Any, table: Any, row: Any, offset: Any) -> Any:
    """out[at + k] = table[8 × row + k] + offset, for k below 8."""

    def generate(context: Any, build: Any, signature: Any, arguments: Any) -> Any:
        out, table = _pointers(context, build, signature, arguments)
        _, at, _, row, offset = arguments
        entries = _vector_at(build, table, build.mul(row, row.type(8)), 8, _INT32)
        positions = build.add(build.load(entries, align=4), _repeated(build, offset, 8))
        build.store(positions, _vector_at(build, out, at, 8, _INT32), align=4)
        return context.get_dummy_value()

    return types.void(out, types.int64, table, types.int64, types.int32), generate


@intrinsic
def transpose_block(
    _typing: Any, source: Any, start: Any, width: Any, out: Any, at: Any, out_width: Any
) -> Any:
    """out[at + i × out_width + k] = source[start + k × width + i], for i and k below 8."""

    def generate(context: Any, build: Any, signature: Any, arguments: Any) -> Any:
        source, out = _pointers(context, build, signature, arguments)
        _, start, width, _, at, out_width = arguments
        starts = [build.add(start, build.mul(width, width.type(k))) for k in range(8)]
        rows = [build.load(_vector_at(build, source, each, 8), align=4) for each in starts]
        for bit in 1, 2, 4:  # swap this bit between the row's number and the column's
            low = [i + (8 - bit if i & bit else 0) for i in range(8)]
            masks = [ir.VectorType(_INT32, 8)([i + shift for i in low]) for shift in (0, bit)]
            rows = [
                build.shuffle_vector(rows[k & ~bit], rows[k | bit], masks[bool(k & bit)])
                for k in range(8)
            ]
        for i, row in enumerate(rows):
            place = build.add(at, build.mul(out_width, at.type(i)))
            build.store(row, _vector_at(build, out, place, 8), align=4)
        return context.get_dummy_value()

    return types.void(source, types.int64, types.int64, out, types.int64, types.int64), generate


@intrinsic
def weighted_sum(_typing: Any, out: Any, tile: Any, where: Any, what: Any, count: Any) -> Any:
    """out[:TILE] = Σₖ what[k] × tile[where[k]], over k < count."""

    def generate(context: Any, build: Any, signature: Any, arguments: Any) -> Any:
        out, tile, where, what = _pointers(context, build, signature, arguments)
        zeros = ir.VectorType(_FLOAT, _LANES)(None)
        totals = {at: cgutils.alloca_once_value(build, zeros) for at in range(0, TILE, _LANES)}
        with cgutils.for_range(build, arguments[4]) as loop:
            index, weight = (build.load(build.gep(array, [loop.index])) for array in (where, what))
            row = build.gep(tile, [build.mul(index, _INT32(TILE))])
            weights = _repeated(build, weight, _LANES)
            for at, total in totals.items():
                values = build.load(_vector_at(build, row, _INT32(at), _LANES), align=4)
                term = build.fmul(weights, values, flags=_FUSE)
                build.store(build.fadd(build.load(total), term, flags=_FUSE), total)
        for at, total in totals.items():
            build.store(build.load(total), _vector_at(build, out, _INT32(at), _LANES), align=4)
        return context.get_dummy_value()

    return types.void(out, tile, where, what, count), generate

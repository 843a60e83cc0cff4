"""The innermost steps of products, copies and sorts, as LLVM vectors: twice as fast as Numba's.

Arrays are read as flat memory. Numba's cache misses edits here: clear __pycache__ after one.
"""

from typing import Any

from llvmlite import binding, ir
from numba import config, types
from numba.core import cgutils
from numba.extending import intrinsic


def _compiles_for_avx512() -> bool:
    """Return whether Numba's target has AVX-512, whatever the processor that it runs on.

    Numba files its cache by the target, which NUMBA_CPU_FEATURES can pin. If the vectors' width
    followed the processor instead, code cached on one machine would meet another width on the next.
    """
    if config.CPU_FEATURES is not None:
        return "+avx512f" in config.CPU_FEATURES.split(",")
    return bool(config.ENABLE_AVX and binding.get_host_cpu_features().get("avx512f"))


LANES = 8  # for copies
WIDE = 16 if _compiles_for_avx512() else 8  # for sums and sorts
TILE = 9 * WIDE  # columns summed at once, which fit the vector registers
_FUSE = ["contract"]
_INT32 = ir.IntType(32)


def _values(context: Any, build: Any, signature: Any, arguments: Any) -> list[Any]:
    """The arguments, with each array as a pointer to its items."""
    return [
        context.make_array(kind)(context, build, value).data
        if isinstance(kind, types.Array)
        else value
        for kind, value in zip(signature.args, arguments, strict=True)
    ]


def _vector_at(build: Any, items: Any, at: Any, lanes: int = LANES, further: int = 0) -> Any:
    vector = ir.VectorType(items.type.pointee, lanes)
    return build.bitcast(build.gep(build.gep(items, [at]), [_INT32(further)]), vector.as_pointer())


def _vector_of(build: Any, items: list[Any]) -> Any:
    vector = ir.VectorType(items[0].type, len(items))(None)
    for lane, item in enumerate(items):
        vector = build.insert_element(vector, item, _INT32(lane))
    return vector


@intrinsic
def append_nonzeros(
    _typing: Any, values: Any, start: Any, offset: Any, table: Any, where: Any, what: Any, at: Any
) -> Any:
    """List the non-zeros of the 8 values from `start`, at `at`, and give their number.

    Row b of `table` has the positions of the bits of b. Each gets `offset` added.
    """

    def generate(context: Any, build: Any, *call: Any) -> Any:
        values, start, offset, table, where, what, at = _values(context, build, *call)
        vector = build.load(_vector_at(build, values, start), align=4)
        bits = build.bitcast(build.fcmp_unordered("!=", vector, vector.type(None)), ir.IntType(8))
        byte = build.zext(bits, at.type)
        positions = build.load(_vector_at(build, table, build.mul(byte, byte.type(8))), align=1)
        wide = build.zext(positions, ir.VectorType(_INT32, LANES))
        lanes = [build.extract_element(wide, _INT32(lane)) for lane in range(LANES)]
        picked = _vector_of(build, [build.extract_element(vector, lane) for lane in lanes])
        build.store(picked, _vector_at(build, what, at), align=4)
        positions = build.add(positions, _vector_of(build, [offset] * LANES))
        build.store(positions, _vector_at(build, where, at), align=1)
        return build.ctpop(byte)

    return types.int64(values, types.int64, types.uint8, table, where, what, types.int64), generate


@intrinsic
def transpose_square(
    _typing: Any, source: Any, start: Any, width: Any, out: Any, at: Any, out_width: Any
) -> Any:
    """out[at + i × out_width + k] = source[start + k × width + i], for i and k below 8."""

    def generate(context: Any, build: Any, *call: Any) -> Any:
        source, start, width, out, at, out_width = _values(context, build, *call)
        starts = [build.add(start, build.mul(width, width.type(k))) for k in range(LANES)]
        rows = [build.load(_vector_at(build, source, each), align=4) for each in starts]
        for bit in 1, 2, 4:  # swap this bit between the row's number and the column's
            low = [i + (8 - bit if i & bit else 0) for i in range(LANES)]
            masks = [ir.VectorType(_INT32, 8)([i + shift for i in low]) for shift in (0, bit)]
            rows = [
                build.shuffle_vector(rows[k & ~bit], rows[k | bit], masks[bool(k & bit)])
                for k in range(LANES)
            ]
        for i, row in enumerate(rows):
            place = build.add(at, build.mul(out_width, at.type(i)))
            build.store(row, _vector_at(build, out, place), align=4)
        return context.get_dummy_value()

    return types.void(source, types.int64, types.int64, out, types.int64, types.int64), generate


@intrinsic
def copy_scaled(_typing: Any, out: Any, at: Any, source: Any, start: Any, weight: Any) -> Any:
    """out[at:][:8] = weight × source[start:][:8]"""

    def generate(context: Any, build: Any, *call: Any) -> Any:
        out, at, source, start, weight = _values(context, build, *call)
        values = build.load(_vector_at(build, source, start), align=4)
        scaled = build.fmul(values, _vector_of(build, [weight] * LANES))
        build.store(scaled, _vector_at(build, out, at), align=4)
        return context.get_dummy_value()

    return types.void(out, types.int64, source, types.int64, types.float32), generate


@intrinsic
def prefetch(_typing: Any, source: Any, start: Any) -> Any:
    """Ask for source[start] in the second-level cache, and do not wait. It may be out of bounds."""

    def generate(context: Any, build: Any, *call: Any) -> Any:
        source, start = _values(context, build, *call)
        kind = ir.FunctionType(ir.VoidType(), [source.type, *[_INT32] * 3])
        function = cgutils.get_or_insert_function(build.module, kind, "llvm.prefetch.p0")
        build.call(function, [build.gep(source, [start]), _INT32(0), _INT32(2), _INT32(1)])
        return context.get_dummy_value()

    return types.void(source, types.int64), generate


@intrinsic
def put_in_order(_typing: Any, keys: Any, low: Any, high: Any) -> Any:
    """keys[low + k] gets the smaller and keys[high + k] the larger of the two, for k < WIDE."""

    def generate(context: Any, build: Any, *call: Any) -> Any:
        keys, *starts = _values(context, build, *call)
        low, high = (_vector_at(build, keys, start, WIDE) for start in starts)
        one, other = build.load(low, align=4), build.load(high, align=4)
        is_less = build.icmp_unsigned("<", one, other)
        build.store(build.select(is_less, one, other), low, align=4)
        build.store(build.select(is_less, other, one), high, align=4)
        return context.get_dummy_value()

    return types.void(keys, types.int64, types.int64), generate


@intrinsic
def add_rows(
    _typing: Any,
    out: Any,
    at: Any,
    sums: Any,
    start: Any,
    tile: Any,
    where: Any,
    what: Any,
    span: Any,
) -> Any:
    """out[at:][:TILE] = sums[start:][:TILE] + Σₖ what[k] × tile[where[k]], for k in the span."""

    def generate(context: Any, build: Any, *call: Any) -> Any:
        out, at, sums, start, tile, where, what, span = _values(context, build, *call)
        totals = {
            column: cgutils.alloca_once_value(
                build, build.load(_vector_at(build, sums, start, WIDE, column), align=4)
            )
            for column in range(0, TILE, WIDE)
        }
        first, stop = cgutils.unpack_tuple(build, span)
        with cgutils.for_range(build, stop, start=first) as loop:
            row, weight = (build.load(build.gep(array, [loop.index])) for array in (where, what))
            row = build.mul(build.zext(row, at.type), at.type(TILE))
            weights = _vector_of(build, [weight] * WIDE)
            for column, total in totals.items():
                values = build.load(_vector_at(build, tile, row, WIDE, column), align=4)
                term = build.fmul(weights, values, flags=_FUSE)
                build.store(build.fadd(build.load(total), term, flags=_FUSE), total)
        for column, total in totals.items():
            build.store(build.load(total), _vector_at(build, out, at, WIDE, column), align=4)
        return context.get_dummy_value()

    return types.void(out, types.int64, sums, types.int64, tile, where, what, span), generate

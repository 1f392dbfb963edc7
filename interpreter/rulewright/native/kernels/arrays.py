"""The operations of `Floats` as vector code. LLVM splits a vector of `LANES` into those that the processor has."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import combinations

from rulewright.native.kernels import GaveUp
from rulewright.native.kernels.emitter import NONE, Emitter, Place, Single, Value, number
from rulewright.native.kernels.floats import LANES, Floats

_SIZE = 4
_VECTOR, _MASK, _INDEXES = (f"<{LANES} x {lane}>" for lane in ("float", "i1", "i32"))
_ZEROS, _ALIGNMENT = Value("zeroinitializer", _VECTOR), Value(str(_SIZE), "i32")


def new(code: Emitter, length: Value) -> Value:
    code.throw_if(code.op("icmp slt", length, 0), ValueError)
    # There is room to begin at a multiple of a vector's size, and even an empty view lies within it.
    first = code.new_words(code.op("add", code.op("lshr", code.clamped(length), 1), LANES // 2))
    gap = code.op("and", code.op("sub", number(0), code.address(first)), _SIZE * LANES - 1)
    start = code.emit(f"getelementptr inbounds i8, {first}, {gap}", object)
    code.set_bytes(start, 0, code.op("mul", length, _SIZE))
    return code.join(Floats, [start, length])


def _from(code: Emitter, array: Value, index: Value) -> Value:
    return code.emit(f"getelementptr inbounds float, {code.split(array)[0]}, {index}", object)


def length(code: Emitter, array: Value) -> Value:
    return code.split(array)[1]


def item(code: Emitter, array: Value, index: Value) -> Place:
    return Place(_from(code, array, index).ref, Single, "floats")


def view(code: Emitter, array: Value, start: Value, stop: Value) -> Value:
    code.throw_if(code.op("icmp ugt", stop, length(code, array)), IndexError)
    code.throw_if(code.op("icmp ugt", start, stop), IndexError)
    return code.join(Floats, [_from(code, array, start), code.op("sub", stop, start)])


def operation(code: Emitter, name: str, operands: Sequence[Value]) -> Value:
    """A method of `Floats`, whose first operand is the array itself."""
    if name in ("add_rows", "add_to_rows"):
        _with_rows(code, *operands, gathers=name == "add_rows")
        return NONE
    target, *sources = (each for each in operands if each.type is Floats)
    for source in sources:
        code.throw_if(code.op("icmp ne", length(code, source), length(code, target)), ValueError)
    if name == "dot":
        return _dot(code, operands)
    for source in sources:  # One that begins a little before the target would be overwritten before it is read.
        gap = code.op("sub", code.address(code.split(target)[0]), code.address(code.split(source)[0]))
        code.throw_if(code.op("icmp ult", code.op("sub", gap, 1), _bytes_less_one(code, target)), GaveUp)
    for vectors, write in _blocks(code, operands):
        write(_formula(code, name, vectors))
    return NONE


def _bytes_less_one(code: Emitter, array: Value) -> Value:
    return code.intrinsic("usub.sat.i64", int, code.op("mul", length(code, array), _SIZE), number(1))


def _formula(code: Emitter, name: str, vectors: Sequence[Value]) -> Value:
    match name, vectors:
        case "fill" | "copy_from", [_, b]:
            return b
        case "scale", [a, x]:
            return code.op("fmul", a, x)
        case "add_scaled", [a, b, x]:
            return code.op("fadd", a, code.op("fmul", b, x))
        case "keep_where_positive", [a, b]:
            return code.select(Value(code.op("fcmp ogt", b, _ZEROS).ref, _MASK), a, _ZEROS)
    raise TypeError("is not in the subset")


def _dot(code: Emitter, operands: Sequence[Value]) -> Value:
    total = code.slot(_VECTOR)
    code.store(total, _ZEROS)
    for (a, b), _ in _blocks(code, operands):
        code.store(total, code.op("fadd", code.load(total), code.op("fmul", a, b)))
    sums, half = code.load(total), LANES
    while half := half // 2:
        upper = _indexes([half + lane % half for lane in range(LANES)])
        sums = code.op("fadd", sums, code.emit(f"shufflevector {sums}, {sums}, {upper}", _VECTOR))
    return code.emit(f"fpext {code.emit(f'extractelement {sums}, i32 0', Single)} to double", float)


def _with_rows(code: Emitter, array: Value, matrix: Value, pairs: Value, *, gathers: bool) -> None:
    """Goes through the pairs for each stretch of the array, which meanwhile stays in registers."""
    width, count = length(code, array), length(code, pairs)
    ragged = code.op("or", code.op("and", width, LANES - 1), code.op("and", count, 1))
    code.throw_if(code.op("or", code.op("icmp ne", ragged, 0), code.op("icmp eq", width, 0)), ValueError)
    for one, other in combinations((array, matrix, pairs), 2):
        code.throw_if(
            code.op("and", _begins_before_end(code, one, other), _begins_before_end(code, other, one)), GaveUp
        )
    start = number(0)
    for vectors in (4, 2, 1):
        stop = code.op("and", width, -vectors * LANES)
        with code.counting(start, partial(Value, *stop), vectors * LANES) as (column, _, _):
            own = _vectors_at(code, array, column, vectors)
            held = [code.variable(code.load(place)) for place in own]
            with code.counting(number(0), lambda: count, 2) as (at, _, _):
                index = code.emit(f"load float, {_from(code, pairs, at)}", Single)
                row = code.emit(f"freeze {code.emit(f'fptosi {index} to i32', 'i32')}", "i32")
                first = code.op("mul", code.emit(f"zext {row} to i64", int), width)
                code.throw_if(code.op("icmp ugt", code.op("add", first, width), length(code, matrix)), IndexError)
                factor = code.emit(f"load float, {_from(code, pairs, code.op('add', at, 1))}", Single)
                factors = _splat(code, factor, _VECTOR)
                for kept, part in zip(
                    held, _vectors_at(code, matrix, code.op("add", first, column), vectors), strict=True
                ):
                    target, source = (kept, part) if gathers else (part, kept)
                    code.store(target, _formula(code, "add_scaled", [code.load(target), code.load(source), factors]))
            for place, kept in zip(own if gathers else [], held, strict=False):
                code.store(place, code.load(kept))
        start = stop


def _vectors_at(code: Emitter, array: Value, index: Value, count: int) -> list[Place]:
    return [Place(_from(code, array, code.op("add", index, at * LANES)).ref, _VECTOR, "floats") for at in range(count)]


def _begins_before_end(code: Emitter, one: Value, other: Value) -> Value:
    return code.op("icmp ult", code.split(one)[0], _from(code, other, length(code, other)))


def _blocks(code: Emitter, operands: Sequence[Value]) -> Iterator[tuple[list[Value], Callable[[Value], object]]]:
    """A loop over the whole vectors, and then the rest, padded with zeros. Each gives a way to write the first's."""
    count = length(code, operands[0])
    whole = code.op("and", count, -LANES)

    def vectors(at: Value, load: Callable[[Value], Value]) -> list[Value]:
        arrays = (_from(code, each, at) if each.type is Floats else each for each in operands)
        return [_splat(code, code.single(each), _VECTOR) if each.type is float else load(each) for each in arrays]

    with code.counting(number(0), lambda: whole, LANES) as (at, _, _):
        target = Place(_from(code, operands[0], at).ref, _VECTOR, "floats")
        yield (
            vectors(at, lambda start: code.load(target._replace(address=start.ref))),
            lambda new: code.store(target, new),
        )
    with code.when(code.op("icmp ne", whole, count)):
        rest = _splat(code, code.emit(f"trunc {code.op('sub', count, whole)} to i32", "i32"), _INDEXES)
        mask = Value(code.op("icmp ult", _indexes(range(LANES)), rest).ref, _MASK)
        start, suffix = _from(code, operands[0], whole), f"v{LANES}f32.p0"
        yield (
            vectors(whole, lambda at: code.intrinsic(f"masked.load.{suffix}", _VECTOR, at, _ALIGNMENT, mask, _ZEROS)),
            lambda new: code.intrinsic(f"masked.store.{suffix}", "void", new, start, _ALIGNMENT, mask),
        )


def _indexes(lanes: Sequence[int]) -> Value:
    return Value(f"<{', '.join(f'i32 {lane}' for lane in lanes)}>", _INDEXES)


def _splat(code: Emitter, lane: Value, type: str) -> Value:
    first = code.emit(f"insertelement {type} poison, {lane}, i32 0", type)
    return code.emit(f"shufflevector {first}, {first}, {_INDEXES} zeroinitializer", type)

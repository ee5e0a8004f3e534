"""LLVM's intrinsics, as OpenCL's instructions where there is one, and otherwise as plain arithmetic."""

import re
from collections.abc import Callable

from xpuify.translate import primitives
from xpuify.translate.ir import types
from xpuify.translate.ir.builder import Builder, rewrite
from xpuify.translate.ir.types import I64
from xpuify.translate.ir.values import Constant, Function, Instruction, Value, number

_SAME_NAME = """acos asin atan atan2 ceil copysign cos cosh exp exp10 exp2 fabs floor fma ldexp log log10 log2 pow rint
round sin sinh sqrt tan tanh trunc"""
_FLOAT = {name: name for name in _SAME_NAME.split()} | {"fmuladd": "fma", "powi": "pown"}
_FLOAT |= {"nearbyint": "rint", "roundeven": "rint", "minnum": "fmin", "maxnum": "fmax"}
_FLOAT |= {"minimumnum": "fmin", "maximumnum": "fmax"}
_INTEGER = {"smin": "s_min", "smax": "s_max", "umin": "u_min", "umax": "u_max", "abs": "s_abs"}
_INTEGER |= {"ctlz": "clz", "cttz": "ctz", "ctpop": "popcount"}
_INTEGER |= {f"{sign}{op}.sat": f"{sign}_{op}_sat" for sign in "su" for op in ("add", "sub")}
_HINTS = {"assume", "lifetime.start", "lifetime.end", "experimental.noalias.scope.decl", "prefetch", "sideeffect"}
_HINTS |= {"invariant.start", "invariant.end", "donothing"}
_FOLDED_BY_LLVM = {"expect", "expect.with.probability", "is.constant", "objectsize", "threadlocal.address"}
_BLOCK_COPIES = {"memcpy", "memcpy.inline", "memmove", "memset"}
_TYPE_SUFFIX = re.compile(r"(\.(v\d+)?([ifp]\d+|bf16))+$")

Expansion = Callable[[Builder, str, Instruction], Value]
_EXPANSIONS: dict[str, Expansion] = {}


def stem(symbol: str) -> str:
    """An intrinsic's name without its types."""
    return _TYPE_SUFFIX.sub("", symbol.removeprefix("llvm.")) if symbol.startswith("llvm.") else ""


def is_known(symbol: str) -> bool:
    return any(stem(symbol) in each for each in (_FLOAT, _EXPANSIONS, _HINTS, _FOLDED_BY_LLVM, _BLOCK_COPIES))


def run(function: Function) -> None:
    while rewrite(function, _expand):  # An expansion may use simpler intrinsics.
        pass


def _expand(builder: Builder, it: Instruction) -> Value | None:
    name = stem(it.callee)
    if not name:
        return None
    if name in _HINTS:
        return Constant(it.type, None)
    if name in _FLOAT:
        call = primitives.opencl(builder, _FLOAT[name], *it.arguments)
        call.flags = [flag for flag in it.flags if flag == "afn"]
        return call
    if name in _INTEGER and it.type.scalar.bits in (8, 16, 32, 64):
        return primitives.opencl(builder, _INTEGER[name], *(each for each in it.arguments if each.type == it.type))
    return _EXPANSIONS[name](builder, name, it) if name in _EXPANSIONS else None


def _expands(*names: str) -> Callable[[Expansion], Expansion]:
    def register(expansion: Expansion) -> Expansion:
        _EXPANSIONS.update(dict.fromkeys(names, expansion))
        return expansion

    return register


def _intrinsic(builder: Builder, name: str, *arguments: Value) -> Value:
    return builder.call(f"llvm.{name}", arguments[0].type, *arguments)


@_expands("smin", "smax", "umin", "umax")
def _extreme(builder: Builder, name: str, it: Instruction) -> Value:
    left, right = it.arguments
    return builder.select(builder.compare(name[0] + ("lt" if "min" in name else "gt"), left, right), left, right)


@_expands("abs")
def _absolute(builder: Builder, _: str, it: Instruction) -> Value:
    value = it.arguments[0]
    return builder.select(builder.compare("slt", value, 0), builder.binary("sub", number(it.type, 0), value), value)


@_expands("scmp", "ucmp")
def _three_way(builder: Builder, name: str, it: Instruction) -> Value:
    above, below = (builder.resize(builder.compare(name[0] + test, *it.arguments), it.type) for test in ("gt", "lt"))
    return builder.binary("sub", above, below)


@_expands("ctlz", "cttz", "ctpop")
def _count_bits(builder: Builder, name: str, it: Instruction) -> Value:
    """In the two halves of a 128-bit value, with a stop bit where the real one ends."""
    bits, wide = it.type.bits, builder.resize(it.arguments[0], types.I128)
    if name == "cttz" and bits < 128:
        wide = builder.binary("or", wide, 1 << bits)
    halves = [builder.resize(each, I64) for each in (wide, builder.binary("lshr", wide, 64))]
    near, far = (_intrinsic(builder, name, half) for half in (halves[::-1] if name == "ctlz" else halves))
    count: Value = builder.binary("add", near, far)
    if name != "ctpop":
        count = builder.select(builder.compare("eq", near, 64), count, near)
    return builder.resize(builder.binary("sub", count, 128 - bits) if name == "ctlz" else count, it.type)


@_expands("fshl", "fshr")
def _funnel_shift(builder: Builder, name: str, it: Instruction) -> Value:
    (high, low, distance), bits = it.arguments, it.type.scalar.bits
    if high is low and bits in (8, 16, 32, 64):
        leftwards = distance if name == "fshl" else builder.binary("sub", number(it.type, 0), distance)
        return primitives.opencl(builder, "rotate", high, leftwards)
    distance = builder.binary("urem", distance, bits)
    rest = builder.binary("sub", number(it.type, bits - 1), distance)
    if name == "fshl":  # In two steps, because one of the full width is undefined.
        high, low = builder.binary("shl", high, distance), builder.binary("lshr", builder.binary("lshr", low, 1), rest)
    else:
        high, low = builder.binary("shl", builder.binary("shl", high, 1), rest), builder.binary("lshr", low, distance)
    return builder.binary("or", high, low)


@_expands("bswap", "bitreverse")
def _reverse(builder: Builder, name: str, it: Instruction) -> Value:
    """Swap neighbouring bits or bytes, then neighbouring pairs of them, and so on."""
    bits = 1 << (it.type.scalar.bits - 1).bit_length()
    value = it.arguments[0] if bits == it.type.scalar.bits else builder.resize(it.arguments[0], types.integer(bits))
    step = 8 if name == "bswap" else 1
    while step < bits:
        mask = ((1 << bits) - 1) // ((1 << step) + 1)
        raised = builder.binary("shl", builder.binary("and", value, mask), step)
        value = builder.binary("or", raised, builder.binary("and", builder.binary("lshr", value, step), mask))
        step *= 2
    return builder.resize(builder.binary("lshr", value, bits - it.type.scalar.bits), it.type)


@_expands(*(f"{sign}{op}.with.overflow" for sign in "su" for op in ("add", "sub", "mul")))
def _with_overflow(builder: Builder, name: str, it: Instruction) -> Value:
    (left, right), signed, op = it.arguments, name[0] == "s", name[1:4]
    result, bits = builder.binary(op, left, right), left.type.bits
    if op == "mul" and bits <= 64:
        wide = types.integer(2 * bits)
        exact = builder.binary("mul", builder.resize(left, wide, signed), builder.resize(right, wide, signed))
        overflow = builder.compare("ne", exact, builder.resize(result, wide, signed))
    elif op == "mul":
        is_zero = builder.compare("eq", left, 0)
        back = builder.binary("sdiv" if signed else "udiv", result, builder.select(is_zero, number(left.type, 1), left))
        overflow = builder.binary("and", builder.compare("ne", back, right), builder.binary("xor", is_zero, 1))
        if signed:  # The one case in which dividing back overflows as well.
            is_least = builder.compare("eq", right, 1 << bits - 1)
            overflow = builder.binary("or", overflow, builder.binary("and", is_least, builder.compare("eq", left, -1)))
    elif signed:
        moved = builder.compare("slt" if op == "add" else "sgt", result, left)
        overflow = builder.binary("xor", moved, builder.compare("slt", right, 0))
    else:
        overflow = builder.compare("ult" if op == "add" else "ugt", result, left)
    return builder.compose(it.type, [result, overflow])


@_expands(*(f"{sign}{op}.sat" for sign in "su" for op in ("add", "sub")))
def _saturating(builder: Builder, name: str, it: Instruction) -> Value:
    both = builder.call(f"llvm.{name[:4]}.with.overflow", types.struct(it.type, types.BOOL), *it.arguments)
    result, least = builder.member(both, 0), 1 << it.type.bits - 1
    limit: Value = number(it.type, -1 if "add" in name else 0)
    if name[0] == "s":
        limit = builder.select(builder.compare("slt", result, 0), number(it.type, least - 1), least)
    return builder.select(builder.member(both, 1), limit, result)


@_expands("minimum", "maximum")
def _extreme_or_nan(builder: Builder, name: str, it: Instruction) -> Value:
    extreme = primitives.opencl(builder, "f" + name[:3], *it.arguments)
    return builder.select(builder.compare("uno", *it.arguments), builder.binary("fadd", *it.arguments), extreme)


@_expands("lrint", "llrint", "lround", "llround")
def _round_to_integer(builder: Builder, name: str, it: Instruction) -> Value:
    return builder.cast("fptosi", primitives.opencl(builder, name.lstrip("l"), *it.arguments), it.type)


@_expands("fptosi.sat", "fptoui.sat")
def _convert_saturating(builder: Builder, name: str, it: Instruction) -> Value:
    value, signed, bits = it.arguments[0], name[4] == "s", it.type.bits
    half_range = builder.cast("uitofp", number(it.type, 1 << bits - 1), value.type)
    limit = half_range if signed else builder.binary("fadd", half_range, half_range)
    least = number(it.type, -(1 << bits - 1) if signed else 0)
    result = builder.cast(name[:6], value, it.type)
    result = builder.select(builder.compare("ogt", value, builder.cast("sitofp", least, value.type)), result, least)
    result = builder.select(builder.compare("ult", value, limit), result, (1 << bits - signed) - 1)
    return builder.select(builder.compare("ord", value, value), result, 0) if signed else result


@_expands("frexp", "modf", "sincos")
def _two_results(builder: Builder, name: str, it: Instruction) -> Value:
    slot = builder.alloca(it.type.member(1))
    first = primitives.opencl(builder, name, it.arguments[0], slot)
    return builder.compose(it.type, [first, builder.load(it.type.member(1), slot)])


@_expands("is.fpclass")
def _classify(builder: Builder, _: str, it: Instruction) -> Value:
    """Each class is a range of bit patterns."""
    value, classes = it.arguments
    assert isinstance(classes, Constant)
    sign, normal = 1 << value.type.bits - 1, 1 << {16: 10, 32: 23, 64: 52}[value.type.bits]
    infinity = sign - normal
    positive = [(0, 1), (1, normal), (normal, infinity), (infinity, infinity + 1)]
    nans = [(infinity + 1, infinity + normal // 2), (infinity + normal // 2, sign)]
    ranges = [[(low + s, high + s) for s in (0, sign)] for low, high in nans]
    ranges += [[(low + sign, high + sign)] for low, high in positive[::-1]] + [[each] for each in positive]
    bits = builder.reinterpret(value, types.integer(value.type.bits))
    found: Value = number(it.type, 0)
    for low, high in (each for index, spans in enumerate(ranges) if classes.signed >> index & 1 for each in spans):
        found = builder.binary("or", found, builder.compare("ult", builder.binary("sub", bits, low), high - low))
    return found


@_expands("canonicalize")
def _unchanged(_: Builder, __: str, it: Instruction) -> Value:
    return it.arguments[0]


@_expands("ptrmask")
def _mask_pointer(builder: Builder, _: str, it: Instruction) -> Value:
    address = builder.reinterpret(it.arguments[0], I64)
    return builder.advance(
        it.arguments[0], builder.binary("sub", builder.binary("and", address, it.arguments[1]), address)
    )

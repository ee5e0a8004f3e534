"""Floating-point arithmetic. What only rounds to nearest is native; other roundings are the device library's."""

import math
from collections.abc import Callable

from xpuify.translate import primitives
from xpuify.translate.ir.types import DOUBLE, FLOAT, I16, I32, I64
from xpuify.translate.ir.values import Value, number, real
from xpuify.translate.ptx.machine import FLOAT_INSTRUCTIONS, Kind, Machine, expect, instruction, take_kind
from xpuify.translate.ptx.syntax import Statement

ROUNDINGS = ("rn", "rz", "rm", "rp")  # In the library's order.
PRECISIONS = {"bf16": 8, "f16": 11, "f32": 24, "f64": 53}


def read_lanes(m: Machine, value: Value, kind: Kind, flush: bool) -> list[Value]:
    """The one or two numbers in a register. bfloat16 is worked on as float."""
    lanes = [value] if kind.lane == kind else [m.reinterpret(each, kind.lane.type) for each in m.unpack(value, 2)]
    if kind.lane.name == "bf16":
        lanes = [m.reinterpret(m.binary("shl", m.resize(each, I32), 16), FLOAT) for each in lanes]
    return [flushed(m, each) if flush else each for each in lanes]


def flushed(m: Machine, value: Value) -> Value:
    """A subnormal number becomes zero."""
    smallest = number(value.type, 1 << PRECISIONS[f"f{value.type.bits}"] - 1)
    is_tiny = m.compare("olt", m.intrinsic("fabs", value), smallest)
    return m.select(is_tiny, m.intrinsic("copysign", number(value.type, 0), value), value)


def limited(m: Machine, value: Value, limit: str) -> Value:
    if limit == "sat":
        return m.select(m.compare("ogt", value, 0), m.intrinsic("minnum", value, real(value.type, 1)), 0)
    return m.select(m.compare("ugt", value, 0), value, 0) if limit == "relu" else value


def _each_lane(m: Machine, s: Statement, compute: Callable[..., Value], exact: bool = True) -> Value:
    kind, limit = take_kind(s), s.take("sat", "relu")
    flush = bool(s.take("ftz")) and exact
    results = []
    for operands in zip(*(read_lanes(m, m.read(each, kind), kind, flush) for each in s.operands[1:]), strict=True):
        value = limited(m, compute(*operands), limit)
        value = flushed(m, value) if flush else value
        results.append(m.library("to_bfloat16", I16, value) if kind.lane.name == "bf16" else value)
    return m.pack(results) if results[1:] else results[0]


def _directed(m: Machine, name: str, rounding: str, *operands: Value) -> Value:
    type = operands[0].type
    bits = [m.fit(each, I64) for each in operands]
    return m.fit(m.library(f"rounded_{name}", I64, *bits, PRECISIONS[f"f{type.bits}"], ROUNDINGS.index(rounding)), type)


@instruction("add", "sub", "mul", table=FLOAT_INSTRUCTIONS)
def arithmetic(m: Machine, s: Statement) -> Value:
    rounding = s.take(*ROUNDINGS)

    def compute(left: Value, right: Value) -> Value:
        if rounding in ("", "rn"):  # Naming the rounding forbids fusing.
            return m.add(f"f{s.opcode}", left.type, left, right, flags=[] if rounding else ["contract"])
        if s.opcode == "mul":  # The addend is the zero that changes the sign of no other.
            return _directed(m, "fma", rounding, left, right, real(left.type, 0.0 if rounding == "rm" else -0.0))
        return _directed(m, "fma", rounding, right, real(left.type, 1 if s.opcode == "add" else -1), left)

    return _each_lane(m, s, compute)


@instruction("fma", "mad", table=FLOAT_INSTRUCTIONS)
def fused(m: Machine, s: Statement) -> Value:
    rounding, is_bfloat = s.take(*ROUNDINGS) or "rn", "bf16" in s.text

    def compute(left: Value, right: Value, addend: Value) -> Value:
        operands = (left, right, addend)
        if is_bfloat:
            return m.library("fma_to_odd", FLOAT, *operands)
        return m.intrinsic("fma", *operands) if rounding == "rn" else _directed(m, "fma", rounding, *operands)

    return _each_lane(m, s, compute)


def _approximate(m: Machine, opcode: str, value: Value, *divisor: Value) -> Value:
    """OpenCL's `native_` functions would be quicker, but some devices give only half of the digits that PTX does."""
    match opcode:
        case "div":
            return m.add("fdiv", FLOAT, value, *divisor, flags=["arcp"])
        case "rcp":
            return m.add("fdiv", FLOAT, real(FLOAT, 1), value, flags=["arcp"])
        case "sin" | "cos":  # In half turns, as on NVIDIA's GPUs, there is no costly reduction of the argument.
            return primitives.opencl(m, f"{opcode}pi", m.binary("fmul", value, real(FLOAT, 1 / math.pi)))
    call = primitives.opencl(m, {"ex2": "exp2", "lg2": "log2"}.get(opcode, opcode), value)
    call.flags = ["afn"]
    return call


@instruction("div", "rcp", "sqrt", "rsqrt", "sin", "cos", "ex2", "lg2", "tanh", table=FLOAT_INSTRUCTIONS)
def function(m: Machine, s: Statement) -> Value:
    rounding = s.take(*ROUNDINGS, "approx", "full")
    expect(len(s.operands) == (3 if s.opcode == "div" else 2))

    def exact(*operands: Value) -> Value:
        if s.opcode == "rcp":
            operands = (real(operands[0].type, 1), *operands)
        if rounding in ROUNDINGS[1:]:
            return _directed(m, "sqrt" if s.opcode == "sqrt" else "divide", rounding, *operands)
        return m.intrinsic("sqrt", *operands) if s.opcode == "sqrt" else m.binary("fdiv", *operands)

    def approximate(*operands: Value) -> Value:
        type = operands[0].type
        if type == DOUBLE:
            return primitives.opencl(m, "rsqrt", *operands) if s.opcode == "rsqrt" else exact(*operands)
        return m.cast("fptrunc", _approximate(m, s.opcode, *(m.cast("fpext", each, FLOAT) for each in operands)), type)

    return _each_lane(m, s, approximate, exact=False) if rounding == "approx" else _each_lane(m, s, exact)


@instruction("abs", "neg", "copysign", table=FLOAT_INSTRUCTIONS)
def sign(m: Machine, s: Statement) -> Value:
    operations: dict[str, Callable[..., Value]] = {
        "abs": lambda value: m.intrinsic("fabs", value),
        "neg": lambda value: m.add("fneg", value.type, value),
        "copysign": lambda sign, magnitude: m.intrinsic("copysign", magnitude, sign),
    }
    return _each_lane(m, s, operations[s.opcode])


@instruction("min", "max", table=FLOAT_INSTRUCTIONS)
def extreme(m: Machine, s: Statement) -> Value:
    name = s.opcode + ("imum" if s.take("NaN") else "num")

    def compute(left: Value, right: Value) -> Value:
        # Equal numbers can differ only as zeroes, of which the negative one is the less.
        either = m.reinterpret(m.binary("or" if s.opcode == "min" else "and", m.bits(left), m.bits(right)), left.type)
        return m.select(m.compare("oeq", left, right), either, m.intrinsic(name, left, right))

    return _each_lane(m, s, compute)

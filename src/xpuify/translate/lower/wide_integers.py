"""SPIR-V has no 128-bit integer. Hold each as two 64-bit halves in a vector, and leave the hard sums to the library."""

from xpuify.translate import primitives
from xpuify.translate.ir import types
from xpuify.translate.ir.builder import Builder, retype, rewrite
from xpuify.translate.ir.types import DOUBLE, FLOAT, I32, I64, I128
from xpuify.translate.ir.values import Constant, Function, Instruction, Value, number
from xpuify.translate.refusal import Refusal

HALVES = types.vector(2, I64)
_SAME_ON_HALVES = {"phi", "select", "freeze", "load", "store", "and", "or", "xor", "bitcast"}


def run(function: Function) -> None:
    was = retype(function, lambda type: HALVES if type == I128 else type)
    for value in was:
        if isinstance(value, Constant) and isinstance(value.value, int):
            value.value = [number(I64, value.value), number(I64, value.value >> 64)]

    def redo(builder: Builder, it: Instruction) -> Value | None:
        if it.op in _SAME_ON_HALVES or not any(each in was for each in (it, *it.operands)):
            return None
        halves = [builder.member(each, index) for each in it.operands if each in was for index in (0, 1)]
        return _on_halves(builder, it, *halves)

    if was:
        rewrite(function, redo)


def _on_halves(builder: Builder, it: Instruction, *halves: Value) -> Value:
    first = it.operands[0]
    match it.op:
        case "trunc":
            return builder.resize(halves[0], it.type)
        case "zext" | "sext":
            low = builder.resize(first, I64, it.op == "sext")
            return builder.compose(
                HALVES, [low, builder.binary("ashr", low, 63) if it.op == "sext" else number(I64, 0)]
            )
        case "add" | "sub" | "mul":
            return builder.compose(HALVES, _arithmetic(builder, it.op, *halves))
        case "icmp":
            return _compare(builder, it.flags[-1], *halves)
        case "shl" | "lshr" | "ashr":
            return builder.call(f"__xpuify_wide_{it.op}", HALVES, first, builder.resize(halves[2], I32))
        case "udiv" | "sdiv" | "urem" | "srem":
            return builder.call(f"__xpuify_wide_{it.op}", HALVES, *it.operands)
        case "uitofp" | "sitofp":
            type = DOUBLE if it.type == DOUBLE else FLOAT
            return builder.cast("fptrunc", builder.call(f"__xpuify_wide_{it.op}_{type}", type, first), it.type)
        case "fptoui" | "fptosi":
            first = builder.cast("fpext", first, DOUBLE if first.type == DOUBLE else FLOAT)
            return builder.call(f"__xpuify_wide_from_{first.type}", HALVES, first)
    raise Refusal.untranslated(f"{it.callee or it.op} on a 128-bit integer", it)


def _arithmetic(builder: Builder, op: str, low: Value, high: Value, other_low: Value, other_high: Value) -> list[Value]:
    result = builder.binary(op, low, other_low)
    if op == "mul":
        crossed = builder.binary("add", builder.binary("mul", low, other_high), builder.binary("mul", high, other_low))
        return [result, builder.binary("add", crossed, primitives.opencl(builder, "u_mul_hi", low, other_low))]
    carry = builder.resize(builder.compare("ult" if op == "add" else "ugt", result, low), I64)
    return [result, builder.binary(op, builder.binary(op, high, other_high), carry)]


def _compare(builder: Builder, test: str, low: Value, high: Value, other_low: Value, other_high: Value) -> Value:
    by_low = builder.compare(test.replace("s", "u"), low, other_low)
    return builder.select(builder.compare("eq", high, other_high), by_low, builder.compare(test, high, other_high))

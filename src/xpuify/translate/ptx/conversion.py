"""cvt, between any two types."""

from xpuify.translate.ir.types import BOOL, FLOAT, I16, I32, I64, I128
from xpuify.translate.ir.values import Value, number
from xpuify.translate.ptx.floats import PRECISIONS, ROUNDINGS, flushed, limited, read_lanes
from xpuify.translate.ptx.machine import Kind, Machine, expect, instruction, take_kind
from xpuify.translate.ptx.syntax import Statement

_TO_INTEGER = {"rni": "roundeven", "rzi": "trunc", "rmi": "floor", "rpi": "ceil"}


@instruction("cvt")
def convert(m: Machine, s: Statement) -> Value:
    target, source = take_kind(s), take_kind(s)
    rounding, limit, flush = s.take(*ROUNDINGS, *_TO_INTEGER, "rna"), s.take("sat", "relu"), bool(s.take("ftz"))
    expect(len(s.operands) == (2 if target.lane == target else 3) and source.lane == source and source.name != "tf32")
    expect(8 <= source.bits <= 64 and 8 <= target.bits <= 64)
    results = []
    for operand in reversed(s.operands[1:]):  # A packed result has its first operand in the upper half.
        (value,) = read_lanes(m, m.read(operand, source), source, flush and source.name == "f32")
        if rounding in _TO_INTEGER and (target.is_float or rounding != "rzi"):
            value = m.intrinsic(_TO_INTEGER[rounding], value)
        if target.name == "tf32":
            value = _to_tf32(m, value, rounding)
        elif target.is_float:
            value = limited(m, value, limit) if source.is_float else value
            value = _to_float(m, value, source, target.lane, rounding if rounding in ROUNDINGS else "rn")
            value = value if source.is_float else limited(m, value, limit)
            value = flushed(m, value) if flush and target.name == "f32" else value
        else:
            value = _to_integer(m, value, source, target, saturate=bool(limit))
        results.append(value)
    return m.pack(results) if results[1:] else results[0]


def _to_integer(m: Machine, value: Value, source: Kind, target: Kind, saturate: bool) -> Value:
    if not source.is_float:
        if saturate:
            return m.clamp(m.resize(value, I128 if 64 in (source.bits, target.bits) else I64, source.signed), target)
        return m.resize(value, target.type, source.signed)
    name = f"llvm.fpto{'s' if target.signed else 'u'}i.sat.{target.type}.f{value.type.bits}"
    result = m.call(name, target.type, value)
    if 64 in (source.bits, target.bits):  # NaN gives 0 only where neither type has 64 bits.
        return m.select(m.compare("ord", value, value), result, 1 << target.bits - 1)
    return result


def _to_float(m: Machine, value: Value, source: Kind, target: Kind, rounding: str) -> Value:
    precision, mode = PRECISIONS[target.name], ROUNDINGS.index(rounding)
    is_native = rounding == "rn" and target.name != "bf16"
    if not source.is_float:
        if is_native:  # Where going through float would round twice, a half overflows anyway.
            wide = m.cast("sitofp" if source.signed else "uitofp", value, FLOAT if target.bits == 16 else target.type)
            return m.cast("fptrunc", wide, target.type)
        wide = m.resize(value, I64, source.signed)
        negative = m.compare("slt", wide, 0) if source.signed else number(BOOL, 0)
        magnitude = m.select(negative, m.binary("mul", wide, -1), wide)
        return m.fit(m.library("rounded_integer", I64, magnitude, negative, precision, mode), target.type)
    if target.name == "bf16" and rounding == "rn" and value.type.bits <= 32:
        return m.library("to_bfloat16", I16, m.cast("fpext", value, FLOAT))
    if target.name != "bf16" and target.bits >= value.type.bits:
        return m.cast("fpext", value, target.type)
    if is_native and value.type.bits == 2 * target.bits:
        return m.cast("fptrunc", value, target.type)
    bits = m.library("rounded_float", I64, m.fit(value, I64), PRECISIONS[f"f{value.type.bits}"], precision, mode)
    return m.fit(bits, target.type)


def _to_tf32(m: Machine, value: Value, rounding: str) -> Value:
    bits = m.reinterpret(value, I32)
    rounded = m.binary("add", bits, {"rna": 0x1000, "rz": 0}[rounding])
    return m.binary("and", m.select(m.compare("ord", value, value), rounded, bits), ~0x1FFF)

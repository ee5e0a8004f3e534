"""The optimiser makes integers of any width, such as i3 or i65. Hold each in the next usual one, zero-extended."""

from xpuify.translate.ir import types
from xpuify.translate.ir.builder import Builder, retype, rewrite
from xpuify.translate.ir.types import I8, Type
from xpuify.translate.ir.values import NOTHING, Function, Instruction, Value, number
from xpuify.translate.refusal import Refusal

_USUAL = (1, 8, 16, 32, 64, 128)
_SIGNED = {"ashr", "sdiv", "srem", "sext", "sitofp"}
_KEEPS_HIGH_BITS_CLEAR = {"and", "or", "xor", "lshr", "udiv", "urem", "zext", "phi", "select", "freeze"}


def run(function: Function) -> None:
    was = retype(function, _promoted)

    def redo(builder: Builder, it: Instruction) -> Value | None:
        if it.op in ("phi", "select", "freeze") or not any(each in was for each in (it, *it.operands)):
            return None
        if it.op == "load":
            return _load(builder, it, was[it])
        if it.op == "store":
            return _store(builder, it, was[it.operands[0]])
        if it.op in ("bitcast", "call"):
            raise Refusal.untranslated(f"{it.callee or it.op} with an integer of unusual width", it)
        signed = it.op in _SIGNED or (it.op == "icmp" and it.flags[-1].startswith("s"))
        operands = [_sign_extend(builder, each, was[each]) if signed and each in was else each for each in it.operands]
        if it.op in ("trunc", "zext", "sext"):
            result = builder.resize(operands[0], it.type, signed)
        else:
            result = builder.add(it.op, it.type, *operands, flags=it.flags[-1:] if it.op == "icmp" else ())
            result.subject = it.subject
        if it in was and it.op not in _KEEPS_HIGH_BITS_CLEAR:
            return builder.binary("and", result, (1 << was[it].bits) - 1)
        return result

    if was:
        rewrite(function, redo)


def _promoted(type: Type) -> Type:
    if type.kind != "int" or type.bits in _USUAL:
        return type
    if type.bits > _USUAL[-1]:
        raise Refusal.untranslated(f"an integer of {type.bits} bits")
    return types.integer(next(bits for bits in _USUAL[3:] if bits > type.bits))


def _sign_extend(builder: Builder, value: Value, real: Type) -> Value:
    spare = value.type.bits - real.bits
    return builder.binary("ashr", builder.binary("shl", value, spare), spare)


def _load(builder: Builder, it: Instruction, real: Type) -> Value:
    value: Value = number(it.type, 0)
    for offset in range((real.bits + 7) // 8):
        byte = builder.resize(builder.load(I8, builder.advance(it.operands[0], offset)), it.type)
        value = builder.binary("or", value, builder.binary("shl", byte, 8 * offset))
    return builder.binary("and", value, (1 << real.bits) - 1)


def _store(builder: Builder, it: Instruction, real: Type) -> Value:
    value, address = it.operands
    for offset in range((real.bits + 7) // 8):
        builder.store(builder.resize(builder.binary("lshr", value, 8 * offset), I8), builder.advance(address, offset))
    return NOTHING

"""Shifting by the width or more clears a value on NVIDIA's GPUs, and `(1u << n) - 1` relies on it. Intel's wrap."""

from xpuify.translate.ir.builder import Builder, rewrite
from xpuify.translate.ir.values import Constant, Instruction, Value
from xpuify.translate.lower.kernel import Kernel

_SHIFTS = ("shl", "lshr", "ashr")


def run(kernel: Kernel) -> None:
    for function in kernel.module.functions_with(*(f"= {op} " for op in _SHIFTS)):
        rewrite(function, _clamp)


def _clamp(builder: Builder, it: Instruction) -> Value | None:
    if it.op not in _SHIFTS or it.type.kind != "int":
        return None
    value, distance = it.operands
    if isinstance(distance, Constant) and 0 <= distance.signed < it.type.bits:
        return None
    fits = builder.compare("ult", distance, it.type.bits)
    if it.op == "ashr":
        return builder.binary("ashr", value, builder.select(fits, distance, it.type.bits - 1))
    return builder.select(fits, builder.binary(it.op, value, distance), 0)

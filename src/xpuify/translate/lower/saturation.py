"""A float that does not fit an integer gives the nearest that does, and NaN gives 0. CUDA programs rely on it."""

from xpuify.translate.ir import types
from xpuify.translate.ir.builder import Builder, rewrite
from xpuify.translate.ir.types import FLOAT, I32
from xpuify.translate.ir.values import Instruction, Value, real
from xpuify.translate.lower.kernel import Kernel


def run(kernel: Kernel) -> None:
    def saturate(builder: Builder, it: Instruction) -> Value | None:
        if it.op not in ("fptosi", "fptoui") or it.type.kind != "int":
            return None
        value = builder.cast("fpext", it.operands[0], max(it.operands[0].type, FLOAT, key=types.size))
        type = max(it.type, I32, key=types.size)  # For a narrower integer, CUDA converts to 32 bits and cuts.
        if it.op == "fptoui":
            value = builder.select(builder.compare("ogt", value, 0), value, 0)
        whole: Value = builder.add(it.op, type, value, flags=[] if kernel.flat else ["saturated"])
        if kernel.flat:  # Intel's CPU device has no saturating conversion for sub-groups of 32.
            whole = _clamped(builder, value, whole, signed=it.op == "fptosi")
        return builder.resize(whole, it.type)

    rewrite(kernel.entry, saturate)


def _clamped(builder: Builder, value: Value, whole: Value, signed: bool) -> Value:
    limit = 1 << whole.type.bits - signed
    if signed:
        whole = builder.select(builder.compare("ugt", value, real(value.type, -limit)), whole, -limit)
        whole = builder.select(builder.compare("ord", value, value), whole, 0)
    return builder.select(builder.compare("ult", value, real(value.type, limit)), whole, limit - 1)

"""printf takes a float as a double. That alone must not bar a kernel from a GPU that has no double precision."""

from xpuify.translate.ir.builder import Builder, remove_unused, rewrite
from xpuify.translate.ir.types import DOUBLE, FLOAT, I32, I64
from xpuify.translate.ir.values import Constant, Instruction, Value, number
from xpuify.translate.lower.kernel import Kernel
from xpuify.translate.ptx.floats import PRECISIONS, ROUNDINGS


def run(kernel: Kernel) -> None:
    involved = [it for it in kernel.entry.instructions() if any(each.type == DOUBLE for each in (it, *it.operands))]
    if "__xpuify_status" in kernel.module and involved and all(it.op in ("store", "fpext") for it in involved):
        rewrite(kernel.entry, _store_bits)
        remove_unused(kernel.entry)


def _store_bits(builder: Builder, it: Instruction) -> None:
    if it.op == "store" and it.accessed == DOUBLE:
        it.operands[0] = _bits(builder, it.operands[0])


def _bits(builder: Builder, double: Value) -> Value:
    if isinstance(double, Constant):
        return Constant(I64, double.value)
    if not isinstance(double, Instruction):
        return double
    narrow = builder.reinterpret(builder.cast("fpext", double.operands[0], FLOAT), I32)
    formats = (number(I32, each) for each in (PRECISIONS["f32"], PRECISIONS["f64"], ROUNDINGS.index("rn")))
    return builder.call("__xpuify_rounded_float", I64, builder.resize(narrow, I64), *formats)

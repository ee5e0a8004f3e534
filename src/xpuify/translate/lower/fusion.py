"""Fuse multiplications into additions where nvcc would, so that results do not depend on the device's compiler."""

from xpuify.translate import primitives
from xpuify.translate.ir.builder import Builder, rewrite
from xpuify.translate.ir.values import Instruction, Value
from xpuify.translate.lower.kernel import Kernel


def run(kernel: Kernel) -> None:
    users = kernel.entry.users()

    def fuse(builder: Builder, it: Instruction) -> Value | None:
        if not _may_fuse(it, "fadd", "fsub"):
            return None
        products = [each for each in it.operands if isinstance(each, Instruction) and _may_fuse(each, "fmul")]
        if not products:
            return None
        product = min(products, key=lambda each: len(users[each]))
        first, second = product.operands
        is_left = product is it.operands[0]
        addend = it.operands[is_left]
        if it.op == "fsub" and is_left:
            addend = builder.add("fneg", it.type, addend)
        elif it.op == "fsub":
            first = builder.add("fneg", it.type, first)
        return primitives.opencl(builder, "fma", first, second, addend)

    rewrite(kernel.entry, fuse)


def _may_fuse(it: Instruction, *ops: str) -> bool:
    return it.op in ops and ("contract" in it.flags or "fast" in it.flags)

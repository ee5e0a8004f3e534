"""For `xpuify tune`: count a launch's floating-point operations, and the bytes that it asks of global memory."""

from xpuify.translate import primitives
from xpuify.translate.ir import types
from xpuify.translate.ir.builder import Builder
from xpuify.translate.ir.types import I64, PTR, Space
from xpuify.translate.ir.values import Argument, Instruction, number
from xpuify.translate.lower.kernel import Kernel, Source
from xpuify.translate.lower.spaces import Spaces


def run(kernel: Kernel) -> None:
    if not kernel.choices.metered:
        return
    spaces, start = Spaces(kernel.entry), Builder([])
    argument = Argument(types.pointer(Space.GLOBAL))
    totals = start.reinterpret(kernel.add_argument(argument, Source("pointer", (len(kernel.parameter_sizes), 0))), PTR)
    kernel.parameter_sizes.append(types.size(PTR))
    counters = [start.alloca(I64), start.alloca(I64)]
    for counter in counters:
        start.store(number(I64, 0), counter)

    for block in kernel.entry.blocks:
        accesses = (it for it in block.instructions if it.address is not None and spaces[it.address] == Space.GLOBAL)
        work = sum(map(_operations, block.instructions)), sum(types.size(it.accessed) for it in accesses)
        end = Builder([])
        for index, (counter, amount) in enumerate(zip(counters, work, strict=True)):
            count = end.binary("add", end.load(I64, counter), amount)
            end.store(count, counter)
            if block.instructions[-1].op == "ret":
                total = end.add("atomicrmw", I64, end.advance(totals, 8 * index), count, flags=["add"], align=8)
                total.ordering = ["monotonic"]
        block.instructions[-1:-1] = end.instructions
    kernel.entry.blocks[0].instructions[:0] = start.instructions


def _operations(it: Instruction) -> int:
    """A multiply-add is two, and any other function of the hardware's is one."""
    if it.type.scalar.kind != "float":
        return 0
    lanes = it.type.length if it.type.kind == "vector" else 1
    if it.op in ("fadd", "fsub", "fmul", "fdiv"):
        return lanes
    function = primitives.opencl_instruction(it.callee) or it.callee.startswith("llvm.") and it.callee.split(".")[1]
    return lanes * (2 if function in ("fma", "fmuladd") else bool(function))

"""For `xpuify tune`: count a launch's floating-point operations, and mark the global memory that it touches.

A last parameter points to two maps, of the lines that were read and of those written, and then to a 64-bit count.
"""

from xpuify.translate import primitives
from xpuify.translate.ir import types
from xpuify.translate.ir.builder import Builder, rewrite
from xpuify.translate.ir.types import I8, I64, PTR, Space
from xpuify.translate.ir.values import Argument, Instruction, number
from xpuify.translate.lower.kernel import Kernel, Source
from xpuify.translate.lower.spaces import Spaces

LINE_BITS = 7
MAP_SIZE = 1 << 25  # A byte a line. Addresses wrap around after 4 GiB.


def run(kernel: Kernel) -> None:
    if not kernel.choices.metered:
        return
    spaces, start = Spaces(kernel.entry), Builder([])
    argument = Argument(types.pointer(Space.GLOBAL))
    maps = start.reinterpret(kernel.add_argument(argument, Source("pointer", (len(kernel.parameter_sizes), 0))), PTR)
    kernel.parameter_sizes.append(types.size(PTR))
    counter = start.alloca(I64)
    start.store(number(I64, 0), counter)

    def mark(builder: Builder, it: Instruction) -> None:
        if it.address is not None and spaces[it.address] == Space.GLOBAL:
            line = builder.binary("lshr", builder.reinterpret(it.address, I64), LINE_BITS)
            place = builder.binary("or", builder.binary("and", line, MAP_SIZE - 1), MAP_SIZE * (it.op != "load"))
            builder.store(number(I8, 1), builder.advance(maps, place))

    rewrite(kernel.entry, mark)
    for block in kernel.entry.blocks:
        end = Builder([])
        count = end.binary("add", end.load(I64, counter), sum(map(_operations, block.instructions)))
        end.store(count, counter)
        if block.instructions[-1].op == "ret":
            total = end.add("atomicrmw", I64, end.advance(maps, 2 * MAP_SIZE), count, flags=["add"], align=8)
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
    function = it.callee.split(".")[1] if it.callee.startswith("llvm.") else primitives.opencl_instruction(it.callee)
    return lanes * (2 if function in ("fma", "fmuladd") else bool(function))

"""What had to wait for inlining: ending a thread is now a return, and PTX's lasting registers are local variables."""

from xpuify.translate import primitives
from xpuify.translate.ir.builder import Builder
from xpuify.translate.ir.types import VOID, Space
from xpuify.translate.ir.values import Symbol, Value
from xpuify.translate.lower import optimise
from xpuify.translate.lower.kernel import Kernel


def run(kernel: Kernel) -> None:
    entry = kernel.entry
    for block in entry.blocks:
        for index, it in enumerate(block.instructions):
            if primitives.name(it.callee) == "exit":  # It does not return, so LLVM left the block no successors.
                del block.instructions[index:]
                Builder(block.instructions).add("ret", VOID)
    entry.suffix = "convergent"

    builder, slots = Builder([]), {}
    for variable in kernel.module.variables():
        if variable.space == Space.PRIVATE:
            slots[variable.name] = builder.reinterpret(builder.alloca(variable.type), variable.address.type)
    uses: dict[Value, Value] = {
        each: slots[each.name]
        for it in entry.instructions()
        for each in it.operands
        if isinstance(each, Symbol) and each.name in slots
    }
    entry.replace(uses)
    entry.blocks[0].instructions[:0] = builder.instructions
    if slots:
        optimise.tidy(kernel)

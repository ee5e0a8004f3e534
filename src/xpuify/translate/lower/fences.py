"""Make each barrier no stronger than the kernel needs, and no stronger than SPIR-V allows where it stands."""

from xpuify.translate import primitives
from xpuify.translate.ir import flow
from xpuify.translate.ir.types import VOID, Space
from xpuify.translate.ir.values import Instruction
from xpuify.translate.lower.kernel import Kernel
from xpuify.translate.lower.uniformity import divergent_blocks


def run(kernel: Kernel) -> None:
    if kernel.calls("warp_barrier"):
        _weaken_partial_warp_barriers(kernel)
    if kernel.calls("barrier", "warp_barrier"):
        _spare_global_memory(kernel)


def _weaken_partial_warp_barriers(kernel: Kernel) -> None:
    """A sub-group barrier needs all lanes. The lanes that are active run in step, so for them a fence does the same."""
    for block in divergent_blocks(kernel.entry):
        for index, it in enumerate(block.instructions):
            if primitives.name(it.callee) == "warp_barrier":
                block.instructions[index] = Instruction(VOID, "fence", ordering=['syncscope("warp")', "acq_rel"])


def _spare_global_memory(kernel: Kernel) -> None:
    """A barrier need order global memory only if something may be written there before it, and accessed after."""
    blocks, before = kernel.entry.blocks, flow.predecessors(kernel.entry)
    writing = [block for block in blocks if any(map(_writes_global, block.instructions))]
    accessing = [block for block in blocks if any(map(_accesses_global, block.instructions))]
    after_write = flow.reach(each for block in writing for each in block.successors)
    before_access = flow.reach((each for block in accessing for each in before[block]), before.__getitem__)
    for block in blocks:
        for index, it in enumerate(block.instructions):
            if primitives.name(it.callee) in ("barrier", "warp_barrier"):
                written = block in after_write or any(map(_writes_global, block.instructions[:index]))
                accessed = block in before_access or any(map(_accesses_global, block.instructions[index:]))
                it.flags = [] if written and accessed else ["shared"]


def _accesses_global(it: Instruction) -> bool:
    address = it.arguments[0] if primitives.name(it.callee) == "compare_exchange" else it.address
    return address is not None and address.type.space in (Space.GLOBAL, Space.GENERIC)


def _writes_global(it: Instruction) -> bool:
    return it.op != "load" and _accesses_global(it)

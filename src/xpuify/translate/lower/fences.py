"""Make each barrier no stronger than the kernel needs, and no stronger than SPIR-V allows where it stands."""

from xpuify.translate import primitives
from xpuify.translate.ir import flow
from xpuify.translate.ir.types import VOID, Space
from xpuify.translate.ir.values import Argument, Block, Function, Instruction, Value
from xpuify.translate.lower.kernel import Kernel
from xpuify.translate.lower.uniformity import divergent_blocks

_BARRIERS = ("barrier", "warp_barrier")


def run(kernel: Kernel) -> None:
    if kernel.calls("warp_barrier"):
        _weaken_partial_warp_barriers(kernel)
    if kernel.calls(*_BARRIERS):
        _spare_global_memory(kernel)


def _weaken_partial_warp_barriers(kernel: Kernel) -> None:
    """A sub-group barrier needs all lanes. The lanes that are active run in step, so for them a fence does the same."""
    for block in divergent_blocks(kernel.entry):
        for index, it in enumerate(block.instructions):
            if primitives.name(it.callee) == "warp_barrier":
                block.instructions[index] = Instruction(VOID, "fence", ordering=['syncscope("warp")', "acq_rel"])


def _spare_global_memory(kernel: Kernel) -> None:
    """A barrier need order global memory only between a write and any access, or an unfinished read and a write."""
    blocks, before = kernel.entry.blocks, flow.predecessors(kernel.entry)
    writing = [block for block in blocks if any(map(_writes_global, block.instructions))]
    accessing = [block for block in blocks if any(map(_accesses_global, block.instructions))]
    after_write = flow.reach(each for block in writing for each in block.successors)
    before_access = flow.reach((each for block in accessing for each in before[block]), before.__getitem__)
    before_write = flow.reach((each for block in writing for each in before[block]), before.__getitem__)
    reading = _points_amid_reads(kernel.entry)
    for block in blocks:
        for index, it in enumerate(block.instructions):
            if primitives.name(it.callee) in _BARRIERS:
                written = block in after_write or any(map(_writes_global, block.instructions[:index]))
                accessed = block in before_access or any(map(_accesses_global, block.instructions[index:]))
                overwritten = block in before_write or any(map(_writes_global, block.instructions[index:]))
                it.flags = [] if (written and accessed) or (it in reading and overwritten) else ["shared"]


def _points_amid_reads(function: Function) -> set[Instruction]:
    """Those with a value from global memory yet to be used. A GPU waits for a load only when it needs the result."""
    users, read = function.users(), set[Value]()
    pending = list(filter(_loads_changeable, function.instructions()))
    while pending:
        if (it := pending.pop()) not in read:
            read.add(it)
            pending += users.get(it, [])

    points, before = set[Instruction](), flow.predecessors(function)
    live_after: dict[Block, set[Value]] = {block: set() for block in function.blocks}
    unsettled = dict.fromkeys(function.blocks)
    while unsettled:
        block, _ = unsettled.popitem()
        live = set(live_after[block])
        for it in reversed(block.instructions):
            live.discard(it)
            live.update(read.intersection(it.operands if it.op != "phi" else ()))
            points.update([it] if live else [])
        for earlier in before[block]:
            passed = read.intersection(value for phi in block.phis for value, way in phi.incoming if way is earlier)
            if new := (live | passed) - live_after[earlier]:
                live_after[earlier] |= new
                unsettled[earlier] = None
    return points


def _loads_changeable(it: Instruction) -> bool:
    """A thread's own arrays count too, since they may be registers that a load from global memory has yet to fill."""
    if it.op != "load" or it.operands[0].type.space == Space.SHARED:
        return False
    base = it.operands[0]
    while isinstance(base, Instruction) and base.op in ("getelementptr", "bitcast"):
        base = base.operands[0]
    return not (isinstance(base, Argument) and {"noalias", "readonly"} <= set(base.attributes))


def _accesses_global(it: Instruction) -> bool:
    address = it.arguments[0] if primitives.name(it.callee) == "compare_exchange" else it.address
    return address is not None and address.type.space in (Space.GLOBAL, Space.GENERIC)


def _writes_global(it: Instruction) -> bool:
    return it.op != "load" and _accesses_global(it)

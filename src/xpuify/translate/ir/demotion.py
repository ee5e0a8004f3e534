"""Moving values from registers to memory, the reverse of LLVM's SROA."""

from xpuify.translate.ir import flow
from xpuify.translate.ir.builder import Builder
from xpuify.translate.ir.values import Block, Function, Instruction, Value

_FREE_TO_MOVE = {"add", "sub", "mul", "shl", "lshr", "ashr", "and", "or", "xor", "icmp", "select", "alloca"}
_FREE_TO_MOVE |= {"trunc", "zext", "sext", "bitcast", "addrspacecast", "getelementptr"}
_FIXED_FOR_A_THREAD = ("__spirv_local_id", "__spirv_group_", "__spirv_block_size", "__spirv_lane")


def demote(function: Function) -> list[Instruction]:
    """Let values pass between blocks only through slots, which are returned, or from a new entry block.

    That block has the slots, and whatever the old one computed from the arguments and the thread's position alone.
    """
    start, entry = function.blocks[0], Block()
    moved = set[Value]()
    for it in start.instructions:
        is_free = it.op in _FREE_TO_MOVE or it.callee.startswith(_FIXED_FOR_A_THREAD)
        if is_free and all(each in moved for each in it.operands if isinstance(each, Instruction)):
            moved.add(it)
            entry.instructions.append(it)
    start.instructions = [it for it in start.instructions if it not in moved]

    setup = Builder(entry.instructions)
    slots = [*_demote_phis(function, setup), *_demote_shared_values(function, setup)]
    setup.branch(start)
    function.blocks.insert(0, entry)
    return slots


def live_slots(function: Function, slots: list[Instruction]) -> dict[Block, list[Instruction]]:
    """For each block, the slots whose values at its start may yet be read."""
    first_use: dict[Value | None, dict[Block, str]] = {slot: {} for slot in slots}
    for block in function.blocks:
        for it in block.instructions:
            if it.address in first_use:
                first_use[it.address].setdefault(block, it.op)
    before = flow.predecessors(function)
    live: dict[Block, list[Instruction]] = {block: [] for block in function.blocks}
    for slot in slots:
        uses = first_use[slot]
        pending = [block for block, op in uses.items() if op == "load"]
        while pending:
            block = pending.pop()
            if live[block][-1:] != [slot]:
                live[block].append(slot)
                pending += [each for each in before[block] if each not in uses]
    return live


def _demote_phis(function: Function, setup: Builder) -> list[Instruction]:
    slots = []
    for phi in [it for it in function.instructions() if it.op == "phi"]:
        slots.append(setup.alloca(phi.type))
        for value, block in phi.incoming:
            assert isinstance(block, Block)
            block.instructions.insert(-1, Builder([]).store(value, slots[-1]))
        phi.op, phi.operands, phi.flags, phi.suffix = "load", [slots[-1]], (), ""
    return slots


def _demote_shared_values(function: Function, setup: Builder) -> list[Instruction]:
    homes: dict[Value, Block] = {it: block for block in function.blocks for it in block.instructions}
    uses = ((each, block) for block in function.blocks for it in block.instructions for each in it.operands)
    shared = dict.fromkeys(each for each, block in uses if homes.get(each, block) is not block)
    slots = {each: setup.alloca(each.type) for each in shared}
    for block in function.blocks:
        builder = Builder([])
        for it in block.instructions:
            elsewhere = (each in slots and homes[each] is not block for each in it.operands)
            it.operands = [
                builder.load(each.type, slots[each]) if is_elsewhere else each
                for each, is_elsewhere in zip(it.operands, elsewhere, strict=True)
            ]
            builder.instructions.append(it)
            if it in slots:
                builder.store(it, slots[it])
        block.instructions = builder.instructions
    return list(slots.values())

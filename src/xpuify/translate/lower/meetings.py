"""Since Volta, lanes in the two arms of a branch can meet in a warp function. Lanes of a sub-group cannot.

Whether they try is known only at run time. So where both arms have warp functions, check, and fail the launch rather
than give a wrong result.
"""

from xpuify.translate import primitives
from xpuify.translate.ir import flow
from xpuify.translate.ir.builder import Builder, rewrite
from xpuify.translate.ir.types import I32, VOID
from xpuify.translate.ir.values import NOTHING, Block, Function, Instruction, Value, number
from xpuify.translate.lower.kernel import Kernel
from xpuify.translate.lower.uniformity import divergent_blocks


def run(kernel: Kernel) -> None:
    meetings = set(kernel.calls("meet"))  # Each names the lanes that a warp function needs.
    if not meetings:
        return
    entry, elsewhere = kernel.entry, dict[Instruction, list[Value]]()
    divergent, joins = divergent_blocks(entry), flow.joins(entry)
    for block in entry.blocks:
        if len(block.successors) != 2 or not divergent.issuperset(block.successors):
            continue
        yes, no = (flow.reach([each], stop=joins.get(block)) for each in block.successors)
        around = flow.reach([entry.blocks[0]], stop=block)
        arms = [_within(meetings, blocks - around) for blocks in (yes - no, no - yes)]
        if all(arms):
            builder, condition = Builder([]), block.instructions[-1].operands[0]
            for arm, other_way in zip(arms, (builder.binary("xor", condition, 1), condition), strict=True):
                lanes = primitives.call(builder, "ballot", I32, other_way)
                for meeting in arm:
                    elsewhere.setdefault(meeting, []).append(lanes)
            block.instructions[-1:-1] = builder.instructions

    absent = _checked_at_the_end(entry) if elsewhere else NOTHING

    def note(builder: Builder, it: Instruction) -> Value | None:
        for lanes in elsewhere.get(it, ()):
            missed = builder.binary("and", it.arguments[0], lanes)
            builder.store(builder.binary("or", builder.load(I32, absent), missed), absent)
        return NOTHING if it in meetings else None

    rewrite(entry, note)


def _checked_at_the_end(function: Function) -> Value:
    """A variable for the lanes that were missed. The code that reports them is long, so there is one copy of it."""
    start, end = Builder([]), Block()
    absent = start.alloca(I32)
    start.store(number(I32, 0), absent)
    function.blocks[0].instructions[:0] = start.instructions
    for block in function.blocks:
        if block.instructions[-1].op == "ret":
            block.instructions.pop()
            Builder(block.instructions).branch(end)
    builder = Builder(end.instructions)
    builder.call("__xpuify_check_meeting", VOID, builder.load(I32, absent))
    builder.add("ret", VOID)
    function.blocks.append(end)
    return absent


def _within(instructions: set[Instruction], blocks: set[Block]) -> set[Instruction]:
    return instructions.intersection(it for block in blocks for it in block.instructions)

"""Which blocks only some threads of a CUDA block may reach, and which values may differ between its threads."""

from xpuify.translate import primitives
from xpuify.translate.ir import flow
from xpuify.translate.ir.types import Space
from xpuify.translate.ir.values import Block, Function, Instruction, Value
from xpuify.translate.lower.spaces import Spaces

_PER_THREAD = {"local_id", "lane", "shuffle", "ballot", "clock", "compare_exchange"}


def divergent_blocks(function: Function) -> set[Block]:
    return divergence(function)[0]


def divergence(function: Function) -> tuple[set[Block], set[Value]]:
    """It errs only towards divergence."""
    spaces, users, joins = Spaces(function), function.users(), flow.joins(function)
    choices = {block.instructions[-1]: block for block in function.blocks if len(block.successors) > 1}
    pending = [each for each in function.instructions() if _differs_by_itself(each, spaces)]
    values: set[Value] = set()
    blocks: set[Block] = set()
    while pending:
        it = pending.pop()
        if it in values:
            continue
        values.add(it)
        pending += users.get(it, ())
        if block := choices.get(it):
            join = joins.get(block)
            region = flow.reach(block.successors, stop=join)
            pending += [each for entered in region - blocks for each in entered.instructions]
            pending += join.phis if join else []
            blocks |= region
    return blocks, values


def _differs_by_itself(it: Instruction, spaces: Spaces) -> bool:
    if it.op == "load":
        changing = "volatile" in it.flags or "atomic" in it.flags
        return changing or spaces[it.operands[0]] in (Space.PRIVATE, Space.GENERIC)
    return it.op in ("atomicrmw", "cmpxchg") or primitives.name(it.callee) in _PER_THREAD

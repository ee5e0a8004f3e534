"""Number blocks in the order in which they start, in a kernel whose blocks may wait for each other.

CUDA programs wait for blocks with lower indices, trusting that those started first. SPIR-V promises no such order, so
the waiting blocks could fill the device. Any numbering is valid, so a kernel that only seems to wait is still right.
"""

from xpuify.translate.ir import flow, types
from xpuify.translate.ir.builder import Builder
from xpuify.translate.ir.types import I32, I64, VOID, Space
from xpuify.translate.ir.values import Constant, Function, Instruction
from xpuify.translate.lower import optimise
from xpuify.translate.lower.kernel import Kernel
from xpuify.translate.lower.spaces import Spaces

_COUNTING = ("add", "sub", "fadd", "fsub", "uinc_wrap", "udec_wrap")


def run(kernel: Kernel) -> None:
    reads = kernel.calls("group_id")
    if not reads or not _may_wait(kernel.entry):
        return
    builder, start = Builder([]), kernel.entry.blocks[0]
    place = builder.alloca(types.array(3, I32))
    builder.call("__xpuify_take_turn", VOID, place)
    index = [builder.resize(builder.load(I32, builder.advance(place, 4 * axis)), I64) for axis in range(3)]
    axes = {it: axis.signed for it in reads for axis in it.arguments if isinstance(axis, Constant)}
    kernel.entry.replace({it: index[axis] for it, axis in axes.items()})
    # Inlining the call splits this block, and variables must stay in the first.
    start.instructions = sorted(builder.instructions + start.instructions, key=lambda it: it.op != "alloca")
    optimise.tidy(kernel)


def _may_wait(function: Function) -> bool:
    """Whether a loop polls global memory, and steers by what it sees."""
    if not any(_sees_other_blocks(it) or _is_device_fence(it) for it in function.instructions()):
        return False
    spaces, users = Spaces(function), function.users()
    for loop in flow.loops(function).values():
        inside = {it for block in loop for it in block.instructions}
        fenced = any(map(_is_device_fence, inside))  # Then an ordinary load sees other blocks too.
        looks = (it for it in inside if _sees_other_blocks(it) or (fenced and it.op == "load"))
        pending = [it for it in looks if _polls(it, inside, spaces)]
        while pending:
            it = pending.pop()
            # One thread often polls for its block, and tells the others through shared memory.
            if it.op in ("br", "switch") or (it.op == "store" and spaces[it.operands[1]] == Space.SHARED):
                return True
            inside.discard(it)
            pending += inside.intersection(users.get(it, ()))
    return False


def _sees_other_blocks(it: Instruction) -> bool:
    return it.op in ("atomicrmw", "cmpxchg") or (it.op == "load" and bool({"volatile", "atomic"} & set(it.flags)))


def _is_device_fence(it: Instruction) -> bool:
    return it.op == "fence" and not any("block" in word for word in it.ordering)


def _polls(it: Instruction, loop: set[Instruction], spaces: Spaces) -> bool:
    """An atomic that counts, or that tries another place or value each time round, gets on by itself."""
    if spaces[it.operands[0]] not in (Space.GLOBAL, Space.GENERIC):
        return False
    if _only_reads(it):
        return True
    return not (it.op == "atomicrmw" and it.flags[-1] in _COUNTING) and loop.isdisjoint(it.operands[:2])


def _only_reads(it: Instruction) -> bool:
    """Programs also read with atomicAdd(p, 0), atomicOr(p, 0) and atomicCAS(p, x, x)."""
    match it.op, it.operands[1:]:
        case "atomicrmw", [Constant(value=value)]:
            return not value and it.flags[-1] in (*_COUNTING, "or", "xor", "umax")
        case "cmpxchg", [Constant(value=expected), Constant(value=new)]:
            return expected == new
        case "cmpxchg", [expected_value, new_value]:
            return expected_value is new_value
    return it.op == "load"

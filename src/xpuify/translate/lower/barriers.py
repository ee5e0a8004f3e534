"""Make waiting well defined: at barriers that only some threads reach, and for locks that lanes of one warp want.

In CUDA a thread that has returned no longer counts. In SPIR-V every thread must come to the very same barrier. So
where threads may part ways around one, the kernel becomes a loop with a single barrier: in each round, a thread runs
on to its next barrier or to its end, and those that have ended keep coming until none is left running.

A lane that spins on a lock would keep its holder, which runs in step with it, from ever getting to the release. In
the same loop it steps aside after each attempt.
"""

from xpuify.translate import primitives
from xpuify.translate.ir import flow, types
from xpuify.translate.ir.builder import Builder
from xpuify.translate.ir.demotion import demote
from xpuify.translate.ir.types import BOOL, I32, I64, VOID
from xpuify.translate.ir.values import Block, Constant, Function, Instruction, Value, number
from xpuify.translate.lower import optimise
from xpuify.translate.lower.irreducible import veiled
from xpuify.translate.lower.kernel import Kernel
from xpuify.translate.lower.uniformity import divergent_blocks

_ENDED, _FIRST_ROUND = 0, 1 << 16  # A thread's place is one of these, or the number of the block to resume at.


def run(kernel: Kernel) -> None:
    entry = kernel.entry
    # Lanes that go through the dispatch no longer come together again for a warp function.
    locks = set() if kernel.calls(*primitives.WARP) else _lock_attempts(entry)
    barriers = set(kernel.calls("barrier"))
    if locks or (barriers and any(barriers.intersection(block.instructions) for block in divergent_blocks(entry))):
        _end_blocks_at_barriers(entry)
        slots = demote(entry)
        # Resuming must not enter a loop midway, which defeats vectorisers. So these loops go round by the dispatch.
        loops = flow.loops(entry).items()
        cut = {head: body for head, body in loops if any((barriers | locks) & set(each.instructions) for each in body)}
        back_edges = [(block, head) for head in cut for block in entry.blocks if block in cut[head]]
        _run_in_rounds(entry, slots, [(latch, head) for latch, head in back_edges if head in latch.successors])
        optimise.tidy(kernel)


def _lock_attempts(function: Function) -> set[Instruction]:
    """Atomics that a loop repeats on one address, to write one constant."""
    attempts = {
        it: block
        for block in function.blocks
        for it in block.instructions
        if (it.op == "cmpxchg" or "xchg" in it.flags) and all(isinstance(each, Constant) for each in it.operands[1:])
    }
    loops = sorted(flow.loops(function).values(), key=len) if attempts else []
    innermost = {it: next((loop for loop in loops if block in loop), ()) for it, block in attempts.items()}
    return {it for it, loop in innermost.items() if loop and all(it.address not in each.instructions for each in loop)}


def _is_barrier(it: Instruction) -> bool:
    return primitives.name(it.callee) == "barrier"


def _end_blocks_at_barriers(function: Function) -> None:
    for block in function.blocks:  # New blocks are appended, and so get their turn.
        index = next((index for index, it in enumerate(block.instructions) if _is_barrier(it)), None)
        if index is None:
            continue
        rest = Block(instructions=block.instructions[index + 1 :])
        del block.instructions[index + 1 :]
        Builder(block.instructions).branch(rest)
        for phi in (phi for successor in rest.successors for phi in successor.phis):
            phi.operands = [rest if each is block else each for each in phi.operands]
        function.blocks.append(rest)


def _run_in_rounds(function: Function, slots: list[Instruction], back_edges: list[tuple[Block, Block]]) -> None:
    """`slots` hold every value that passes between blocks, so control flow can be rewired freely."""
    (setup, start, *_), round_, dispatch, pause, wait, end = function.blocks, *(Block() for _ in range(5))
    setup.instructions.pop()
    builder = Builder(setup.instructions)
    place, turn, waits = builder.alloca(I32), builder.alloca(I32), builder.alloca(BOOL)
    thread = primitives.call(builder, "local_id", I64, number(I32, 0))
    builder.store(builder.binary("add", builder.resize(thread, I32), _FIRST_ROUND), place)
    builder.call("__xpuify_begin_rounds", VOID, turn)
    builder.branch(round_)

    places = {wait: _ENDED}

    def pausing(target: Block, at_barrier: bool) -> Block:
        builder = Builder([])
        builder.store(number(I32, places.setdefault(target, len(places))), place)
        builder.store(number(BOOL, at_barrier), waits)
        builder.branch(pause)
        function.blocks.append(Block(instructions=builder.instructions))
        return function.blocks[-1]

    for block in function.blocks[1:]:
        *before, last = block.instructions
        if last.op == "ret" or any(map(_is_barrier, before)):
            block.instructions = [it for it in before if not _is_barrier(it)]
            Builder(block.instructions).branch(pausing(wait if last.op == "ret" else _only_successor(last), True))
    for latch, header in back_edges:
        last = latch.instructions[-1]
        last.operands = [pausing(header, False) if each is header else each for each in last.operands]

    Builder(round_.instructions).branch(dispatch)
    builder = Builder(dispatch.instructions)
    here = builder.load(I32, place)
    _make_personal(builder, slots, builder.compare("uge", here, _FIRST_ROUND), thread)
    cases = (each for block, n in places.items() for each in (number(I32, n), block))
    builder.add("switch", VOID, veiled(builder, here), start, *cases)
    builder = Builder(pause.instructions)
    builder.branch(builder.load(BOOL, waits), wait, dispatch)
    builder = Builder(wait.instructions)
    running = builder.compare("ne", builder.load(I32, place), _ENDED)
    builder.branch(builder.call("__xpuify_end_round", BOOL, turn, running), round_, end)
    Builder(end.instructions).add("ret", VOID)
    function.blocks += [round_, dispatch, pause, wait, end]


def _only_successor(branch: Instruction) -> Block:
    (target,) = branch.operands
    assert isinstance(target, Block)
    return target


def _make_personal(builder: Builder, slots: list[Instruction], is_first_round: Value, thread: Value) -> None:
    """Mix the thread's number into each slot while it holds nothing yet.

    Intel's CPU compiler keeps one copy for the whole block of a value made only from uniform ones, although here
    threads set it in different rounds.
    """
    noise = builder.select(is_first_round, thread, 0)
    for slot in slots:
        if slot.subject.kind == "ptr":
            builder.store(builder.advance(builder.load(slot.subject, slot), noise), slot)
        elif slot.subject.bits:
            mixed = builder.reinterpret(builder.resize(thread, types.integer(slot.subject.bits)), slot.subject)
            builder.store(builder.select(is_first_round, mixed, builder.load(slot.subject, slot)), slot)

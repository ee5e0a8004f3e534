"""Make barriers that only some threads reach well defined.

In CUDA a thread that has returned no longer counts. In SPIR-V every thread must come to the very same barrier. So
where threads may part ways around one, the kernel becomes a loop with a single barrier: in each round, a thread runs
on to its next barrier or to its end, and those that have ended keep coming until none is left running.
"""

from xpuify.translate import llvm, primitives
from xpuify.translate.ir.builder import Builder
from xpuify.translate.ir.types import BOOL, I32, VOID
from xpuify.translate.ir.values import Block, Function, Instruction, Value, number
from xpuify.translate.lower.kernel import ENTRY, Kernel
from xpuify.translate.lower.uniformity import divergent_blocks

_ENDED = -1


def run(kernel: Kernel) -> None:
    if not kernel.calls("barrier"):
        return
    if any(_is_barrier(it) for block in divergent_blocks(kernel.entry) for it in block.instructions):
        _end_blocks_at_barriers(kernel.entry)
        # With every value in memory, control flow can be rewired freely. `legalise` brings them back to registers.
        kernel.module = llvm.run([kernel.module], ENTRY, ["register_to_memory"])
        _run_in_rounds(kernel.entry)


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


def _run_in_rounds(function: Function) -> None:
    start, setup, dispatch, wait, end = function.blocks[0], Block(), Block(), Block(), Block()
    setup.instructions = [it for it in start.instructions if it.op == "alloca"]
    start.instructions = [it for it in start.instructions if it.op != "alloca"]
    builder = Builder(setup.instructions)
    place, turn = builder.alloca(I32), builder.alloca(I32)
    builder.store(number(I32, 0), place)
    builder.call("__xpuify_begin_rounds", VOID, turn)
    builder.branch(dispatch)

    cases: list[Value] = [number(I32, 0), start]
    for block in function.blocks:
        *before, last = block.instructions
        if last.op == "ret":
            next_place = _ENDED
        elif any(map(_is_barrier, before)):
            next_place = len(cases) // 2
            cases += [number(I32, next_place), last.operands[0]]
        else:
            continue
        block.instructions = [it for it in before if not _is_barrier(it)]
        builder = Builder(block.instructions)
        builder.store(number(I32, next_place), place)
        builder.branch(wait)

    builder = Builder(dispatch.instructions)
    builder.add("switch", VOID, builder.load(I32, place), wait, *cases)
    builder = Builder(wait.instructions)
    running = builder.compare("ne", builder.load(I32, place), _ENDED)
    builder.branch(builder.call("__xpuify_end_round", BOOL, turn, running), dispatch, end)
    Builder(end.instructions).add("ret", VOID)
    function.blocks = [setup, dispatch, *function.blocks, wait, end]

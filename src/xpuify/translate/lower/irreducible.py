"""Give each loop one entry. Lanes that come in by different ones, as with `goto`, could not be kept in step."""

from xpuify.translate import primitives
from xpuify.translate.ir import flow
from xpuify.translate.ir.builder import Builder
from xpuify.translate.ir.demotion import demote
from xpuify.translate.ir.types import I32, I64
from xpuify.translate.ir.values import Block, Function, Value, number
from xpuify.translate.lower import optimise
from xpuify.translate.lower.kernel import Kernel


def run(kernel: Kernel) -> None:
    if kernel.flat and _entries_of_a_loop(kernel.entry):
        demote(kernel.entry)
        while entries := _entries_of_a_loop(kernel.entry):
            _funnel(kernel.entry, entries)
        optimise.tidy(kernel)


def veiled(builder: Builder, choice: Value) -> Value:
    """The same number, which no compiler can foresee. One that could would jump straight there, and into a loop."""
    thread = builder.resize(primitives.call(builder, "local_id", I64, number(I32, 0)), I32)
    return builder.binary("xor", choice, builder.binary("lshr", thread, 16))


def _entries_of_a_loop(function: Function) -> list[Block]:
    """Those of some loop that has several, or none."""
    start, before = function.blocks[0], flow.predecessors(function)
    head = next((head for head, body in flow.loops(function).items() if start in body), None)
    if head is None:
        return []
    above = flow.dominators(start, flow.successors, before.__getitem__)[head]
    cycle = flow.reach([head], stop=above) & flow.reach([head], before.__getitem__, stop=above)
    return [block for block in function.blocks if block in cycle and not cycle.issuperset(before[block])]


def _funnel(function: Function, entries: list[Block]) -> None:
    """Lead every way into `entries` through one new block, which passes each thread on to the one that it wanted."""
    setup = Builder([])
    wanted = setup.alloca(I32)
    function.blocks[0].instructions[:0] = setup.instructions

    funnel, tests = entries[0], list[Block]()
    for index, entry in enumerate(entries[1:], 1):
        builder = Builder([])
        builder.branch(builder.compare("eq", veiled(builder, builder.load(I32, wanted)), index), entry, funnel)
        tests.append(funnel := Block(instructions=builder.instructions))

    for block in list(function.blocks):
        branch = block.instructions[-1]
        for entry in (each for each in block.successors if each in entries):
            builder = Builder([])
            builder.store(number(I32, entries.index(entry)), wanted)
            builder.branch(funnel)
            function.blocks.append(door := Block(instructions=builder.instructions))
            branch.operands = [door if each is entry else each for each in branch.operands]
    function.blocks += tests

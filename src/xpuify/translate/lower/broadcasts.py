"""Let every thread read a block's result from shared memory before any overwrites it.

After a reduction, kernels often read `shared[0]` and go on to reuse the array with no barrier between. NVIDIA's warps
leave a barrier together, so all have read by then. Here one sub-group may run far ahead of the rest.
"""

from itertools import takewhile
from typing import NamedTuple

from xpuify.translate import primitives, segment
from xpuify.translate.ir import flow
from xpuify.translate.ir.builder import Builder
from xpuify.translate.ir.types import VOID, Space
from xpuify.translate.ir.values import Block, Instruction, Symbol, Value
from xpuify.translate.lower.kernel import Kernel


class _Place(NamedTuple):
    """An address in shared memory: a variable, a constant offset, and perhaps an index that goes on from there."""

    variable: str
    offset: int
    indexed: bool

    def may_hold(self, other: "_Place") -> bool:
        return self.variable == other.variable and self.offset <= other.offset


def run(kernel: Kernel) -> None:
    for block in kernel.entry.blocks:
        for index in reversed([index for index, it in enumerate(block.instructions) if _is_barrier(it)]):
            if place := _end_of_endangered_reads(block, index + 1):
                # In the same block as the first, so just the same threads come to it.
                block.instructions.insert(place, primitives.call(Builder([]), "barrier", VOID))


def _end_of_endangered_reads(block: Block, start: int) -> int:
    following = enumerate(_leading(block.instructions[start:]), start)
    places = {index: _place(it.operands[0]) for index, it in following if it.op == "load"}
    reads = {index: place for index, place in places.items() if place and not place.indexed}
    if not reads:
        return 0
    written = (_place(it.operands[1]) for it in _until_a_barrier(block, min(reads)) if it.op == "store")
    arrays = {place for place in written if place and place.indexed}
    return max((index + 1 for index, read in reads.items() if any(each.may_hold(read) for each in arrays)), default=0)


def _until_a_barrier(block: Block, index: int) -> list[Instruction]:
    """All that can run from there on before the next barrier."""

    def onward(block: Block) -> list[Block]:
        return [] if any(map(_is_barrier, block.instructions)) else block.successors

    rest = block.instructions[index:]
    later = flow.reach([] if any(map(_is_barrier, rest)) else block.successors, onward)
    return _leading(rest) + [it for each in later for it in _leading(each.instructions)]


def _leading(instructions: list[Instruction]) -> list[Instruction]:
    return list(takewhile(lambda it: not _is_barrier(it), instructions))


def _place(address: Value) -> _Place | None:
    offset, indexed = 0, False
    while isinstance(address, Instruction) and address.op in ("getelementptr", "addrspacecast", "bitcast"):
        if address.op == "getelementptr":
            constant, indices = segment.distances(address)
            offset, indexed = offset + constant, indexed or bool(indices)
        address = address.operands[0]
    if isinstance(address, Symbol) and address.type.space == Space.SHARED:
        return _Place(address.name, offset, indexed)
    return None


def _is_barrier(it: Instruction) -> bool:
    return primitives.name(it.callee) == "barrier"

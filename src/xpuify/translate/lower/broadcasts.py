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
from xpuify.translate.ir.values import Block, Function, Instruction, Symbol, Value
from xpuify.translate.lower.kernel import Kernel
from xpuify.translate.lower.uniformity import divergence


class _Place(NamedTuple):
    """An address in shared memory: a variable, a constant offset, and perhaps an index that goes on from there."""

    variable: str
    offset: int
    indexed: bool

    def may_hold(self, other: "_Place") -> bool:
        return self.variable == other.variable and self.offset <= other.offset


def run(kernel: Kernel) -> None:
    missing = [
        (block, place)
        for block in kernel.entry.blocks
        for index, it in enumerate(block.instructions)
        if _is_barrier(it) and (place := _end_of_endangered_reads(block, index + 1))
    ]
    paired = _paired_across_branches(kernel.entry) if missing else set()
    for block, place in reversed(missing):
        if block not in paired:
            # In the same block as the first, so just the same threads come to it.
            block.instructions.insert(place, primitives.call(Builder([]), "barrier", VOID))


def _paired_across_branches(function: Function) -> set[Block]:
    """Where warps may wait for each other at different barriers. One more in an arm would put them out of step."""
    (_, varying), joins, paired = divergence(function), flow.joins(function), set[Block]()
    for block in function.blocks:
        if len(block.successors) > 1 and block.instructions[-1] in varying:
            arms = (flow.reach([each], _onward, stop=joins.get(block)) for each in block.successors)
            first_barriers = {frozenset(filter(_has_barrier, arm)) for arm in arms} - {frozenset()}
            if len(first_barriers) > 1:
                paired |= flow.reach(block.successors, stop=joins.get(block))
    return paired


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
    rest = block.instructions[index:]
    later = flow.reach([] if any(map(_is_barrier, rest)) else block.successors, _onward)
    return _leading(rest) + [it for each in later for it in _leading(each.instructions)]


def _onward(block: Block) -> list[Block]:
    return [] if _has_barrier(block) else block.successors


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


def _has_barrier(block: Block) -> bool:
    return any(map(_is_barrier, block.instructions))


def _is_barrier(it: Instruction) -> bool:
    return primitives.name(it.callee) == "barrier"

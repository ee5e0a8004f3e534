"""In a loop, move each global address on by its stride, and do not work it out afresh from its index.

A GPU takes about eight instructions to widen, scale and add an index for a whole sub-group, and two to move a pointer.
"""

import math
from collections.abc import Callable
from itertools import product

from xpuify.translate import segment
from xpuify.translate.ir import flow, types
from xpuify.translate.ir.builder import Builder, remove_unused
from xpuify.translate.ir.types import I8, I64, Space
from xpuify.translate.ir.values import Block, Constant, Instruction, Value, number
from xpuify.translate.lower.kernel import Kernel
from xpuify.translate.lower.spaces import Spaces
from xpuify.translate.lower.uniformity import divergence

_MOST_POINTERS = 4  # Each holds registers throughout its loop.
_MOST_TERMS = 12
_LARGEST_UNIT = 16

# A value as an exact sum of products, each with its coefficient. A factor is fixed in the loop, or is _TRIPS.
Sum = dict[tuple[Value, ...], int]
_TRIPS = Value(I64)  # How often the loop has gone round.


def run(kernel: Kernel) -> None:
    entry = kernel.entry
    loops, before = flow.loops(entry), flow.predecessors(entry)
    innermost = {head: body for head, body in loops.items() if body.isdisjoint(loops.keys() - {head})}
    if not innermost:
        return
    spaces, order, (_, varying) = Spaces(entry), flow.reverse_postorder(entry.blocks[0]), divergence(entry)
    for head, body in innermost.items():
        if len(before[head]) == 2:
            outside, latch = sorted(before[head], key=body.__contains__)
            loop = _Loop([block for block in order if block in body], outside, latch)
            if not loop.is_counted():
                loop.reduce(lambda address: address in varying and spaces[address] == Space.GLOBAL)
    remove_unused(entry)


class _Loop:
    def __init__(self, blocks: list[Block], outside: Block, latch: Block) -> None:
        self.blocks, self.outside, self.latch = blocks, outside, latch
        self.sums: dict[Value, Sum | None] = {it: None for block in blocks for it in block.instructions}
        for block in blocks:
            for it in block.instructions:
                found = self.counter(it) if it.op == "phi" and block is blocks[0] else self.result(it)
                self.sums[it] = found if found and len(found) <= _MOST_TERMS else None

    def reduce(self, is_costly: Callable[[Value], bool]) -> None:
        # Addresses that are a constant apart share a pointer.
        groups: dict[frozenset[tuple[tuple[Value, ...], int]], list[tuple[Block, Instruction, Sum]]] = {}
        for block in self.blocks:
            for it in block.instructions:
                address = it.address and is_costly(it.address) and self.sums.get(it.address)
                if address and max(factors.count(_TRIPS) for factors in address) == 1:
                    key = frozenset(term for term in address.items() if term[0])
                    groups.setdefault(key, []).append((block, it, address))
        for accesses in groups.values() if len(groups) <= _MOST_POINTERS else ():
            first = accesses[0][2]
            pointer = self.moving_pointer(first)
            for block, it, address in accesses:
                near = Builder([]).advance(pointer, address.get((), 0) - first.get((), 0))
                block.instructions.insert(block.instructions.index(it), near)
                it.operands[it.op == "store"] = near

    def moving_pointer(self, address: Sum) -> Value:
        """The start and the distance are kept apart, so that compilers still see which lanes are neighbours."""
        (base,) = (each for factors in address for each in factors if each.type.kind == "ptr")
        fixed = {factors: n for factors, n in address.items() if _TRIPS not in factors and base not in factors}
        moving = {factors: n for factors, n in address.items() if _TRIPS in factors}
        before, within, head = Builder([]), Builder([]), self.blocks[0]
        start, (stride, unit) = _stepped(before, base, *_computed(before, fixed)), _computed(before, moving)
        distance = within.add("phi", I64)
        moved = Builder([]).add("add", I64, distance, stride, flags=["nsw"])
        distance.operands = [number(I64, 0), self.outside, moved, self.latch]
        pointer = _stepped(within, start, distance, unit)

        self.outside.instructions[-1:-1] = before.instructions
        head.instructions[len(head.phis) : len(head.phis)] = within.instructions
        self.latch.instructions.insert(-1, moved)
        return pointer

    def is_counted(self) -> bool:
        """Whether it goes round a known number of times. The device's compiler unrolls those, which does better."""
        test = self.latch.instructions[-1].operands[0]
        sides = map(self.sum, test.operands) if isinstance(test, Instruction) and test.op == "icmp" else [None]
        return all(each is not None and each.keys() <= {(), (_TRIPS,)} for each in sides)

    def counter(self, phi: Instruction) -> Sum | None:
        values = {block: value for value, block in phi.incoming}
        following = values[self.latch]
        if not (isinstance(following, Instruction) and _is_exact(following, "add") and phi in following.operands):
            return None
        step = following.operands[following.operands[0] is phi]
        if step in self.sums:
            return None
        return _plus(self.sum(values[self.outside]), _times(self.sum(step), {(_TRIPS,): 1}))

    def sum(self, value: Value) -> Sum | None:
        if value in self.sums:
            return self.sums[value]
        if isinstance(value, Constant) and value.type.kind == "int":
            return {(): value.signed}
        if isinstance(value, Instruction) and _is_exact(value, "add") and isinstance(value.operands[1], Constant):
            return {(value.operands[0],): 1, (): value.operands[1].signed}
        return {(value,): 1}

    def result(self, it: Instruction) -> Sum | None:
        if it.op == "getelementptr" and it.type.kind == "ptr":
            constant, indices = segment.distances(it)
            total = _plus(self.sum(it.operands[0]), {(): constant})
            for index, stride in indices:
                total = _plus(total, _times(self.sum(index), {(): stride}))
            return total
        if it.op == "sext" or (it.op == "zext" and "nneg" in it.flags) or (it.op == "trunc" and "nsw" in it.flags):
            return self.sum(it.operands[0]) if it.type.kind == "int" else None
        if _is_exact(it, "add"):
            return _plus(*map(self.sum, it.operands))
        if _is_exact(it, "sub"):
            return _plus(self.sum(it.operands[0]), _times(self.sum(it.operands[1]), {(): -1}))
        if _is_exact(it, "mul"):
            return _times(*map(self.sum, it.operands))
        if _is_exact(it, "shl") and isinstance(distance := it.operands[1], Constant):
            return _times(self.sum(it.operands[0]), {(): 1 << distance.signed % it.type.bits})
        return None


def _is_exact(it: Instruction, op: str) -> bool:
    """Whether this is that operation, and gives what it would give with an address's 64 bits."""
    if it.type.kind != "int":
        return False
    if it.op == "or":
        return op == "add" and "disjoint" in it.flags
    return it.op == op and ("nsw" in it.flags or it.type == I64)


def _plus(left: Sum | None, right: Sum | None) -> Sum | None:
    if left is None or right is None:
        return None
    return {factors: left.get(factors, 0) + right.get(factors, 0) for factors in left | right}


def _times(left: Sum | None, right: Sum | None) -> Sum | None:
    if left is None or right is None or max(map(len, left)) + max(map(len, right)) > _MOST_TERMS:
        return None
    total: Sum = {}
    for (first, m), (second, n) in product(left.items(), right.items()):
        total[first + second] = total.get(first + second, 0) + m * n
    return total


def _computed(builder: Builder, terms: Sum) -> tuple[Value, int]:
    """A sum's value after one trip, as a count of the largest unit that divides it."""
    total: Value = number(I64, 0)
    unit = math.gcd(*terms.values(), _LARGEST_UNIT)
    for factors, coefficient in terms.items():
        term: Value = number(I64, coefficient // unit)
        for factor in (each for each in factors if each is not _TRIPS):
            term = builder.binary("mul", builder.resize(factor, I64, signed=True), term)
        total = builder.binary("add", term, total)
    return total, unit


def _stepped(builder: Builder, pointer: Value, count: Value, unit: int) -> Value:
    moved = builder.advance(pointer, count)
    moved.subject = types.array(unit, I8)
    return moved

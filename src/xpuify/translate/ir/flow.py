"""The shape of a function's control flow."""

from collections.abc import Callable, Iterable

from xpuify.translate.ir.types import VOID
from xpuify.translate.ir.values import Block, Function, Instruction

Edges = Callable[[Block], Iterable[Block]]


def successors(block: Block) -> list[Block]:
    return block.successors


def predecessors(function: Function) -> dict[Block, list[Block]]:
    found: dict[Block, list[Block]] = {block: [] for block in function.blocks}
    for block in function.blocks:
        for successor in block.successors:
            found[successor].append(block)
    return found


def split(function: Function, block: Block, index: int) -> Block:
    """Move a block's instructions from `index` on into a new one, to which it then branches."""
    rest = Block(instructions=block.instructions[index:])
    block.instructions[index:] = [Instruction(VOID, "br", [rest])]
    for phi in (phi for successor in rest.successors for phi in successor.phis):
        phi.operands = [rest if each is block else each for each in phi.operands]
    function.blocks.append(rest)
    return rest


def reverse_postorder(entry: Block, edges: Edges = successors) -> list[Block]:
    order, seen, stack = [], {entry}, [(entry, iter(edges(entry)))]
    while stack:
        block = next((each for each in stack[-1][1] if each not in seen), None)
        if block is None:
            order.append(stack.pop()[0])
        else:
            seen.add(block)
            stack.append((block, iter(edges(block))))
    return order[::-1]


def reach(starts: Iterable[Block], edges: Edges = successors, stop: Block | None = None) -> set[Block]:
    """The blocks that can be reached from `starts` without entering `stop`."""
    found: set[Block] = set()
    pending = list(starts)
    while pending:
        block = pending.pop()
        if block is not stop and block not in found:
            found.add(block)
            pending += edges(block)
    return found


def dominators(entry: Block, forward: Edges, backward: Edges) -> dict[Block, Block]:
    """Each block's immediate dominator, by Cooper, Harvey and Kennedy's iteration."""
    order = reverse_postorder(entry, forward)
    rank = {block: index for index, block in enumerate(order)}
    parent = {entry: entry}
    changed = True
    while changed:
        changed = False
        for block in order[1:]:
            common, *others = (each for each in backward(block) if each in parent)
            for other in others:
                while common is not other:
                    if rank[common] > rank[other]:
                        common = parent[common]
                    else:
                        other = parent[other]
            changed |= parent.get(block) is not common
            parent[block] = common
    return parent


def joins(function: Function) -> dict[Block, Block]:
    """Where all paths from a block that return meet again. A block has no entry if they meet only by returning."""
    end = Block()
    returns = [block for block in function.blocks if block.instructions[-1].op == "ret"]
    before = predecessors(function) | {end: returns}
    parent = dominators(end, before.__getitem__, lambda block: block.successors or [end])
    return {block: join for block, join in parent.items() if join is not end}


def loops(function: Function) -> dict[Block, set[Block]]:
    """Each loop's blocks, by its header."""
    before = predecessors(function)
    rank = {block: index for index, block in enumerate(reverse_postorder(function.blocks[0]))}
    latches = {head: [each for each in before[head] if rank.get(each, -1) >= rank[head]] for head in rank}
    return {head: reach(ends, before.__getitem__, stop=head) | {head} for head, ends in latches.items() if ends}


def layout(function: Function) -> list[Block]:
    """The blocks in an order that keeps each loop together, and puts each join after all that leads to it."""
    bodies, order = loops(function), reverse_postorder(function.blocks[0], lambda block: block.successors[::-1])
    placed: dict[Block, None] = {}

    def place(blocks: list[Block]) -> None:
        for block in blocks:
            if block not in placed:
                placed[block] = None
                if block in bodies:
                    place([each for each in blocks if each in bodies[block]])

    place(order)
    return list(placed)

"""SPIR-V forbids recursion. A function that still calls itself after inlining becomes a loop with its own stack.

Each turn of the loop runs one stretch of code, from the start of a function or the return of a call to the next call or
return. Values stay in registers, and only those that outlive a call are saved. A frame holds the function's arrays,
then those values, and last the number of the stretch to return to.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from xpuify.translate import primitives
from xpuify.translate.ir import flow, types
from xpuify.translate.ir.builder import Builder, rewrite
from xpuify.translate.ir.demotion import demote, live_slots
from xpuify.translate.ir.module import Module
from xpuify.translate.ir.types import BOOL, I8, I32, I64, VOID, Type
from xpuify.translate.ir.values import NOTHING, Argument, Block, Function, Instruction, Value, number
from xpuify.translate.lower.kernel import ENTRY

_FEWEST_FRAMES = 4
_LEAST_ALIGN = 16
_TOGETHER = {*primitives.WARP, "barrier", "meet"} - {"lane"}
# Promises that hold within one call, and so not in a loop over many.
_OF_ONE_CALL = re.compile(r", !(noalias|alias\.scope|llvm\.loop) !\d+")
_MARKS_OF_ONE_CALL = ("llvm.lifetime.", "llvm.experimental.noalias.scope.decl")


def remove(module: Module, stack_size: int) -> bool:
    """Whether anything changed. Recursion in which threads meet stays, to be refused: their stacks may differ."""
    called = set(module.references(ENTRY)).intersection(module.definitions())
    parts = {name: module.subset(module.reachable([name])) for name in sorted(called)}
    loops = [_Loop(part, name, stack_size).function for name, part in parts.items() if _is_solitary(part)]
    for function in loops:
        module.put(function)
    return bool(loops)


def _is_solitary(part: Module) -> bool:
    return _TOGETHER.isdisjoint(map(primitives.name, part.declarations()))


@dataclass
class _Mailbox:
    """Where a function's arguments and result pass between stretches."""

    arguments: list[Instruction]
    result: Instruction | None


class _Loop:
    """Makes `function`, which does the work of `root` and of all that it calls."""

    def __init__(self, module: Module, root: str, stack_size: int) -> None:
        self.module, self.entry = module, Block()
        self.head, self.done, self.overflow = Block(), Block(), Block()
        members = {name: module.function(name) for name in [root, *module.definitions()]}
        self.numbers = {name: index for index, name in enumerate(members)}
        self.stretches = [Block() for _ in members]
        self.largest_frame = 0
        self.align = max(_LEAST_ALIGN, *map(_strictest_alignment, members.values()))  # Of every frame.

        setup = Builder(self.entry.instructions)
        self.stack = setup.alloca(I8, self.align)  # Sized once the frames are known.
        self.frame, self.next = setup.alloca(I64), setup.alloca(I32)
        self.mailboxes = {
            name: _Mailbox(
                [setup.alloca(each.type) for each in member.arguments],
                None if member.result == VOID else setup.alloca(member.result),
            )
            for name, member in members.items()
        }
        arguments = [Argument(each.type) for each in members[root].arguments]
        blocks = [block for member in members.values() for block in self._absorbed(member)]

        self._send(setup, root, arguments)
        setup.store(number(I64, 0), self.frame)
        self._continue(setup, number(I32, self.numbers[root]))
        blocks = [self.entry, *self._control(root, stack_size), *blocks]
        convention = [word for word in members[root].prefix if word == "fastcc"]
        self.function = Function(root, members[root].result, arguments, blocks, ["internal", *convention], "convergent")

    def _control(self, root: str, stack_size: int) -> list[Block]:
        """The loop's head, and its two ways out."""
        choice, size = Block(), max(stack_size, _FEWEST_FRAMES * self.largest_frame)
        self.stack.subject = types.array(size, I8)
        builder = Builder(self.head.instructions)
        fits = builder.compare("sle", builder.load(I64, self.frame), size - self.largest_frame)
        builder.branch(fits, choice, self.overflow)

        builder = Builder(choice.instructions)
        cases = [each for index, block in enumerate(self.stretches) for each in (number(I32, index), block)]
        builder.add("switch", VOID, builder.load(I32, self.next), self.overflow, *cases)

        builder, result = Builder(self.done.instructions), self.mailboxes[root].result
        builder.add("ret", VOID, *([builder.load(result.subject, result)] if result else []))

        builder = Builder(self.overflow.instructions)
        builder.call("__xpuify_stack_overflow", VOID, number(I32, size))
        builder.add("unreachable", VOID)
        return [self.head, choice, self.done, self.overflow]

    def _absorbed(self, member: Function) -> list[Block]:
        """A function's blocks, as stretches of the loop."""
        rewrite(member, _forget_call_boundaries)
        start = self.stretches[self.numbers[member.name]]
        arrays_end = self._receive(member, start)
        calls = self._split_at_calls(member)
        live = live_slots(member, demote(member))
        self.entry.instructions += member.blocks.pop(0).instructions[:-1]

        blocks = list(member.blocks)
        for block in member.blocks:
            if block.instructions[-1].op == "ret":
                blocks.append(self._return(block, self.mailboxes[member.name]))
            elif block in calls:
                blocks.append(self._call(block, calls[block], live[block.successors[0]], arrays_end))
        return blocks

    def _receive(self, member: Function, start: Block) -> int:
        """Fill the first stretch, which fetches the arguments and places the arrays. Returns where those end."""
        builder, replacements, end = Builder(start.instructions), dict[Value, Value](), 0
        base = builder.advance(self.stack, builder.load(I64, self.frame))

        def placed(type: Type, align: int) -> Value:
            nonlocal end
            offset = types.round_up(end, align or types.alignment(type))
            end = offset + types.size(type)
            return builder.advance(base, offset)

        for argument, slot in zip(member.arguments, self.mailboxes[member.name].arguments, strict=True):
            given = replacements[argument] = builder.load(argument.type, slot)
            if by_value := next((word for word in argument.attributes if word.startswith("byval")), None):
                type = self.module.type(by_value.removeprefix("byval ("))
                copy = replacements[argument] = placed(type, self.align)
                builder.call("llvm.memcpy.p0.p0.i64", VOID, copy, given, number(I64, types.size(type)), number(BOOL, 0))
        member.replace(replacements)
        rewrite(member, lambda _, it: placed(it.subject, it.align) if it.op == "alloca" and not it.operands else None)
        builder.branch(member.blocks[0])
        member.blocks.insert(0, start)
        self.largest_frame = max(self.largest_frame, end)
        return end

    def _split_at_calls(self, member: Function) -> dict[Block, str]:
        """End a block at each call, with a branch to the rest of it. Returns the blocks with whom they call."""
        calls = {}
        for block in member.blocks:  # The rest of a block is appended, and so is split in its turn.
            call = next((it for it in block.instructions if it.callee in self.mailboxes), None)
            if call:
                calls[block] = call.callee
                rest = flow.split(member, block, block.instructions.index(call) + 1)
                builder = Builder(block.instructions[:-2])
                self._send(builder, call.callee, call.arguments)
                builder.branch(rest)
                block.instructions = builder.instructions
                if result := self.mailboxes[call.callee].result:
                    rest.instructions.insert(0, Builder([]).load(call.type, result))
                    member.replace({call: rest.instructions[0]})
        return calls

    def _call(self, block: Block, callee: str, live: list[Instruction], end: int) -> Block:
        """Have `block` push a frame and go to the callee. Returns the stretch that pops the frame."""
        [rest], resume = block.successors, Block()
        offsets = []
        for slot in live:
            offsets.append(types.round_up(end, types.alignment(slot.subject)))
            end = offsets[-1] + types.size(slot.subject)
        size = types.round_up(end + types.size(I32), self.align)
        self.largest_frame = max(self.largest_frame, size)

        block.instructions.pop()
        builder = Builder(block.instructions)
        frame = builder.load(I64, self.frame)
        base = builder.advance(self.stack, frame)
        for slot, offset in zip(live, offsets, strict=True):
            builder.store(builder.load(slot.subject, slot), builder.advance(base, offset))
        builder.store(number(I32, len(self.stretches)), builder.advance(base, size - types.size(I32)))
        builder.store(builder.binary("add", frame, size), self.frame)
        self._continue(builder, number(I32, self.numbers[callee]))

        builder = Builder(resume.instructions)
        frame = builder.binary("sub", builder.load(I64, self.frame), size)
        builder.store(frame, self.frame)
        base = builder.advance(self.stack, frame)
        for slot, offset in zip(live, offsets, strict=True):
            builder.store(builder.load(slot.subject, builder.advance(base, offset)), slot)
        builder.branch(rest)
        self.stretches.append(resume)
        return resume

    def _return(self, block: Block, mailbox: _Mailbox) -> Block:
        """Have `block` end the loop, or go by way of the block that is returned to the stretch that its caller left."""
        returned, to_caller = block.instructions.pop().operands, Block()
        builder = Builder(block.instructions)
        if mailbox.result:
            builder.store(returned[0], mailbox.result)
        frame = builder.load(I64, self.frame)
        builder.branch(builder.compare("eq", frame, 0), self.done, to_caller)

        builder = Builder(to_caller.instructions)
        place = builder.advance(self.stack, builder.binary("sub", frame, types.size(I32)))
        self._continue(builder, builder.load(I32, place))
        return to_caller

    def _send(self, builder: Builder, callee: str, arguments: Sequence[Value]) -> None:
        for argument, slot in zip(arguments, self.mailboxes[callee].arguments, strict=True):
            builder.store(argument, slot)

    def _continue(self, builder: Builder, stretch: Value) -> None:
        builder.store(stretch, self.next)
        builder.branch(self.head)


def _forget_call_boundaries(builder: Builder, it: Instruction) -> Value | None:
    it.suffix = _OF_ONE_CALL.sub("", it.suffix)
    return NOTHING if it.callee.startswith(_MARKS_OF_ONE_CALL) else None


def _strictest_alignment(function: Function) -> int:
    """Among its arrays, and its copies of the arguments that are passed by value."""
    copied = (each.attributes for each in function.arguments if any(w.startswith("byval") for w in each.attributes))
    of_copies = [int(word.removeprefix("align ")) for words in copied for word in words if word.startswith("align ")]
    return max([1, *of_copies, *(it.align for it in function.instructions() if it.op == "alloca")])

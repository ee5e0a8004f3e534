"""Split values of struct and array types into their scalars."""

from collections.abc import Iterator, Sequence

from xpuify.translate.ir import flow, types
from xpuify.translate.ir.builder import Builder
from xpuify.translate.ir.types import I8, Type
from xpuify.translate.ir.values import Constant, Function, Instruction, Value, number
from xpuify.translate.refusal import Refusal


def run(function: Function) -> None:
    if any(_is_aggregate(value.type) for it in function.instructions() for value in (it, *it.operands)):
        _Splitter(function).run()


def _is_aggregate(type: Type) -> bool:
    return type.kind in ("struct", "array")


def _leaves(type: Type, offset: int = 0) -> Iterator[tuple[int, Type]]:
    if _is_aggregate(type):
        for index in range(type.length):
            yield from _leaves(type.member(index), offset + types.offset(type, index))
    else:
        yield offset, type


def _span(type: Type, indices: Sequence[int]) -> slice:
    """Which of a type's leaves make up one of its members."""
    start = 0
    for index in indices:
        start += sum(1 for earlier in range(index) for _ in _leaves(type.member(earlier)))
        type = type.member(index)
    return slice(start, start + len(list(_leaves(type))))


class _Splitter:
    def __init__(self, function: Function) -> None:
        self.function = function
        self.split: dict[Value, list[Value]] = {}

    def run(self) -> None:
        self.function.blocks = flow.reverse_postorder(self.function.blocks[0])  # Definitions come before their uses.
        phis = [it for it in self.function.instructions() if it.op == "phi" and _is_aggregate(it.type)]
        for block in self.function.blocks:
            builder = Builder([])
            for it in block.instructions:
                if any(_is_aggregate(value.type) for value in (it, *it.operands)):
                    self.split[it] = self.instruction(builder, it)
                else:
                    builder.instructions.append(it)
            block.instructions = builder.instructions
        for phi in phis:
            for index, part in enumerate(self.split[phi]):
                assert isinstance(part, Instruction)
                part.operands = [each for value, block in phi.incoming for each in (self.parts(value)[index], block)]
        self.function.replace(
            {it: parts[0] for it, parts in self.split.items() if parts and not _is_aggregate(it.type)}
        )

    def parts(self, value: Value) -> list[Value]:
        if not _is_aggregate(value.type):
            return [value]
        if not isinstance(value, Constant):
            return self.split[value]
        if isinstance(value.value, list):
            return [part for member in value.value for part in self.parts(member)]
        if isinstance(value.value, bytes):
            return [number(I8, byte) for byte in value.value]
        return [Constant(type, value.value) for _, type in _leaves(value.type)]

    def instruction(self, builder: Builder, it: Instruction) -> list[Value]:
        first = it.operands[0]
        match it.op:
            case "phi":
                return [builder.add("phi", type) for _, type in _leaves(it.type)]
            case "freeze":
                return self.parts(first)
            case "extractvalue":
                return self.parts(first)[_span(first.type, it.indices)]
            case "insertvalue":
                parts = list(self.parts(first))
                parts[_span(it.type, it.indices)] = self.parts(it.operands[1])
                return parts
            case "select":
                return [builder.select(first, *pair) for pair in zip(*map(self.parts, it.operands[1:]), strict=True)]
            case "load":
                return [builder.load(type, *_place(builder, it, offset)) for offset, type in _leaves(it.type)]
            case "store":
                for (offset, _), part in zip(_leaves(first.type), self.parts(first), strict=True):
                    builder.store(part, *_place(builder, it, offset))
                return []
        raise Refusal.untranslated(f"{it.callee or it.op} on a struct", it)


def _place(builder: Builder, access: Instruction, offset: int) -> tuple[Value, int]:
    assert access.address is not None
    return builder.advance(access.address, offset), min(access.align, offset & -offset or access.align)

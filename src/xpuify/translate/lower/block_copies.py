"""memcpy, memmove and memset: short ones become loads and stores, and the others a loop of the device library."""

from collections.abc import Iterator, Sequence

from xpuify.translate.ir import types
from xpuify.translate.ir.builder import Builder, rewrite
from xpuify.translate.ir.types import I32, I64, PTR, VOID, Type
from xpuify.translate.ir.values import NOTHING, Constant, Function, Instruction, Value
from xpuify.translate.lower.intrinsics import stem

_MOST_PIECES = 64


def run(function: Function) -> bool:
    return rewrite(function, _expand)


def _expand(builder: Builder, it: Instruction) -> Value | None:
    name = stem(it.callee).removesuffix(".inline")
    if name not in ("memcpy", "memmove", "memset"):
        return None
    target, source, length, _ = it.arguments
    aligns = [_alignment(each) for each in it.attributes[: 1 if name == "memset" else 2]]
    align = min(aligns)
    if not isinstance(length, Constant) or length.signed > _MOST_PIECES * min(align, 4):
        by_words = isinstance(length, Constant) and length.signed % 4 == 0 and align >= 4
        source = builder.resize(source, I32) if name == "memset" else builder.reinterpret(source, PTR)
        loop = f"__xpuify_{name}_{'words' if by_words else 'bytes'}"
        return builder.call(loop, VOID, builder.reinterpret(target, PTR), source, builder.resize(length, I64))

    # The better aligned side sets the size, since the other is usually an array that is about to become registers.
    pieces = list(_pieces(length.signed, max(aligns)))
    if name == "memset":
        word = builder.binary("mul", builder.resize(source, I32), 0x01010101)
        values = [builder.resize(word, type) for _, type in pieces]
    else:  # All is read before anything is written, so overlap does no harm.
        values = [builder.load(type, *_place(builder, source, offset, aligns[1])) for offset, type in pieces]
    for (offset, _), value in zip(pieces, values, strict=True):
        builder.store(value, *_place(builder, target, offset, aligns[0]))
    return NOTHING


def _alignment(attributes: Sequence[str]) -> int:
    return next((int(word.split()[1]) for word in attributes if word.startswith("align ")), 1)


def _pieces(length: int, align: int) -> Iterator[tuple[int, Type]]:
    """Each piece's offset and type. The device's compiler merges neighbours as far as their alignment allows."""
    offset = 0
    while offset < length:
        size = next(size for size in (4, 2, 1) if size <= min(align, length - offset))
        yield offset, types.integer(8 * size)
        offset += size


def _place(builder: Builder, start: Value, offset: int, align: int) -> tuple[Value, int]:
    return builder.advance(start, offset), min(align, offset & -offset or align)

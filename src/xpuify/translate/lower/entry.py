"""Make the entry point, which takes each field of each parameter as an argument of its own.

A pointer inside a struct then is known to be global, an unused field costs nothing, and a known one is a constant.
"""

from collections.abc import Iterator

from xpuify.translate.ir import types
from xpuify.translate.ir.builder import Builder
from xpuify.translate.ir.types import BOOL, DOUBLE, FLOAT, I8, I64, PTR, VOID, Space, Type
from xpuify.translate.ir.values import Argument, Block, Function, Value, number
from xpuify.translate.lower.kernel import ENTRY, Kernel, Source

_LONGEST_ARRAY = 16  # A longer one is usually indexed at run time, so it travels whole.
_MOST_FIELDS = 128
_MOST_BYTES = 1536  # A GPU takes 2 KB of arguments, hidden ones included. Later structs go through device memory.


def run(kernel: Kernel) -> None:
    module, body, block = kernel.module, kernel.module.function(kernel.name), Block()
    module.put(Function(ENTRY, VOID, [], [block], suffix="convergent"))
    builder = Builder(block.instructions)
    builder.call(
        body.name, VOID, *(_rebuild(kernel, builder, index, each) for index, each in enumerate(body.arguments))
    )
    builder.add("ret", VOID)
    body.prefix = ["internal"]
    # LLVM would move accesses through a restrict pointer across barriers. `aliasing` puts back what is safe.
    module.drop_parameter_attribute("noalias")
    for argument, source in zip(kernel.entry.arguments, kernel.sources, strict=True):
        argument.attributes += ["noalias", "readonly"] * (source.kind == "staged")


def _rebuild(kernel: Kernel, builder: Builder, index: int, parameter: Argument) -> Value:
    """Put a parameter together again from its fields."""
    by_value = next((word for word in parameter.attributes if word.startswith("byval")), None)
    type = kernel.module.type(by_value.removeprefix("byval (")) if by_value else parameter.type
    align = max([types.alignment(type), *(int(w.split()[1]) for w in parameter.attributes if w.startswith("align "))])
    restrict = "noalias" in parameter.attributes and not by_value
    parameter.attributes = []
    kernel.parameter_sizes.append(types.size(type))

    if by_value and sum(kernel.parameter_sizes) > _MOST_BYTES:
        return _staged(kernel, builder, index, type, align)
    fields = list(_fields(type, 0))
    if by_value and (len(fields) > _MOST_FIELDS or fields[0:1] == [(0, types.array(types.size(type), I8))]):
        return _bytes(kernel, index, 0, types.size(type), align)
    copy = builder.alloca(type, align)
    for offset, field in fields:
        place, known = builder.advance(copy, offset), min(align, offset & -offset or align)
        if field.kind == "array":
            _copy(builder, place, _bytes(kernel, index, offset, field.length, known), field.length, known)
        else:
            builder.store(_scalar(kernel, builder, index, offset, field, restrict), place, known)
    return copy if by_value else builder.load(type, copy)


def _scalar(kernel: Kernel, builder: Builder, index: int, offset: int, type: Type, restrict: bool) -> Value:
    if type.kind == "ptr":
        argument = Argument(types.pointer(Space.GLOBAL), ["align 16"] * kernel.facts.aligned)
        return builder.reinterpret(kernel.add_argument(argument, Source("pointer", (index, offset), restrict)), PTR)
    if (index, offset) in kernel.facts.values:
        return number(type, kernel.facts.values[index, offset])
    return kernel.add_argument(Argument(type), Source("bytes", (index, offset, types.size(type))))


def _bytes(kernel: Kernel, index: int, offset: int, size: int, align: int) -> Value:
    argument = Argument(PTR, [f"byval ( [{size} x i8] )", f"align {align}"])
    return kernel.add_argument(argument, Source("bytes", (index, offset, size)))


def _staged(kernel: Kernel, builder: Builder, index: int, type: Type, align: int) -> Value:
    """The kernel may write to its parameter, so it gets a copy, which LLVM removes if it only reads."""
    argument = Argument(types.pointer(Space.GLOBAL), [f"align {align}"])
    data = builder.reinterpret(kernel.add_argument(argument, Source("staged", (index, 0, types.size(type)))), PTR)
    copy = builder.alloca(type, align)
    _copy(builder, copy, data, types.size(type), align)
    return copy


def _copy(builder: Builder, target: Value, source: Value, size: int, align: int) -> None:
    call = builder.call("llvm.memcpy.p0.p0.i64", VOID, target, source, number(I64, size), number(BOOL, 0))
    call.attributes = [[f"align {align}"], [f"align {align}"], [], []]


def _fields(type: Type, start: int) -> Iterator[tuple[int, Type]]:
    """Scalars and byte arrays that cover a type. Padding counts, because in a union it may be another member."""
    end = start + types.size(type)
    if type.kind in ("array", "vector") and type.length > _LONGEST_ARRAY:
        yield start, types.array(types.size(type), I8)
    elif type.kind in ("array", "vector", "struct"):
        covered = start
        for index in range(type.length):
            member = start + types.offset(type, index)
            yield from ((gap, I8) for gap in range(covered, member))
            yield from _fields(type.member(index), member)
            covered = member + types.size(type.member(index))
        yield from ((gap, I8) for gap in range(covered, end))
    elif type.kind == "ptr" or type in (FLOAT, DOUBLE):
        yield start, type
    else:
        yield from ((offset, types.integer(8 * min(8, end - start))) for offset in range(start, end, 8))

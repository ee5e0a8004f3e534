"""Give every pointer the storage class and the pointee type that SPIR-V demands.

Pointers into one object share the type that it is mostly accessed as. That is how hand-written OpenCL looks, and
so what device compilers are best at: it lets them keep arrays in registers and merge neighbouring loads.
"""

from collections import Counter

from xpuify.translate import primitives, segment
from xpuify.translate.ir import types
from xpuify.translate.ir.builder import Builder, remove_unused, rewrite
from xpuify.translate.ir.types import BOOL, I8, I32, I64, Space, Type, pointer_to
from xpuify.translate.ir.values import Argument, Block, Constant, Function, Instruction, Storage, Value, number
from xpuify.translate.lower.kernel import Kernel, Source
from xpuify.translate.lower.spaces import Spaces

_GENERIC = pointer_to(I8, Space.GENERIC)
_INTEGER_RESULTS = {"frexp", "remquo", "lgamma_r"}


def run(kernel: Kernel) -> None:
    rewrite(kernel.entry, _move_pointers_as_numbers)
    _Typer(kernel).run()
    remove_unused(kernel.entry)


def _move_pointers_as_numbers(builder: Builder, it: Instruction) -> Value | None:
    if it.op == "load" and it.type.kind == "ptr":
        return builder.reinterpret(builder.add("load", I64, *it.operands, flags=it.flags, align=it.align), it.type)
    if it.op == "store" and it.operands[0].type.kind == "ptr":
        it.operands[0] = builder.reinterpret(it.operands[0], I64)
    return None


def _accesses(it: Instruction) -> list[tuple[int, Type]]:
    """Which operands are read or written through, and as what."""
    if it.address is not None:
        return [(it.op == "store", it.accessed)]
    if it.op != "call" or primitives.name(it.callee) == "is_in":
        return []
    type = I32 if primitives.opencl_instruction(it.callee) in _INTEGER_RESULTS else it.type
    return [(index, type) for index, each in enumerate(it.arguments) if each.type.kind == "ptr"]


def _elements(function: Function) -> dict[Value, Type]:
    """For each pointer, the commonest type of access through it and its relatives."""
    families: dict[Value, list[Value]] = {}
    for it in function.instructions():
        if it.type.kind == "ptr" and it.op in ("getelementptr", "phi", "select", "addrspacecast"):
            for operand in it.operands:
                if operand.type.kind == "ptr":
                    small, large = sorted((families.setdefault(each, [each]) for each in (it, operand)), key=len)
                    if small is not large:
                        large += small
                        families.update(dict.fromkeys(small, large))
    votes: dict[Value, Counter[Type]] = {}
    for it in function.instructions():
        for index, type in _accesses(it):
            family = families.setdefault(it.operands[index], [it.operands[index]])
            votes.setdefault(family[0], Counter())[type.scalar] += 1
    winners = {head: counter.most_common(1)[0][0] for head, counter in votes.items()}
    return {pointer: winners.get(family[0], I8) for pointer, family in families.items()}


class _Typer:
    def __init__(self, kernel: Kernel) -> None:
        self.kernel, self.function = kernel, kernel.entry
        spaces, elements = Spaces(self.function), _elements(self.function)
        values = (
            each for it in self.function.instructions() for each in [it, *it.operands[: -1 if it.callee else None]]
        )
        pointers = [each for each in dict.fromkeys([*self.function.arguments, *values]) if each.type.kind == "ptr"]
        self.declared = {each: each.type.space for each in pointers}
        for each, type in [(each, pointer_to(elements.get(each, I8), spaces[each])) for each in pointers]:
            each.type = type
        self.objects = [each for each in pointers if isinstance(each, Storage | Argument)]

    def run(self) -> None:
        rewrite(self.function, self.instruction)
        for block in self.function.blocks:
            for phi in block.phis:
                if phi.type.kind == "ptr":
                    self.convert_incoming(phi)
        self.declare_objects()

    def instruction(self, builder: Builder, it: Instruction) -> Value | None:
        for index, type in _accesses(it):
            it.operands[index] = _convert(builder, it.operands[index], pointer_to(type, it.operands[index].type.space))
        first = it.operands[0] if it.operands else it
        match it.op:
            case "getelementptr":
                return _step(builder, it)
            case "addrspacecast":
                return _convert(builder, first, it.type)
            case "select" if it.type.kind == "ptr":
                it.operands[1:] = [_convert(builder, each, it.type) for each in it.operands[1:]]
            case "icmp" if first.type.kind == "ptr":
                alike = first.type.space == it.operands[1].type.space
                it.operands = [_address(builder, each, generic=not alike) for each in it.operands]
            case "ptrtoint":
                return builder.resize(_address(builder, first, self.declared[first] == Space.GENERIC), it.type)
            case "inttoptr" if it.type.space == Space.SHARED:
                it.operands = [self.complete_shared_address(builder, first)]
            case "call" if primitives.name(it.callee) == "is_in":
                return self.is_in(builder, *it.arguments)
        return None

    def is_in(self, builder: Builder, pointer: Value, wanted: Value) -> Value:
        """By comparing addresses, since on a device with one flat memory SPIR-V's own test is always true."""
        assert isinstance(wanted, Constant)
        if pointer.type.space != Space.GENERIC:
            return number(BOOL, pointer.type.space == wanted.signed)
        is_global = wanted.signed == Space.GLOBAL
        spaces = (Space.SHARED, Space.PRIVATE) if is_global else (wanted.signed,)
        address = _address(builder, pointer, generic=True)
        found: Value = number(BOOL, 0)
        for each in (each for each in self.objects if each.type.space in spaces):
            distance = builder.binary("sub", address, _address(builder, each, generic=True))
            found = builder.binary("or", found, builder.compare("ult", distance, self.size(builder, each)))
        return builder.binary("xor", found, is_global)

    def size(self, builder: Builder, held: Storage | Argument) -> Value | int:
        if isinstance(held, Storage):
            return held.size
        if held.type.space == Space.SHARED:
            return builder.resize(self.kernel.size_argument(Source("shared_size")), I64)
        return _passed_bytes(self.kernel, held)

    def complete_shared_address(self, builder: Builder, address: Value) -> Value:
        """PTX keeps shared addresses in 32 bits. Where they are longer, the rest is as in any shared variable's."""
        shared = next((each for each in self.objects if each.type.space == Space.SHARED), None)
        if shared is None:
            return address
        near = _address(builder, shared, generic=False)
        distance = builder.binary("sub", builder.resize(address, I32), builder.resize(near, I32))
        return builder.binary("add", near, builder.resize(distance, I64, signed=True))

    def convert_incoming(self, phi: Instruction) -> None:
        for index, (value, block) in enumerate(phi.incoming):
            assert isinstance(block, Block)
            builder = Builder([])
            phi.operands[2 * index] = _convert(builder, value, phi.type)
            block.instructions[-1:-1] = builder.instructions

    def declare_objects(self) -> None:
        """A variable, or an argument passed by value, is a whole array, of which the code sees the first element."""
        builder, starts = Builder([]), dict[Value, Value]()
        for each in self.objects:
            element = each.type.element
            if isinstance(each, Storage):
                whole = types.array(max(1, -(-each.size // types.size(element))), element)
            elif isinstance(each, Argument) and each.type.space == Space.PRIVATE:
                size = _passed_bytes(self.kernel, each)
                part = I8 if size % types.size(element) else element
                whole = types.struct(types.array(size // types.size(part), part))
            elif isinstance(each, Argument) and each.type.space == Space.SHARED:
                whole = types.vector(4, I32)  # A GPU aligns this memory as its type.
            else:
                continue
            starts[each] = builder.add("bitcast", each.type, each)
            each.type = pointer_to(whole, each.type.space)
        self.function.replace(starts)
        self.function.blocks[0].instructions[:0] = builder.instructions


def _passed_bytes(kernel: Kernel, argument: Argument) -> int:
    return int(str(kernel.sources[kernel.entry.arguments.index(argument)].details[-1]))


def _convert(builder: Builder, pointer: Value, type: Type) -> Value:
    if isinstance(pointer, Constant):
        return Constant(type, pointer.value)
    if pointer.type.space != type.space:
        for space in (Space.GENERIC, type.space):
            pointer = builder.cast("addrspacecast", pointer, pointer_to(pointer.type.element, space))
    return builder.cast("bitcast", pointer, type)


def _address(builder: Builder, pointer: Value, generic: bool) -> Value:
    if isinstance(pointer, Constant):
        return number(I64, 0)
    needs_tag = generic and pointer.type.space != Space.GLOBAL
    return builder.add("ptrtoint", I64, _convert(builder, pointer, _GENERIC) if needs_tag else pointer)


def _step(builder: Builder, it: Instruction) -> Value:
    """Move by whole elements where the distance allows it, and otherwise by bytes."""
    constant, terms = segment.distances(it)
    pointer = it.operands[0]
    for index, stride in [*terms, *([(None, constant)] if constant else [])]:
        element = I8 if stride % types.size(it.type.element) else it.type.element
        count: Value = number(I64, stride // types.size(element))
        if index is not None:
            index = builder.resize(index, I64, signed=True)
            count = index if stride == types.size(element) else builder.add("mul", I64, index, count, flags=["nsw"])
        pointer = _convert(builder, pointer, pointer_to(element, it.type.space))
        pointer = builder.add("getelementptr", pointer.type, pointer, count, flags=it.flags)
    return _convert(builder, pointer, it.type)

"""The things that a function is made of. They compare by identity, as in LLVM."""

import re
import struct
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from xpuify.translate.ir.types import LABEL, VOID, Type


@dataclass(eq=False, slots=True, repr=False)
class Value:
    type: Type


@dataclass(eq=False, slots=True)
class Constant(Value):
    """A number (a float as its bits), a string or a list of members. 0 is any type's zero, and None is undefined."""

    value: int | bytes | list[Value] | None

    @property
    def signed(self) -> int:
        number = self.value if isinstance(self.value, int) else 0
        return number - (number >> (self.type.bits - 1) << self.type.bits)


@dataclass(eq=False, slots=True)
class Symbol(Value):
    """The address of a function or a variable."""

    name: str


@dataclass(eq=False, slots=True)
class Storage(Value):
    """The address of memory that the kernel itself declares: private, shared, or constant `data`."""

    size: int
    align: int
    data: bytes | None = None


@dataclass(eq=False, slots=True)
class Assembly(Value):
    template: str
    constraints: str


@dataclass(eq=False, slots=True)
class Verbatim(Value):
    """An operand that no pass looks into, such as metadata."""

    text: str


@dataclass(eq=False, slots=True)
class Argument(Value):
    attributes: list[str] = field(default_factory=list)


@dataclass(eq=False, slots=True, repr=False)
class Instruction(Value):
    """A call's callee is its last operand. A phi's operands alternate value and block; a switch's cases likewise."""

    op: str = ""
    operands: list[Value] = field(default_factory=list)
    flags: Sequence[str] = ()  # The words after the opcode: nsw, volatile, a predicate, an atomic's operation.
    subject: Type = VOID  # What an alloca holds, or a getelementptr steps over.
    indices: Sequence[int] = ()  # Of extractvalue and insertvalue.
    ordering: Sequence[str] = ()  # An atomic's scope, if it has one, and orderings.
    align: int = 0
    attributes: Sequence[Sequence[str]] = ()  # Of each argument of a call.
    signature: str = ""  # A variadic callee's parameters.
    suffix: str = ""  # Function attributes and metadata.

    @property
    def callee(self) -> str:
        """The name of the function that this calls directly, if it does."""
        return target.name if self.op == "call" and isinstance(target := self.operands[-1], Symbol) else ""

    @property
    def location(self) -> str:
        """The debug metadata, which gives the line in the source, if there is any."""
        match = re.search(r", !dbg !\d+", self.suffix)
        return match[0] if match else ""

    @property
    def arguments(self) -> list[Value]:
        return self.operands[:-1]

    @property
    def incoming(self) -> list[tuple[Value, Value]]:
        return list(zip(self.operands[::2], self.operands[1::2], strict=True))

    @property
    def address(self) -> Value | None:
        """Where a load, a store or an atomic goes."""
        if self.op in ("load", "atomicrmw", "cmpxchg"):
            return self.operands[0]
        return self.operands[1] if self.op == "store" else None

    @property
    def accessed(self) -> Type:
        """What a load, a store or an atomic moves."""
        return self.type if self.op == "load" else self.operands[self.op != "store"].type


@dataclass(eq=False, slots=True, repr=False)
class Block(Value):
    type: Type = LABEL
    instructions: list[Instruction] = field(default_factory=list)

    @property
    def successors(self) -> list["Block"]:
        return list(dict.fromkeys(each for each in self.instructions[-1].operands if isinstance(each, Block)))

    @property
    def phis(self) -> list[Instruction]:
        return [each for each in self.instructions if each.op == "phi"]


@dataclass(eq=False)
class Function:
    name: str
    result: Type
    arguments: list[Argument]
    blocks: list[Block] = field(default_factory=list)
    prefix: Sequence[str] = ()  # Linkage, calling convention, and the result's attributes.
    suffix: str = ""
    variadic: bool = False

    def instructions(self) -> Iterator[Instruction]:
        for block in self.blocks:
            yield from block.instructions

    def replace(self, replacements: Mapping[Value, Value]) -> None:
        """Make every use of a key a use of its value."""
        for instruction in self.instructions():
            for index, operand in enumerate(instruction.operands):
                while operand in replacements:
                    operand = instruction.operands[index] = replacements[operand]

    def users(self) -> dict[Value, list[Instruction]]:
        users: dict[Value, list[Instruction]] = {}
        for instruction in self.instructions():
            for operand in instruction.operands:
                users.setdefault(operand, []).append(instruction)
        return users


NOTHING = Constant(VOID, None)  # Takes the place of an instruction that has no result.


def real(type: Type, value: float) -> Constant:
    return number(type, int.from_bytes(struct.pack({16: ">e", 32: ">f", 64: ">d"}[type.scalar.bits], value)))


def number(type: Type, value: int) -> Constant:
    if type.kind == "vector":
        return Constant(type, [number(type.element, value)] * type.length)
    return Constant(type, value % (1 << type.bits))

"""Making instructions, and putting them in the place of others."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from xpuify.translate.ir.types import BOOL, I8, I32, I64, PTR, VOID, Type, alignment, vector
from xpuify.translate.ir.values import Constant, Function, Instruction, Symbol, Value, number


@dataclass
class Builder:
    """Appends instructions to a list. Where an operand is a Python integer, it has the first operand's type."""

    instructions: list[Instruction]

    def add(self, op: str, type: Type, *operands: Value, flags: Sequence[str] = (), align: int = 0) -> Instruction:
        self.instructions.append(Instruction(type, op, list(operands), flags, align=align))
        return self.instructions[-1]

    def binary(self, op: str, left: Value, right: Value | int) -> Instruction:
        return self.add(op, left.type, left, _like(left, right))

    def compare(self, predicate: str, left: Value, right: Value | int) -> Instruction:
        truth = vector(left.type.length, BOOL) if left.type.kind == "vector" else BOOL
        op = "fcmp" if left.type.scalar.kind == "float" else "icmp"
        return self.add(op, truth, left, _like(left, right), flags=[predicate])

    def select(self, condition: Value, yes: Value, no: Value | int) -> Instruction:
        return self.add("select", yes.type, condition, yes, _like(yes, no))

    def cast(self, op: str, value: Value, type: Type) -> Value:
        return value if value.type == type else self.add(op, type, value)

    def resize(self, value: Value, type: Type, signed: bool = False) -> Value:
        return self.cast("trunc" if type.bits < value.type.bits else "sext" if signed else "zext", value, type)

    def reinterpret(self, value: Value, type: Type) -> Value:
        """The same bits as another type."""
        if value.type.kind == "ptr" and type.kind != "ptr":
            value = self.add("ptrtoint", I64, value)
        if type.kind == "ptr" and value.type.kind != "ptr":
            return self.add("inttoptr", type, self.cast("bitcast", value, I64))
        return self.cast("addrspacecast" if type.kind == "ptr" else "bitcast", value, type)

    def call(self, name: str, result: Type, *arguments: Value) -> Instruction:
        return self.add("call", result, *arguments, Symbol(PTR, name))

    def alloca(self, type: Type, align: int = 0) -> Instruction:
        slot = self.add("alloca", PTR, align=align or alignment(type))
        slot.subject = type
        return slot

    def load(self, type: Type, address: Value, align: int = 0) -> Instruction:
        return self.add("load", type, address, align=align or alignment(type))

    def store(self, value: Value, address: Value, align: int = 0) -> Instruction:
        return self.add("store", VOID, value, address, align=align or alignment(value.type))

    def advance(self, address: Value, distance: Value | int) -> Instruction:
        """An address some bytes on."""
        step = number(I64, distance) if isinstance(distance, int) else distance
        moved = self.add("getelementptr", address.type, address, step)
        moved.subject = I8
        return moved

    def member(self, aggregate: Value, index: int) -> Instruction:
        if aggregate.type.kind == "vector":
            return self.add("extractelement", aggregate.type.element, aggregate, number(I32, index))
        member = self.add("extractvalue", aggregate.type.member(index), aggregate)
        member.indices = [index]
        return member

    def compose(self, type: Type, members: Sequence[Value]) -> Value:
        whole: Value = Constant(type, None)
        for index, member in enumerate(members):
            if type.kind == "vector":
                whole = self.add("insertelement", type, whole, member, number(I32, index))
            else:
                whole = self.add("insertvalue", type, whole, member)
                whole.indices = [index]
        return whole

    def branch(self, *operands: Value) -> Instruction:
        return self.add("br", VOID, *operands)


def rewrite(function: Function, rule: Callable[[Builder, Instruction], Value | None]) -> bool:
    """Offer `rule` each instruction. It may add others before it, and return a value to take its place."""
    replacements: dict[Value, Value] = {}
    for block in function.blocks:
        builder = Builder([])
        for instruction in block.instructions:
            replacement = rule(builder, instruction)
            if replacement is None:
                builder.instructions.append(instruction)
            else:
                replacements[instruction] = replacement
        block.instructions = builder.instructions
    if replacements:
        function.replace(replacements)
    return bool(replacements)


def retype(function: Function, change: Callable[[Type], Type]) -> dict[Value, Type]:
    """Change the types of values in place, and return what they were."""
    was: dict[Value, Type] = {}
    for instruction in function.instructions():
        for value in (instruction, *instruction.operands):
            if (type := change(value.type)) is not value.type:
                was[value], value.type = value.type, type
    return was


def remove_unused(function: Function) -> None:
    pending = [it for it in function.instructions() if _has_effect(it)]
    live = set(pending)
    while pending:
        new = {each for each in pending.pop().operands if isinstance(each, Instruction)} - live
        live |= new
        pending += new
    for block in function.blocks:
        block.instructions = [it for it in block.instructions if it in live]


def _has_effect(it: Instruction) -> bool:
    return it.type == VOID or it.op in ("call", "atomicrmw", "cmpxchg") or "volatile" in it.flags


def _like(model: Value, operand: Value | int) -> Value:
    return number(model.type, operand) if isinstance(operand, int) else operand

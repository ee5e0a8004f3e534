"""What an instruction's translation works with: PTX's types, its registers, and the table of instructions."""

from collections import ChainMap
from collections.abc import Callable
from typing import NamedTuple

from xpuify.translate.ir import types
from xpuify.translate.ir.builder import Builder
from xpuify.translate.ir.types import BOOL, DOUBLE, FLOAT, HALF, I16, I32, I64, Type
from xpuify.translate.ir.values import Value, number, real
from xpuify.translate.ptx.syntax import Name, Operand, Statement
from xpuify.translate.refusal import Refusal


class Kind(NamedTuple):
    """A type of PTX's."""

    name: str
    type: Type

    @property
    def bits(self) -> int:
        return self.type.bits

    @property
    def signed(self) -> bool:
        return self.name[0] == "s"

    @property
    def is_float(self) -> bool:
        return "f" in self.name

    @property
    def lane(self) -> "Kind":
        """Half of a packed pair, or else the type itself."""
        return KINDS[self.name.removesuffix("x2")]


_TYPES = {f"{family}{bits}": types.integer(bits) for family in "bus" for bits in (8, 16, 32, 64)}
_TYPES |= {"pred": BOOL, "b128": types.I128, "f16": HALF, "f32": FLOAT, "f64": DOUBLE, "bf16": I16}
_TYPES |= {"f16x2": I32, "bf16x2": I32, "tf32": I32}
KINDS = {name: Kind(name, type) for name, type in _TYPES.items()}
PRED, U32, S32, U64, F32 = (KINDS[name] for name in ("pred", "u32", "s32", "u64", "f32"))

# Each is read by the device library's function of that name.
_SPECIAL = {f"%{name}.{axis}": I32 for name in ("tid", "ntid", "ctaid", "nctaid") for axis in "xyz"}
_SPECIAL |= {f"%lanemask_{test}": I32 for test in ("eq", "lt", "le", "gt", "ge")}
_SPECIAL |= {f"%{name}": I32 for name in ("laneid", "warpid", "nwarpid", "smid", "nsmid", "dynamic_smem_size", "clock")}
_SPECIAL |= {"%clock64": I64}
SPECIAL_REGISTERS = _SPECIAL.keys()


class Register(NamedTuple):
    slot: Value
    type: Type


class Machine(Builder):
    def __init__(self, lasting: Callable[[str], Register | None]) -> None:
        super().__init__([])
        self.registers: ChainMap[str, Register] = ChainMap()
        self.lasting = lasting

    def register(self, name: str) -> Register:
        register = self.registers.get(name) or self.lasting(name)
        if register is None:
            what = "special register" if name[0] == "%" else "name"
            raise Refusal(f"the {what} {name} in inline PTX", "pass the value in as an operand, from CUDA C++")
        return register

    def read(self, operand: Operand, kind: Kind) -> Value:
        match operand:
            case tuple():
                part = KINDS[f"b{kind.bits // len(operand)}"]
                return self.reinterpret(self.pack([self.read(each, part) for each in operand]), kind.type)
            case Name(text, negated):
                expect(kind == PRED or not negated)
                value = self.fit(self.raw(text), kind.type, kind.signed)
                return self.binary("xor", value, 1) if negated else value
            case int() if kind.type.kind == "int":
                return number(kind.type, operand)
            case int() | float():
                return real(kind.type, operand)
        raise ValueError(operand)

    def raw(self, name: str) -> Value:
        if name == "WARP_SZ":
            return number(I32, 32)
        if name in _SPECIAL and name not in self.registers:
            return self.library(name[1:].replace(".", "_"), _SPECIAL[name])
        slot, type = self.register(name)
        return self.load(type, slot)

    def sources(self, statement: Statement, *kinds: Kind) -> list[Value]:
        """The operands after the destination."""
        return [self.read(each, kind) for each, kind in zip(statement.operands[1:], kinds, strict=True)]

    def write(self, operand: Operand, value: Value, signed: bool = False) -> None:
        match operand:
            case tuple():
                for each, part in zip(operand, self.unpack(value, len(operand)), strict=True):
                    self.write(each, part)
            case Name("_"):
                pass
            case Name(text):
                slot, type = self.register(text)
                self.store(self.fit(value, type, signed), slot)
            case _:
                raise ValueError(operand)

    def fit(self, value: Value, type: Type, signed: bool = False) -> Value:
        """A register may be wider than what an instruction reads or writes."""
        if value.type.bits != type.bits:
            value = self.resize(self.bits(value), types.integer(type.bits), signed)
        return self.reinterpret(value, type)

    def bits(self, value: Value) -> Value:
        return self.reinterpret(value, types.integer(value.type.bits))

    def pack(self, parts: list[Value]) -> Value:
        width = parts[0].type.bits
        whole: Value = number(types.integer(width * len(parts)), 0)
        for index, part in enumerate(parts):
            whole = self.binary("or", whole, self.binary("shl", self.fit(part, whole.type), index * width))
        return whole

    def unpack(self, value: Value, count: int) -> list[Value]:
        part = types.integer(value.type.bits // count)
        expect(part.bits * count == value.type.bits)
        return [self.resize(self.binary("lshr", self.bits(value), index * part.bits), part) for index in range(count)]

    def library(self, name: str, result: Type, *arguments: Value | int) -> Value:
        return self.call(f"__xpuify_{name}", result, *(number(I32, a) if isinstance(a, int) else a for a in arguments))

    def intrinsic(self, name: str, *arguments: Value) -> Value:
        type = arguments[0].type
        return self.call(f"llvm.{name}.{type.kind[0]}{type.bits}", type, *arguments)

    def clamp(self, value: Value, kind: Kind) -> Value:
        """A signed number, wider than `kind`, as the nearest that fits."""
        highest = (1 << kind.bits - kind.signed) - 1
        value = self.intrinsic("smin", value, number(value.type, highest))
        return self.resize(self.intrinsic("smax", value, number(value.type, ~highest if kind.signed else 0)), kind.type)


def expect(condition: object) -> None:
    """The statement is refused unless this holds."""
    if not condition:
        raise ValueError


def take_kind(statement: Statement) -> Kind:
    return KINDS[statement.take(*KINDS)]


# A translation returns what goes to the destination, unless it has seen to that itself.
Translation = Callable[[Machine, Statement], Value | None]
INSTRUCTIONS: dict[str, Translation] = {}
FLOAT_INSTRUCTIONS: dict[str, Translation] = {}  # For an opcode that means something else on integers.


def instruction(*opcodes: str, table: dict[str, Translation] = INSTRUCTIONS) -> Callable[[Translation], Translation]:
    def register(translation: Translation) -> Translation:
        table.update(dict.fromkeys(opcodes, translation))
        return translation

    return register

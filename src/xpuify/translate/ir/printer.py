"""Writing a function as LLVM reads it."""

import struct

from xpuify.translate.ir.syntax import CASTS
from xpuify.translate.ir.types import BOOL, FLOAT, VOID
from xpuify.translate.ir.values import (
    Assembly,
    Block,
    Constant,
    Function,
    Instruction,
    Storage,
    Symbol,
    Value,
    Verbatim,
)

_ONE_TYPE = {"add", "sub", "mul", "udiv", "sdiv", "urem", "srem", "shl", "lshr", "ashr", "and", "or", "xor"}
_ONE_TYPE |= {"fadd", "fsub", "fmul", "fdiv", "frem", "icmp", "fcmp"}


def print_function(function: Function) -> str:
    return _Printer().function(function)


def escape(data: bytes) -> str:
    return "".join(chr(byte) if 32 <= byte < 127 and byte not in b'"\\' else f"\\{byte:02X}" for byte in data)


class _Printer:
    def __init__(self) -> None:
        self.names: dict[Value, str] = {}

    def function(self, function: Function) -> str:
        parameters = [" ".join([str(each.type), *each.attributes, self.value(each)]) for each in function.arguments]
        signature = f"{function.result} @{function.name}({', '.join(parameters + ['...'] * function.variadic)})"
        header = " ".join(["define" if function.blocks else "declare", *function.prefix, signature, function.suffix])
        if not function.blocks:
            return header
        lines = [header + " {"]
        for block in function.blocks:
            lines.append(self.value(block)[1:] + ":")
            for each in block.instructions:
                result = "" if each.type == VOID else f"{self.value(each)} = "
                lines.append(f"  {result}{' '.join([each.op, *each.flags])} {self.operands(each)} {each.suffix}")
        return "\n".join([*lines, "}"])

    def operands(self, it: Instruction) -> str:
        op, operands = it.op, it.operands
        if op in _ONE_TYPE:
            return f"{self.typed(operands[0])}, {self.value(operands[1])}"
        if op in CASTS:
            return f"{self.typed(operands[0])} to {it.type}"
        if op == "call":
            return self.call(it, operands)
        if op == "invoke":
            return f"{self.call(it, operands[:-2])} to {self.typed(operands[-2])} unwind {self.typed(operands[-1])}"
        if op == "phi":
            return f"{it.type} " + ", ".join(f"[{self.value(v)}, {self.value(block)}]" for v, block in it.incoming)
        if op == "switch":
            head, *cases = (f"{self.typed(value)}, {self.typed(block)}" for value, block in it.incoming)
            return f"{head} [{' '.join(cases)}]"
        if op == "landingpad" or (op == "ret" and not operands):
            return str(it.type)
        leading = {"load": it.type, "alloca": it.subject, "getelementptr": it.subject}.get(op)
        listed = ", ".join([*([str(leading)] if leading else []), *map(self.typed, operands), *map(str, it.indices)])
        return " ".join([listed, *it.ordering]) + (f", align {it.align}" if it.align else "")

    def call(self, it: Instruction, operands: list[Value]) -> str:
        *arguments, callee = operands
        attributes = it.attributes or [()] * len(arguments)
        listed = (
            " ".join([str(a.type), *words, self.value(a)]) for a, words in zip(arguments, attributes, strict=True)
        )
        return f"{it.type} {it.signature} {self.value(callee)}({', '.join(listed)})"

    def typed(self, value: Value) -> str:
        return f"{value.type} {self.value(value)}"

    def value(self, value: Value) -> str:
        if value in self.names:
            return self.names[value]
        match value:
            case Constant():
                return self.constant(value)
            case Symbol():
                return f"@{value.name}"
            case Storage():
                self.names[value] = f"@storage{len(self.names)}"
                return self.names[value]
            case Verbatim():
                return value.text
            case Assembly():
                return f'asm sideeffect "{escape(value.template.encode())}", "{value.constraints}"'
        self.names[value] = f"%{'b' if isinstance(value, Block) else 'v'}{len(self.names)}"
        return self.names[value]

    def constant(self, constant: Constant) -> str:
        type, value = constant.type, constant.value
        if value is None:
            return "undef"
        if isinstance(value, bytes):
            return f'c"{escape(value)}"'
        if isinstance(value, list):
            brackets = {"array": ("[", "]"), "vector": ("<", ">"), "struct": ("{", "}")}
            opener, closer = ("<{", "}>") if type.packed else brackets[type.kind]
            return opener + ", ".join(map(self.typed, value)) + closer
        if type.kind == "int":
            return ("false", "true")[value] if type == BOOL else str(constant.signed)
        if value == 0:
            return "zeroinitializer"
        if type == FLOAT:
            return f"0x{_as_double(value):016X}"
        letter = {"half": "H", "bfloat": "R", "double": "", "x86_fp80": "K", "fp128": "L"}[type.name]
        return f"0x{letter}{value:0{type.bits // 4}X}"


def _as_double(bits: int) -> int:
    if bits >> 23 & 0xFF == 0xFF:
        return bits >> 31 << 63 | 0x7FF << 52 | (bits & 0x7FFFFF) << 29
    return int.from_bytes(struct.pack(">d", *struct.unpack(">f", bits.to_bytes(4))))

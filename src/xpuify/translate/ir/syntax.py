"""Reading the types and constants of LLVM's printed form."""

import re
import struct as binary
from collections.abc import Callable, Iterator

from xpuify.translate.ir import types
from xpuify.translate.ir.types import DOUBLE, FLOAT, HALF, LABEL, METADATA, PTR, VOID, Type
from xpuify.translate.ir.values import Constant, Instruction, Symbol, Value, number

CASTS = {"trunc", "zext", "sext", "fptrunc", "fpext", "fptoui", "fptosi", "uitofp", "sitofp", "bitcast"}
CASTS |= {"ptrtoint", "inttoptr", "addrspacecast"}

_TOKEN = re.compile(r'[%@c!]?"[^"]*"|[%@!#]?[-+\w.$]+|\S')
_PRIMITIVES = {each.name: each for each in (VOID, LABEL, METADATA, HALF, FLOAT, DOUBLE, PTR)}
_PRIMITIVES |= {name: Type("float", name, bits) for name, bits in [("bfloat", 16), ("x86_fp80", 80), ("fp128", 128)]}
_WORDS = {"true": 1, "false": 0, "null": 0, "zeroinitializer": 0, "undef": None, "poison": None}
_EXPRESSIONS = CASTS | {"getelementptr", "add", "sub", "xor"}


def unescape(text: str) -> bytes:
    return re.sub(rb"\\(\\|\w\w)", lambda m: m[1] if m[1] == b"\\" else bytes([int(m[1], 16)]), text.encode())


def plain(symbol: str) -> str:
    """A symbol's name as the linker knows it. LLVM quotes and escapes one that is not ASCII."""
    return unescape(symbol[1:-1]).decode() if symbol.startswith('"') else symbol


class Tokens:
    """A cursor in one statement."""

    def __init__(self, named_type: Callable[[str], Type]) -> None:
        self.named_type = named_type
        self.start("")

    def start(self, text: str) -> None:
        self.tokens = [*_TOKEN.findall(text), "", ""]
        self.at = 0

    def peek(self, ahead: int = 0) -> str:
        return str(self.tokens[self.at + ahead])

    def next(self) -> str:
        self.at += 1
        return str(self.tokens[self.at - 1])

    def accept(self, token: str) -> bool:
        found = bool(self.tokens[self.at] == token)
        self.at += found
        return found

    def until(self, closer: str) -> Iterator[None]:
        """Once for each item of a list, whose commas and closing bracket this consumes."""
        while not self.accept(closer):
            yield
            self.accept(",")

    def rest(self) -> str:
        return " ".join(self.tokens[self.at : -2])

    def word(self) -> str:
        """A flag or an attribute, with its parameters."""
        start = self.at
        if self.next() == "align":
            self.next()
        depth = int(self.accept("("))
        while depth:
            token = self.next()
            depth += (token == "(") - (token == ")")
        return " ".join(self.tokens[start : self.at])

    def words(self) -> list[str]:
        """The flags and attributes that come before a type or a value."""
        words = []
        while (token := self.peek()).isidentifier() and not (
            token in _PRIMITIVES or token in _WORDS or token[1:].isdigit() or self._at_expression()
        ):
            words.append(self.word())
        return words

    def _at_expression(self) -> bool:
        token = self.peek()
        if token in ("add", "sub", "xor"):  # These are also what an atomicrmw does.
            return "(" in (self.peek(1), self.peek(2)) and self.peek(1) != "ptr"
        return token in _EXPRESSIONS or token in ("splat", "asm")

    def type(self) -> Type:
        token = self.next()
        if token == "ptr" and self.peek() == "addrspace":
            return types.pointer(int(self.word().split()[2]))
        if token in _PRIMITIVES:
            return _PRIMITIVES[token]
        if token[0] == "i":
            return types.integer(int(token[1:]))
        if token[0] == "%":
            return self.named_type(token)
        if token == "{" or self.accept("{"):
            members = [self.type() for _ in self.until("}")]
            return types.struct(*members, packed=token == "<" and self.accept(">"))
        if token == "opaque":
            return types.struct()
        length, _, element, _ = int(self.next()), self.next(), self.type(), self.next()
        return types.vector(length, element) if token == "<" else types.array(length, element)

    def typed(self) -> Value:
        return self.value(self.type())

    def value(self, type: Type) -> Value:
        token = self.next()
        if token[0] == "@":
            return Symbol(type, token[1:])
        if token in _WORDS:
            return Constant(type, _WORDS[token])
        if token in _EXPRESSIONS:
            return self.expression(token, type)
        if token == "splat":
            _, element, _ = self.next(), self.typed(), self.next()
            return Constant(type, [element] * type.length)
        if token[0] == "c":
            return Constant(type, unescape(token[2:-1]))
        if token in "[{<":
            packed = token == "<" and self.accept("{")
            members = [self.typed() for _ in self.until("}" if packed else {"[": "]", "{": "}", "<": ">"}[token])]
            self.at += packed
            return Constant(type, members)
        return Constant(type, _float_bits(token, type)) if type.kind == "float" else number(type, int(token))

    def expression(self, op: str, type: Type) -> Instruction:
        flags = [flag for flag in iter(self._expression_flag, "") if not flag.startswith("inrange")]
        expression = Instruction(type, op, flags=flags)
        self.accept("(")
        if op == "getelementptr":
            expression.subject, _ = self.type(), self.next()
        for _ in self.until(")"):
            expression.operands.append(self.typed())
            if self.accept("to"):
                self.type()
        return expression

    def _expression_flag(self) -> str:
        return "" if self.peek() == "(" else self.word() if self.peek() == "inrange" else self.next()


def _float_bits(token: str, type: Type) -> int:
    """LLVM prints a float as a double, in decimal or in hexadecimal, and any other format as its own bits."""
    if type not in (FLOAT, DOUBLE):
        return int(token[3:], 16)
    bits = int(token, 16) if token.startswith("0x") else int.from_bytes(binary.pack(">d", float(token)))
    if type == DOUBLE:
        return bits
    if bits >> 52 & 0x7FF == 0x7FF:  # Converting a NaN would change its payload.
        return bits >> 63 << 31 | 0xFF << 23 | bits >> 29 & 0x7FFFFF
    return int.from_bytes(binary.pack(">f", *binary.unpack(">d", bits.to_bytes(8))))

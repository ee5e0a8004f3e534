"""Reading the text of an asm statement."""

import re
import struct
from collections.abc import Iterator
from dataclasses import dataclass, field

from xpuify.translate.refusal import Refusal

_MOST_REGISTERS = 4096
_IGNORED = re.compile(r"//[^\n]*|/\*.*?\*/|\$\{:\w+\}", re.DOTALL)
_IDENTIFIER = re.compile(r"[%$\w]+", re.ASCII)
_TOKEN = re.compile(r'"[^"]*"|\d+\.\d*(?:[eE][-+]?\d+)?|(?:[%$\w.]|::)+|\S')


@dataclass(frozen=True)
class Name:
    text: str
    negated: bool = False


@dataclass(frozen=True)
class Address:
    base: "Operand"
    offsets: tuple["Operand", ...]


@dataclass(frozen=True)
class Pair:
    """Two destinations, written `value|predicate`."""

    first: "Operand"
    second: "Operand"


Operand = Name | Address | Pair | int | float | tuple["Operand", ...]


@dataclass
class Statement:
    """An instruction. Translating it takes its modifiers one by one, and any that is left over is not understood."""

    opcode: str
    modifiers: list[str]
    operands: list[Operand]
    guard: Name | None = None
    text: str = field(init=False)

    def __post_init__(self) -> None:
        self.text = ".".join([self.opcode, *self.modifiers])

    def take(self, *choices: str) -> str:
        """Remove and return the first modifier that is one of `choices`, or return nothing."""
        found = next((each for each in self.modifiers if each in choices), "")
        if found:
            self.modifiers.remove(found)
        return found


@dataclass(frozen=True)
class Declaration:
    type: str
    names: list[str]


@dataclass(frozen=True)
class Label:
    name: str


Item = Statement | Declaration | Label | str  # A string is a brace.


def parse(template: str) -> list[Item]:
    text = re.sub(r"\$\{(\d+)(:\w+)?\}", r"$\1", _IGNORED.sub("", template))
    try:
        return list(_Parser(_TOKEN.findall(text)).items())
    except (IndexError, ValueError, RecursionError, struct.error):
        raise Refusal(f"the inline assembly `{' '.join(text.split())[:80]}`", "write it as plain CUDA C++") from None


class _Parser:
    def __init__(self, tokens: list[str]) -> None:
        self.tokens = [";", *reversed(tokens)]

    def accept(self, token: str) -> bool:
        return self.tokens[-1] == token and bool(self.tokens.pop())

    def expect(self, token: str) -> None:
        if not self.accept(token):
            raise ValueError(token)

    def items(self) -> Iterator[Item]:
        while self.tokens:
            token = self.tokens.pop()
            if token in ("{", "}"):
                yield token
            elif token == ".pragma":
                self.tokens.pop()
            elif token.startswith(".reg"):
                yield self.declaration(token.removeprefix(".reg") or self.tokens.pop())
            elif token != ";":
                yield Label(token) if self.accept(":") else self.statement(token)

    def declaration(self, type: str) -> Declaration:
        names: list[str] = []
        while not self.accept(";"):
            name = self.tokens.pop()
            if not _IDENTIFIER.fullmatch(name):
                raise ValueError(name)
            if self.accept("<"):
                if len(names) + (count := int(self.tokens.pop())) > _MOST_REGISTERS:
                    raise Refusal(f"a declaration of over {_MOST_REGISTERS} PTX registers", "declare fewer")
                names += [f"{name}{index}" for index in range(count)]
                self.expect(">")
            else:
                names.append(name)
            self.accept(",")
        return Declaration(type[1:], names)

    def statement(self, token: str) -> Statement:
        guard = None
        if token == "@":
            guard = Name(negated=self.accept("!"), text=self.tokens.pop())
            token = self.tokens.pop()
        while self.tokens[-1].startswith("."):
            token += self.tokens.pop()
        opcode, *modifiers = token.split(".")
        return Statement(opcode or token, modifiers, self.operands(";"), guard)

    def operands(self, closer: str) -> list[Operand]:
        operands: list[Operand] = []
        while not self.accept(closer):
            if operands:
                self.expect(",")
            operand = self.operand()
            operands.append(Pair(operand, self.operand()) if self.accept("|") else operand)
        return operands

    def operand(self) -> Operand:
        token = self.tokens.pop()
        if token in ("{", "("):
            return tuple(self.operands("}" if token == "{" else ")"))
        if token == "[":
            base, offsets = self.operand(), []
            while not self.accept("]"):
                if not self.accept("+"):
                    self.accept(",")
                offsets.append(self.operand())
            return Address(base, tuple(offsets))
        if token == "!":
            return Name(self.tokens.pop(), negated=True)
        if token == "-":
            return -_number(self.tokens.pop())
        return _number(token) if token[0].isdigit() else Name(token)


def _number(token: str) -> int | float:
    if token[:2].lower() in ("0f", "0d"):
        return float(*struct.unpack(">" + token[1].lower(), bytes.fromhex(token[2:])))
    if "." in token:
        return float(token)
    digits = token.rstrip("Uu")
    return int(digits, 8 if digits.startswith("0") and digits.isdigit() else 0)

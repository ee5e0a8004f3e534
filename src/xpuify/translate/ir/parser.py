"""Reading a function or a variable as LLVM prints it."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import pairwise

from xpuify.translate.ir import types
from xpuify.translate.ir.syntax import CASTS, Tokens, unescape
from xpuify.translate.ir.types import BOOL, LABEL, METADATA, PTR, VOID, Space, Type
from xpuify.translate.ir.values import Argument, Assembly, Block, Function, Instruction, Symbol, Value, Verbatim

_ORDERINGS = {"syncscope", "unordered", "monotonic", "acquire", "release", "acq_rel", "seq_cst"}
_CONTINUATIONS = ("    ", "  ]")  # A switch's cases, and the clauses of invoke and landingpad.


@dataclass
class Variable:
    name: str
    type: Type
    space: Space
    align: int
    initial: Value | None  # None if it is defined elsewhere.
    constant: bool
    words: list[str]
    section: str

    @property
    def address(self) -> Symbol:
        return Symbol(types.pointer(self.space), self.name)


def parse_variable(text: str, named_type: Callable[[str], Type]) -> Variable:
    tokens = Tokens(named_type)
    tokens.start(text)
    name, _, words, type = tokens.next(), tokens.next(), tokens.words(), tokens.type()
    space = next((Space(int(word.split()[2])) for word in words if word.startswith("addrspace")), Space.GENERIC)
    initial = None if {"external", "extern_weak"} & set(words) else tokens.value(type)
    options = dict(pairwise(tokens.rest().split()))
    align = int(options.get("align", types.alignment(type)))
    section = options.get("section", "").strip('"')
    return Variable(name[1:], type, space, align, initial, "constant" in words, words, section)


def parse_function(text: str, named_type: Callable[[str], Type]) -> Function:
    return _FunctionParser(named_type).function(text)


class _FunctionParser(Tokens):
    def __init__(self, named_type: Callable[[str], Type]) -> None:
        super().__init__(named_type)
        self.locals: dict[str, Value] = {}
        self.expressions: list[Instruction] = []

    def function(self, text: str) -> Function:
        header, *lines = _statements(text)
        function = self.header(header)
        for line in lines:
            if not line.startswith(" "):
                function.blocks.append(self.block("%" + line.partition(";")[0].rstrip()[:-1]))
                continue
            if not function.blocks:  # An entry block with no label takes the first free number.
                function.blocks.append(self.block(f"%{sum(name[1:].isdigit() for name in self.locals)}"))
            function.blocks[-1].instructions.append(self.instruction(line))
        if function.blocks:
            function.blocks[0].instructions[:0] = self.expressions
        return function

    def header(self, line: str) -> Function:
        self.start(line.removesuffix("{"))
        _, prefix, result, name, _ = self.next(), self.words(), self.type(), self.next(), self.next()
        function = Function(name[1:], result, [], prefix=prefix)
        for _ in self.until(")"):
            if self.accept("..."):
                function.variadic = True
                continue
            function.arguments.append(Argument(self.type(), self.words()))
            if self.peek().startswith("%"):
                self.locals[self.next()] = function.arguments[-1]
        function.suffix = self.rest()
        return function

    def block(self, name: str) -> Block:
        block = self.locals.setdefault(name, Block())
        assert isinstance(block, Block)
        return block

    def value(self, type: Type) -> Value:
        if type is METADATA:
            return Verbatim(type, self.word())
        if not self.peek().startswith("%"):
            return super().value(type)
        name = self.next()
        if name not in self.locals:
            self.locals[name] = Block() if type is LABEL else Instruction(type)
        return self.locals[name]

    def expression(self, op: str, type: Type) -> Instruction:
        """A constant expression becomes an instruction of the entry block, so that no pass need know of them."""
        self.expressions.append(super().expression(op, type))
        return self.expressions[-1]

    def instruction(self, line: str) -> Instruction:
        self.start(line)
        it = Instruction(VOID)
        if self.peek(1) == "=":
            known = self.locals.setdefault(self.next(), it)
            assert isinstance(known, Instruction)
            it = known
            self.next()
        while (op := self.next()) in ("tail", "musttail", "notail"):
            pass
        it.op = op
        if op in ("call", "invoke"):
            self.call(it)
        elif op == "landingpad":
            it.type = self.type()
        else:
            it.flags = [] if op == "fence" else [self.next()] if self.peek() in ("true", "false") else self.words()
            it.type = self.operands(it)
            self.memory_options(it)
        it.suffix = self.rest() if op != "invoke" else it.suffix
        return it

    def operands(self, it: Instruction) -> Type:
        """Read an instruction's operands, and return the type of its result."""
        op = it.op
        if op in ("load", "getelementptr", "alloca"):
            it.subject = self.type()
            self.more_operands(it)
            return it.subject if op == "load" else PTR if op == "alloca" else it.operands[0].type
        if op in ("unreachable", "fence") or (op == "ret" and self.accept("void")):
            return VOID
        if op == "phi":
            return self.phi(it)
        first = self.typed()
        it.operands.append(first)
        if op in CASTS:
            self.accept("to")
            return self.type()
        if op not in _TYPED_OPERANDS:
            self.accept(",")
            it.operands.append(self.value(first.type))
            if op not in ("icmp", "fcmp"):
                return first.type
            return types.vector(first.type.length, BOOL) if first.type.kind == "vector" else BOOL
        self.more_operands(it)
        if op == "switch":
            self.accept("[")
            it.operands += [self.typed() for _ in self.until("]")]
        return _result(it)

    def more_operands(self, it: Instruction) -> None:
        while self.peek() == "," and self.peek(1) != "align" and not self.peek(1).startswith("!"):
            self.next()
            if self.peek().isdigit():
                it.indices = [*it.indices, int(self.next())]
            else:
                it.operands.append(self.typed())

    def memory_options(self, it: Instruction) -> None:
        while self.peek() in _ORDERINGS:
            it.ordering = [*it.ordering, self.word()]
        if self.peek(1) == "align":
            it.align = int(self.peek(2))
            self.at += 3

    def phi(self, it: Instruction) -> Type:
        type = self.type()
        while self.accept("["):
            value, _, block, _ = self.value(type), self.next(), self.value(LABEL), self.next()
            it.operands += [value, block]
            self.at += self.peek(1) == "["
        return type

    def call(self, it: Instruction) -> None:
        it.flags, it.type = self.words(), self.type()
        if self.peek() == "(":
            self.at -= 1
            it.signature = self.word().partition(" ")[2]
        callee: Value
        if self.accept("asm"):
            _, template, _, constraints = self.words(), self.next(), self.next(), self.next()
            callee = Assembly(PTR, unescape(template[1:-1]).decode(errors="replace"), constraints[1:-1])
        else:
            callee = self.value(PTR)
        self.accept("(")
        it.attributes = attributes = []
        for _ in self.until(")"):
            type = self.type()
            attributes.append(self.words())
            it.operands.append(self.value(type))
        it.operands.append(callee)
        if it.op == "invoke":
            self.at = self.tokens.index("to", self.at) + 1
            normal, _, unwind = self.typed(), self.next(), self.typed()
            it.operands += [normal, unwind]
            it.suffix = self.rest()


_TYPED_OPERANDS = {"store", "br", "switch", "ret", "resume", "select", "atomicrmw", "cmpxchg", "fneg", "freeze"}
_TYPED_OPERANDS |= {"extractvalue", "insertvalue", "extractelement", "insertelement", "shufflevector"}


def _result(it: Instruction) -> Type:
    first = it.operands[0].type
    match it.op:
        case "store" | "br" | "switch" | "ret" | "resume":
            return VOID
        case "select" | "atomicrmw":
            return it.operands[1].type
        case "cmpxchg":
            return types.struct(it.operands[1].type, BOOL)
        case "extractelement":
            return first.element
        case "shufflevector":
            return types.vector(it.operands[2].type.length, first.element)
        case "extractvalue":
            for index in it.indices:
                first = first.member(index)
    return first


def _statements(text: str) -> list[str]:
    statements: list[str] = []
    for line in text.split("\n"):
        if line.lstrip().startswith("#dbg_") or line in ("", "}"):
            continue
        if line.startswith(_CONTINUATIONS):
            statements[-1] += line
        else:
            statements.append(line)
    return statements

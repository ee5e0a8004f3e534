"""From an asm statement to a function with the same operands and results."""

import re
from collections import ChainMap
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from xpuify.translate.ir import types
from xpuify.translate.ir.builder import Builder
from xpuify.translate.ir.module import Module
from xpuify.translate.ir.printer import escape
from xpuify.translate.ir.types import PTR, VOID, Space, Type
from xpuify.translate.ir.values import Argument, Assembly, Block, Constant, Function, Instruction, Symbol
from xpuify.translate.ptx import bits, comparison, conversion, floats, integers, memory, threads
from xpuify.translate.ptx.machine import (
    FLOAT_INSTRUCTIONS,
    INSTRUCTIONS,
    KINDS,
    PRED,
    SPECIAL_REGISTERS,
    Machine,
    Register,
    expect,
)
from xpuify.translate.ptx.syntax import Declaration, Item, Label, Name, Statement, parse
from xpuify.translate.refusal import MARKER, Refusal

FAMILIES = (bits, comparison, conversion, floats, integers, memory, threads)  # Importing one lists its instructions.

# The NVVM intrinsics that clang and libcu++ use, as the PTX that they stand for.
INTRINSICS = {
    f"llvm.nvvm.read.ptx.sreg.{name[1:].replace('_', '.')}": f"mov.b64 $0, {name};" for name in SPECIAL_REGISTERS
}
INTRINSICS |= {f"llvm.nvvm.membar.{scope}": f"membar.{scope};" for scope in ("cta", "gl", "sys")}
INTRINSICS |= {f"llvm.nvvm.isspacep.{each}": f"isspacep.{each} $0, $1;" for each in ("global", "shared", "local")}
INTRINSICS |= {
    "llvm.nvvm.read.ptx.sreg.warpsize": "mov.u32 $0, WARP_SZ;",
    "llvm.nvvm.barrier.cta.sync.aligned.all": "bar.sync $0;",
    "llvm.nvvm.barrier.cta.sync.all": "bar.sync $0;",
    "llvm.nvvm.bar.warp.sync": "bar.warp.sync $0;",
    "llvm.trap": "trap;",
    "llvm.debugtrap": "trap;",
}
MARKS = (" asm ", "@llvm.nvvm.", "trap(")  # A function whose text has none of these needs no translation.

_ROUTES = {
    r"wgmma|tcgen05|setmaxnreg": ("Hopper or Blackwell tensor-core", "use oneMKL, torch.matmul or a Triton kernel"),
    r"w?mma|(ld|st|mov)matrix": ("tensor-core", "use nvcuda::wmma, oneMKL, torch.matmul or a Triton kernel"),
    r"cp\.(reduce\.)?async\.bulk|tensormap": ("TMA", "copy with ordinary loads and stores, or cp.async"),
    r".*cluster|mapa|getctarank": ("thread-block-cluster", "exchange data between blocks through global memory"),
    r".*mbarrier": ("asynchronous-barrier", "use __syncthreads()"),
    r"tex|tld4|txq|su(ld|st|red|q)": ("texture", "use tex1D, tex2D or tex3D on a texture object"),
}

_EVERY_KIND = set(KINDS)
_WORDS = {"b32", "u32", "s32"}
_INTEGERS = {f"{family}{bits}" for family in "bus" for bits in (16, 32, 64)}
_FLOATS = {"f16", "bf16", "f16x2", "bf16x2", "f32", "f64"}
_KINDS_TAKEN = {opcode: _FLOATS | (_INTEGERS if opcode in INSTRUCTIONS else set()) for opcode in FLOAT_INSTRUCTIONS}
_KINDS_TAKEN |= dict.fromkeys(("mov", "ld", "ldu", "st", "cvt"), _EVERY_KIND)
_KINDS_TAKEN |= dict.fromkeys(("atom", "red", "set", "setp", "selp", "slct"), _INTEGERS | _FLOATS)
_KINDS_TAKEN |= dict.fromkeys(("and", "or", "xor", "not", "vote", "bar", "barrier"), _INTEGERS | {"pred"})
_KINDS_TAKEN |= dict.fromkeys(
    ("lop3", "shf", "prmt", "fns", "bmsk", "szext", "shfl", "redux", "mul24", "mad24"), _WORDS
)
_KINDS_TAKEN |= {"testp": {"f32", "f64"}, "createpolicy": {"b64"}}


class Snippet(NamedTuple):
    template: str
    constraints: tuple[str, ...]
    result: Type
    parameters: tuple[Type, ...]


def snippet(call: Instruction) -> Snippet | None:
    """The PTX that an instruction runs, if it is inline assembly or an intrinsic."""
    if call.op != "call":
        return None
    callee, parameters = call.operands[-1], tuple(each.type for each in call.arguments)
    if isinstance(callee, Assembly):
        constraints = tuple(each for each in callee.constraints.split(",") if each and each[0] != "~")
        return Snippet(callee.template, constraints, call.type, parameters)
    if call.callee in INTRINSICS:
        constraints = ("=r",) * (call.type != VOID) + ("r",) * len(parameters)
        return Snippet(INTRINSICS[call.callee], constraints, call.type, parameters)
    return None


class Translator:
    def __init__(self, module: Module, snippets: Iterable[Snippet] = ()) -> None:
        """One statement may declare a register for later ones, so `snippets` are all that the module has."""
        self.module = module
        self.functions: dict[Snippet, str] = {}
        self.refused: set[Snippet] = set()
        self.lasting = {integers.CARRY.text: PRED.type}
        for each in snippets:
            self.lasting.update(_lasting_registers(each.template) if ".reg" in each.template else ())

    def accepts(self, snippet: Snippet) -> bool:
        self.function(snippet)
        return snippet not in self.refused

    def function(self, snippet: Snippet) -> str:
        if snippet not in self.functions:
            name = self.functions[snippet] = f"ptx.{len(self.functions)}"
            arguments = [Argument(type) for type in snippet.parameters]
            try:
                blocks = _Body(self, snippet, arguments).blocks
            except Refusal as refusal:
                self.refused.add(snippet)
                blocks = [self._refusing(name, snippet.result, refusal)]
            self.module.put(Function(name, snippet.result, arguments, blocks, ["internal"], "convergent"))
        return self.functions[snippet]

    def lasting_register(self, name: str) -> Register | None:
        """A register that outlives its statement is a variable of the thread."""
        if name not in self.lasting:
            return None
        symbol, type = f'"ptx.{name}"', self.lasting[name]
        self.module.add(f"@{symbol} = internal addrspace(5) global {type} undef")
        return Register(Symbol(types.pointer(Space.PRIVATE), symbol), type)

    def _refusing(self, name: str, result: Type, refusal: Refusal) -> Block:
        """The refusal counts only if the optimiser cannot show that the statement is never reached."""
        builder, texts = Builder([]), {f"{name}.construct": refusal.construct, f"{name}.route": refusal.route}
        for symbol, text in texts.items():
            data = text.encode()
            self.module.add(f'@{symbol} = private constant [{len(data)} x i8] c"{escape(data)}"')
        builder.call(MARKER, VOID, *(Symbol(PTR, symbol) for symbol in texts))
        builder.add("ret", VOID, *([] if result == VOID else [Constant(result, 0)]))
        return Block(instructions=builder.instructions)


def _lasting_registers(template: str) -> Iterator[tuple[str, Type]]:
    """Those that are declared in no scope that the statement also closes."""
    scopes: list[list[Declaration]] = [[]]
    try:
        items = parse(template)
    except Refusal:
        return
    for item in items:
        if item == "{":
            scopes.append([])
        elif item == "}":
            scopes = scopes[:-1] or [[]]
        elif isinstance(item, Declaration) and item.type in KINDS:
            scopes[-1].append(item)
    yield from ((name, KINDS[each.type].type) for scope in scopes for each in scope for name in each.names)


def _labels_in_scope(items: list[Item]) -> list[ChainMap[str, Block]]:
    """For each item. A label is seen throughout its scope, also before it."""
    scope, found = ChainMap[str, Block](), []
    for item in items:
        if item == "{":
            scope = scope.new_child()
        elif item == "}" and len(scope.maps) > 1:
            scope = scope.parents
        elif isinstance(item, Label):
            if item.name in scope.maps[0]:
                raise Refusal(f"a second PTX label {item.name}", "rename it, or put each in braces of its own")
            scope[item.name] = Block()
        found.append(scope)
    return found


class _Body:
    def __init__(self, translator: Translator, snippet: Snippet, arguments: list[Argument]) -> None:
        self.machine, self.slots = Machine(translator.lasting_register), Builder([])
        self.blocks = [Block(instructions=self.machine.instructions)]
        if any("*" in each or "m" in each for each in snippet.constraints):
            raise Refusal("a memory operand of inline assembly", 'pass the address with the constraint "l"')
        items = parse(snippet.template)
        self.lasting = dict(_lasting_registers(snippet.template)).keys() & translator.lasting.keys()
        outputs = self.bind(snippet, arguments)
        for item, labels in zip(items, _labels_in_scope(items), strict=True):
            self.labels = labels
            self.item(item)
        results = [self.machine.load(type, slot) for slot, type in outputs]
        self.machine.add("ret", VOID, *([self.machine.compose(snippet.result, results)] if results[1:] else results))
        self.blocks[0].instructions[:0] = self.slots.instructions

    def declare(self, name: str, type: Type) -> Register:
        self.machine.registers[name] = Register(self.slots.alloca(type), type)
        return self.machine.registers[name]

    def bind(self, snippet: Snippet, arguments: list[Argument]) -> list[Register]:
        """Make registers of the operands, and return those of the outputs."""
        count = sum(each.startswith("=") for each in snippet.constraints)
        results = snippet.result.members if count > 1 else [snippet.result] * count
        outputs = [self.declare(f"${index}", type) for index, type in enumerate(results)]
        for index, (constraint, argument) in enumerate(zip(snippet.constraints[count:], arguments, strict=True), count):
            self.declare(f"${index}", argument.type)
            if constraint.isdigit():
                self.machine.registers[f"${index}"] = outputs[int(constraint)]
            self.machine.write(Name(f"${index}"), argument)
        return outputs

    def enter(self, block: Block) -> None:
        self.blocks.append(block)
        self.machine.instructions = block.instructions

    def item(self, item: Item) -> None:
        machine = self.machine
        match item:
            case "{":
                machine.registers = machine.registers.new_child()
            case "}" if len(machine.registers.maps) > 1:
                machine.registers = machine.registers.parents
            case Declaration(type, names) if type in KINDS:
                for name in set(names) - self.lasting:
                    self.declare(name, KINDS[type].type)
            case Label(name):
                machine.branch(self.labels[name])
                self.enter(self.labels[name])
            case Statement(guard=Name() as guard):
                guarded, after = Block(), Block()
                machine.branch(machine.read(guard, PRED), guarded, after)
                self.enter(guarded)
                self.statement(item)
                machine.branch(after)
                self.enter(after)
            case Statement():
                self.statement(item)

    def statement(self, statement: Statement) -> None:
        for pattern, (family, route) in _ROUTES.items():
            if re.match(pattern, statement.text):
                raise Refusal(f"the {family} instruction `{statement.text}`", route)
        try:
            self.translate(statement)
        except (
            ArithmeticError,
            LookupError,
            TypeError,
            ValueError,
        ):  # An unknown opcode or type, or operands of the wrong form.
            statement.modifiers.append("?")
        if statement.modifiers:
            raise Refusal(f"the PTX instruction `{statement.text}`", "write it as plain CUDA C++, or with an intrinsic")

    def translate(self, statement: Statement) -> None:
        if statement.opcode == "bra" and isinstance(target := statement.operands[0], Name):
            statement.take("uni")
            self.machine.branch(self.labels[target.text])
            self.enter(Block())
            return
        kinds = [KINDS[each] for each in statement.modifiers if each in KINDS]
        allowed = _KINDS_TAKEN.get(statement.opcode, _INTEGERS)
        expect(all(each.name in allowed for each in kinds))
        on_floats = statement.opcode in FLOAT_INSTRUCTIONS and any(each.is_float for each in kinds)
        result = (FLOAT_INSTRUCTIONS if on_floats else INSTRUCTIONS)[statement.opcode](self.machine, statement)
        if result is not None:
            self.machine.write(statement.operands[0], result, signed=bool(kinds) and kinds[0].signed)

"""SPIR-V has no function pointers. Each becomes a number, and a call through one a switch over what it might be.

This runs on the whole module at build time, so that all kernels agree on the numbers.
"""

import re

from xpuify.translate.ir.builder import Builder
from xpuify.translate.ir.module import Module
from xpuify.translate.ir.types import I64, PTR, VOID
from xpuify.translate.ir.values import Argument, Assembly, Block, Function, Instruction, Symbol, Value, number

_ADDRESS = re.compile(r"@([-\w.$]+)(?=[,)\]\n]| [^=])")
_INDIRECT_CALL = re.compile(r" %[\w.]+\(")
_SPACING = 16  # An odd pointer to a member function would mean a virtual one.


def run(module: Module) -> None:
    texts = {name: module.text(name) for name in module if not name.startswith("llvm.")}
    mentions = {name: _ADDRESS.findall(text + "\n") for name, text in texts.items()}
    taken = {each for found in mentions.values() for each in found if each in module and module.is_function(each)}
    numbers = {name: _SPACING * index for index, name in enumerate(sorted(taken), 1)}
    takers = [name for name, found in mentions.items() if taken.intersection(found)]
    module.substitute({name: f"inttoptr (i64 {each} to ptr)" for name, each in numbers.items()}, takers)

    callable_ = taken.intersection(module.definitions()).difference(module.kernels())
    targets = {numbers[name]: module.signature(name) for name in sorted(callable_)}
    for name in module.definitions():
        if _INDIRECT_CALL.search(texts[name]):
            for call in module.function(name).instructions():
                if call.op == "call" and not isinstance(call.operands[-1], Symbol | Assembly):
                    _dispatch(module, call, targets)


def _dispatch(module: Module, call: Instruction, targets: dict[int, Function]) -> None:
    signature = [call.type, *(each.type for each in call.arguments)]
    name = '"dispatch ' + " ".join(map(str, signature)).replace('"', "") + '"'
    if name not in module:
        matching = {n: f for n, f in targets.items() if [f.result, *(each.type for each in f.arguments)] == signature}
        module.put(_dispatcher(name, call, matching))
    call.operands.append(Symbol(PTR, name))
    call.attributes = ()


def _dispatcher(name: str, call: Instruction, targets: dict[int, Function]) -> Function:
    *arguments, pointer = parameters = [Argument(each.type) for each in call.operands]
    entry, unknown = Block(), Block()
    blocks = {identity: Block() for identity in targets}
    cases: list[Value] = [each for identity, block in blocks.items() for each in (number(I64, identity), block)]
    builder = Builder(entry.instructions)
    builder.add("switch", VOID, builder.reinterpret(pointer, I64), unknown, *cases)
    for identity, block in blocks.items():
        builder = Builder(block.instructions)
        result = builder.call(targets[identity].name, call.type, *arguments)
        result.attributes = [each.attributes for each in targets[identity].arguments]
        builder.add("ret", VOID, *([] if call.type == VOID else [result]))
    builder = Builder(unknown.instructions)
    builder.call("llvm.trap", VOID)
    builder.add("unreachable", VOID)
    return Function(name, call.type, parameters, [entry, *blocks.values(), unknown], ["internal"], "convergent")

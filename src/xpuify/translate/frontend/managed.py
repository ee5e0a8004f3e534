"""Make host code use a managed variable's real storage. clang gives it only a stand-in, which names it."""

from xpuify.translate.ir.builder import Builder
from xpuify.translate.ir.module import Module
from xpuify.translate.ir.types import PTR
from xpuify.translate.ir.values import Symbol, Value
from xpuify.translate.segment import MANAGED_SECTION


def redirect(code: str) -> str:
    module = Module(code)
    names = {name for name in module if not module.is_function(name) and f'"{MANAGED_SECTION}"' in module.text(name)}
    for name in module.definitions():
        if name == "__cuda_register_globals" or names.isdisjoint(module.references(name)):
            continue
        function, builder = module.function(name), Builder([])
        operands = (each for it in function.instructions() for each in it.operands)
        uses = [each for each in operands if isinstance(each, Symbol) and each.name in names]
        real = {each: builder.call("__xpuifyManagedAddress", PTR, Symbol(PTR, each)) for each in {u.name for u in uses}}
        replacements: dict[Value, Value] = {each: real[each.name] for each in uses}
        function.replace(replacements)
        function.blocks[0].instructions[:0] = builder.instructions
    return str(module)

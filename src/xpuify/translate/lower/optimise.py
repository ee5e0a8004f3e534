"""Link the device library, inline everything into the entry point, and let LLVM optimise it."""

from xpuify.translate import boundary, library, llvm, primitives
from xpuify.translate.ir.module import Module
from xpuify.translate.ir.printer import print_function
from xpuify.translate.lower import geometry, recursion
from xpuify.translate.lower.kernel import ENTRY, Kernel


def run(kernel: Kernel) -> None:
    kernel.flat = any(map(_needs_warps, (kernel.module, _library_for(kernel))))
    again(kernel)
    if recursion.remove(kernel.module, kernel.facts.stack):
        again(kernel)
    boundary.refuse_remains(kernel.module, kernel.entry)


def again(kernel: Kernel) -> None:
    kernel.module = llvm.run(_with_library(kernel), ENTRY, ["lower_switch"], optimise=True)


def tidy(kernel: Kernel) -> None:
    """Inline library calls and promote variables, with no pass that could bring back what has been removed."""
    passes = ["always_inliner", "sroa", "sccp", "simplify_cfg", "aggressive_dce", "lower_switch"]
    kernel.module = llvm.run(_with_library(kernel), ENTRY, [*passes, "global_dead_code_eliminate"])


def _needs_warps(module: Module) -> bool:
    has_warp_calls = any(primitives.name(each) in primitives.WARP for each in module.declarations())
    return has_warp_calls or any(" volatile " in module.text(name) for name in module.definitions())


def _library_for(kernel: Kernel) -> Module:
    whole = library.load()
    whole.add(geometry.definitions(kernel))
    return whole.subset(whole.reachable(name for name in kernel.module.declarations() if name in whole))


def _with_library(kernel: Kernel) -> list[Module]:
    modules = [kernel.module, _library_for(kernel)]
    for module in modules:
        for name in module.declarations():
            if primitives.name(name) or primitives.opencl_instruction(name):
                declaration = module.signature(name)
                declaration.suffix = primitives.attributes(name, [each.type for each in declaration.arguments])
                module.add(print_function(declaration))
    return modules

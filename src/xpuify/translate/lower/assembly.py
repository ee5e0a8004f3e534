"""Replace inline PTX, and NVVM's intrinsics, by functions that do the same."""

from xpuify.translate import ptx
from xpuify.translate.ir.types import PTR
from xpuify.translate.ir.values import Symbol
from xpuify.translate.lower.kernel import Kernel


def run(kernel: Kernel) -> None:
    instructions = (it for function in kernel.module.functions_with(*ptx.MARKS) for it in function.instructions())
    calls = {it: snippet for it in instructions if (snippet := ptx.snippet(it))}
    translator = ptx.Translator(kernel.module, calls.values())
    for call, snippet in calls.items():
        call.operands[-1] = Symbol(PTR, translator.function(snippet))
        call.flags, call.attributes, call.suffix = (), (), call.location

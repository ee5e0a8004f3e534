"""Say which pointer arguments reach memory that no other does: those declared restrict, or seen to be distinct."""

from xpuify.translate import primitives
from xpuify.translate.ir.values import Instruction
from xpuify.translate.lower import optimise
from xpuify.translate.lower.kernel import Kernel
from xpuify.translate.lower.spaces import is_opaque


def run(kernel: Kernel) -> None:
    instructions = list(kernel.entry.instructions())
    distinct = kernel.facts.distinct and not any(map(is_opaque, instructions))
    # To a compiler, `noalias` also denies that other threads write there, so it would hoist loads over barriers.
    alone = not any(map(_meets_other_threads, instructions))
    for argument, source in zip(kernel.entry.arguments, kernel.sources, strict=True):
        if source.kind == "pointer" and (distinct or source.restrict) and (alone or "readonly" in argument.attributes):
            argument.attributes.append("noalias")
    if distinct:
        optimise.again(kernel)


def _meets_other_threads(it: Instruction) -> bool:
    if it.op in ("fence", "atomicrmw", "cmpxchg") or "volatile" in it.flags or "atomic" in it.flags:
        return True
    return primitives.name(it.callee) in ("barrier", "warp_barrier", "compare_exchange")

"""What a kernel's code says: the constants that its author tuned, and whether a copy of its buffers can replay it."""

import re
from dataclasses import dataclass

from xpuify.translate import primitives
from xpuify.translate.ir.module import Module
from xpuify.translate.ir.values import Instruction, Value
from xpuify.translate.lower import spaces, unrolling
from xpuify.translate.lower.kernel import Facts, Kernel
from xpuify.translate.lower.pipeline import STAGES

_ARITHMETIC = ("add", "sub", "and", "or", "xor", "select", "phi", "freeze")
_APPROXIMATE = ("rsqrt", "sinpi", "cospi")  # Those that no flag marks.
# The real ones follow pointers, but only to the kernel's own texts.
_SILENT = """define i32 @vprintf(ptr %format, ptr %values) {
  ret i32 0
}
define void @__assertfail(ptr %message, ptr %file, i32 %line, ptr %function, i64 %width) {
  unreachable
}"""


@dataclass
class Reading:
    constants: list[str]
    follows_pointers: bool
    only_written: set[tuple[object, ...]]  # Pointers, by parameter and offset.
    summed_bits: set[int]  # The widths of the floats that it adds atomically, and so in no fixed order.
    approximate_bits: set[int]  # Those of the results that CUDA only bounds, such as rsqrtf's.


def read(module: Module, name: str, block: str) -> Reading:
    kernel, constants = Kernel(module, name, Facts.parse([f"block={block}"])), []
    for stage, run in STAGES.items():
        run(kernel)
        if stage == "extract":
            constants = [*_launch_bounds(kernel), *_unroll_hints(kernel.module)]
            kernel.module.add(_SILENT)
        if stage == "thread-state":  # All is inlined, and pointers are still CUDA's.
            break
    instructions = list(kernel.entry.instructions())
    arguments = zip(kernel.entry.arguments, kernel.sources, strict=True)
    return Reading(
        constants,
        follows_pointers=any(spaces.is_opaque(it) and not _is_rounded_pointer(it) for it in instructions),
        only_written={source.details for argument, source in arguments if "writeonly" in argument.attributes},
        summed_bits={it.type.scalar.bits for it in instructions if it.op == "atomicrmw" and "fadd" in it.flags},
        approximate_bits={it.type.scalar.bits for it in instructions if _is_approximate(it)},
    )


def _is_approximate(it: Instruction) -> bool:
    return primitives.opencl_instruction(it.callee) in _APPROXIMATE or not {"afn", "arcp", "fast"}.isdisjoint(it.flags)


def _launch_bounds(kernel: Kernel) -> list[str]:
    attributes = kernel.module.attributes(kernel.name)
    bounds = [found[1] for key in ("maxntid", "minctasm") if (found := re.search(rf'"nvvm.{key}"="(.*?)"', attributes))]
    return [f"__launch_bounds__({', '.join(bounds)})"] if bounds else []


def _unroll_hints(module: Module) -> list[str]:
    nodes = dict(line.split(" = ", 1) for line in module.preamble if line.startswith("!"))
    loops = [node for name in module.definitions() for node in re.findall(r"!llvm\.loop (!\d+)", module.text(name))]
    hints = [unrolling.HINT.match(nodes[part]) for loop in loops for part in re.findall(r"!\d+", nodes[loop])]
    counts = {"1" if hint[1] == "disable" else hint[2] or "" for hint in hints if hint}
    return [f"#pragma unroll {count}".strip() for count in sorted(counts)]


def _is_rounded_pointer(it: Instruction) -> bool:
    """Code that aligns a pointer turns it into a number and back, and stays in the same buffer."""
    pending, seen = it.operands[: it.op == "inttoptr"], set[Value]()
    while pending:
        value = pending.pop()
        if isinstance(value, Instruction) and value not in seen:
            seen.add(value)
            if value.op == "ptrtoint":
                return True
            pending += value.operands if value.op in _ARITHMETIC else []
    return False

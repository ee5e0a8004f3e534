"""The last stage: SPIR-V, and all that the runtime must know to launch it."""

import math
import re
from collections.abc import Sequence

from xpuify.translate import primitives
from xpuify.translate.image import LoweredKernel
from xpuify.translate.ir import flow, types
from xpuify.translate.ir.types import FLOAT, Space
from xpuify.translate.ir.values import Instruction, Storage
from xpuify.translate.lower.kernel import Kernel
from xpuify.translate.spirv.codes import Capability
from xpuify.translate.spirv.emitter import Emitter

WARP_SIZE = 32
_REGISTERS = {"": [], "small": ["-cl-intel-128-GRF-per-thread"], "large": ["-cl-intel-256-GRF-per-thread"]}


def run(kernel: Kernel, request: Sequence[str]) -> LoweredKernel:
    entry, block, choices = kernel.entry, kernel.facts.block, kernel.choices
    users = entry.users()
    used = {each: source for each, source in zip(entry.arguments, kernel.sources, strict=True) if each in users}
    entry.arguments = list(used)
    entry.name = "cuda_" + re.sub(r"\W", "_", kernel.name)[:120]  # The prefix keeps it apart from OpenCL's built-ins.
    # Requiring the width costs speed where it is not needed, and leaving it open gives wrong results where it is.
    subgroup = WARP_SIZE if kernel.flat and any(map(_depends_on_warps, entry.instructions())) else 0
    emitter = Emitter(entry, (math.prod(block), 1, 1) if block and kernel.flat else block, subgroup or choices.width)

    shared = [each for each in users if isinstance(each, Storage) and each.type.space == Space.SHARED]
    gains = bool(flow.loops(entry)) or any(it.op[1:] in ("div", "rem") for it in entry.instructions())
    rounding = ["-cl-fp32-correctly-rounded-divide-sqrt"] * any(map(_rounds_correctly, entry.instructions()))
    metadata: list[Sequence[object]] = [
        ["request", *request],
        ["entry", entry.name],
        *(["parameter", size] for size in kernel.parameter_sizes),
        ["flat", int(kernel.flat)],
        ["subgroup", subgroup],
        ["shared", sum(types.round_up(each.size, each.align) for each in shared)],
        ["max_threads", kernel.max_threads],
        ["fp64", int(Capability.FLOAT64 in emitter.capabilities)],
        ["specialise", int(gains and choices.specialise != "no")],
        ["options", *rounding, *_REGISTERS[choices.registers]],
    ]
    for argument, source in used.items():
        foldable = source.kind == "bytes" and argument.type.kind == "int"
        metadata.append(["arg", source.kind, *source.details, *["fold"] * foldable])
    return LoweredKernel([[str(word) for word in line] for line in metadata], emitter.assemble())


def _depends_on_warps(it: Instruction) -> bool:
    """Older code uses no warp function, but counts on lanes running in step through volatile memory."""
    if it.address is not None:
        return it.address.type.space != Space.PRIVATE and ("volatile" in it.flags or "atomic" in it.flags)
    return primitives.name(it.callee) in primitives.WARP or any("warp" in word for word in it.ordering)


def _rounds_correctly(it: Instruction) -> bool:
    if it.op == "fdiv":
        return it.type.scalar == FLOAT and "arcp" not in it.flags
    return it.type.scalar == FLOAT and primitives.opencl_instruction(it.callee) == "sqrt" and "afn" not in it.flags

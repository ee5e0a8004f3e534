"""The stages that lower a kernel, in order. The IR after each can be dumped."""

from collections.abc import Callable, Sequence
from pathlib import Path

from xpuify.translate.image import LoweredKernel
from xpuify.translate.ir import debug
from xpuify.translate.ir.module import Module
from xpuify.translate.lower import (
    aliasing,
    arithmetic,
    assembly,
    assertions,
    atomics,
    barriers,
    broadcasts,
    emit,
    entry,
    externals,
    extract,
    fences,
    fusion,
    generic_atomics,
    irreducible,
    legalise,
    meetings,
    metering,
    optimise,
    pointers,
    printed_floats,
    saturation,
    shifts,
    strides,
    thread_state,
    turns,
    unrolling,
    variables,
)
from xpuify.translate.lower.kernel import Choices, Facts, Kernel
from xpuify.translate.refusal import Refusal

STAGES: dict[str, Callable[[Kernel], None]] = {
    # Still CUDA: the kernel and all that it calls.
    "extract": extract.run,
    "assembly": assembly.run,
    "externals": externals.run,
    "shifts": shifts.run,
    "entry": entry.run,
    "unroll-hints": unrolling.drop_hints,
    "optimise": optimise.run,
    # From here on, one function.
    "aliasing": aliasing.run,
    "unrolling": unrolling.run,
    "thread-state": thread_state.run,
    "assertions": assertions.run,
    "broadcasts": broadcasts.run,
    "turns": turns.run,
    "strides": strides.run,
    "meetings": meetings.run,
    "barriers": barriers.run,
    "irreducible": irreducible.run,
    "metering": metering.run,
    "printed-floats": printed_floats.run,
    "fusion": fusion.run,
    "generic-atomics": generic_atomics.run,
    "atomics": atomics.run,
    "legalise": legalise.run,
    # From here on, shaped like SPIR-V, which LLVM can no longer read.
    "saturation": saturation.run,
    "arithmetic": arithmetic.run,
    "variables": variables.run,
    "pointers": pointers.run,
    "fences": fences.run,
}


def lower(module: Module, name: str, facts: Sequence[str] = (), dump: Path | None = None) -> LoweredKernel:
    kernel = Kernel(module, name, Facts.parse(facts), Choices.parse(facts))
    dump = dump and dump / name[:200]
    if dump:
        dump.mkdir(parents=True, exist_ok=True)
    for number, (stage, run) in enumerate(STAGES.items(), 1):
        try:
            run(kernel)
        except Refusal as refusal:
            refusal.frames = debug.frames(kernel.module, refusal.location)
            raise
        if dump:
            (dump / f"{number:02}-{stage}.ll").write_text(str(kernel.module))
    lowered = emit.run(kernel, [name, *facts])
    if dump:
        (dump / "kernel.spv").write_bytes(lowered.spirv)
    return lowered

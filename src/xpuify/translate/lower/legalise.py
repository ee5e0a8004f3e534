"""Remove what SPIR-V has no word for. The passes may call the device library, whose code then gets the same."""

from xpuify.translate import boundary
from xpuify.translate.lower import aggregates, block_copies, intrinsics, odd_integers, optimise, wide_integers
from xpuify.translate.lower.kernel import Kernel

PASSES = [intrinsics.run, block_copies.run, aggregates.run, odd_integers.run, wide_integers.run]


def run(kernel: Kernel) -> None:
    if block_copies.run(kernel.entry):  # An array that was only copied in and out can now live in registers.
        optimise.tidy(kernel)
    while True:
        for legalise in PASSES:
            legalise(kernel.entry)
        if all(boundary.is_built_in(it.callee) for it in kernel.entry.instructions() if it.op == "call"):
            return
        optimise.tidy(kernel)
        boundary.refuse_remains(kernel.module, kernel.entry)

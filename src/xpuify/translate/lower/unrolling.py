"""Unroll as `xpuify tune` chose, in place of the hints that were written for NVIDIA's GPUs."""

import re

from xpuify.translate.ir import flow
from xpuify.translate.lower import optimise
from xpuify.translate.lower.kernel import Kernel

HINT = re.compile(r'!\{!"llvm\.loop\.unroll\.(\w+)"(?:, i32 (\d+))?\}')
_ON_EVERY_LOOP = '!{!"llvm.loop.mustprogress"}'
_NEVER = '!{!"llvm.loop.unroll.disable"}'


def drop_hints(kernel: Kernel) -> None:
    preamble = kernel.module.preamble
    if kernel.choices.unroll == "1":
        kernel.module.preamble = [HINT.sub(_NEVER, line).replace(_ON_EVERY_LOOP, _NEVER) for line in preamble]
    elif kernel.choices.unroll:
        kernel.module.preamble = [HINT.sub(_ON_EVERY_LOOP, line) for line in preamble]


def run(kernel: Kernel) -> None:
    """The loops that LLVM has left are those whose counts are large, or known only at run time."""
    if kernel.choices.unroll in ("", "auto", "1"):
        return
    preamble, loops = kernel.module.preamble, flow.loops(kernel.entry)
    hint = sum(bool(re.match(r"!\d+ =", line)) for line in preamble)  # LLVM has numbered them from 0.
    preamble.append(f'!{hint} = !{{!"llvm.loop.unroll.count", i32 {kernel.choices.unroll}}}')
    innermost = [head for head, blocks in loops.items() if len(blocks.intersection(loops)) == 1]
    for node, head in enumerate(innermost, hint + 1):
        preamble.append(f"!{node} = distinct !{{!{node}, !{hint}}}")
        for latch in (block.instructions[-1] for block in loops[head] if head in block.successors):
            latch.suffix = re.sub(r"\s*, !llvm\.loop !\d+", "", latch.suffix) + f", !llvm.loop !{node}"
    optimise.again(kernel)

"""Report all of a kernel's assertions from one place.

The code that writes a message is long. A copy for each assertion can take a device's compiler a minute.
"""

from xpuify.translate import primitives
from xpuify.translate.ir.builder import Builder
from xpuify.translate.ir.types import VOID
from xpuify.translate.ir.values import Block
from xpuify.translate.lower import optimise
from xpuify.translate.lower.kernel import Kernel


def run(kernel: Kernel) -> None:
    blocks = kernel.entry.blocks
    failures = {block: it for block in blocks for it in block.instructions if primitives.name(it.callee) == "fail"}
    if not failures:
        return
    report = Block()
    builder = Builder(report.instructions)
    details = [builder.add("phi", argument.type) for argument in next(iter(failures.values())).arguments]
    builder.call("__xpuify_report_assertion", VOID, *details)
    builder.add("ret", VOID)
    for block, failure in failures.items():
        for phi, argument in zip(details, failure.arguments, strict=True):
            phi.operands += [argument, block]
        del block.instructions[block.instructions.index(failure) :]
        Builder(block.instructions).branch(report)
    blocks.append(report)
    optimise.tidy(kernel)

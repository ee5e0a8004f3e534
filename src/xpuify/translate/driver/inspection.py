"""--gpu and --dump: lowering every kernel at build time, to look at the result."""

import sys
from pathlib import Path

from xpuify.catalog.gpus import Gpu, gpu
from xpuify.errors import XpuifyError
from xpuify.translate import ocloc
from xpuify.translate.boundary import demangle
from xpuify.translate.image import Image, LoweredKernel
from xpuify.translate.ir.module import Module
from xpuify.translate.lower.pipeline import lower


def inspect(image: Image, gpu_names: list[str], dump: Path | None) -> None:
    gpus = [gpu(name) for names in gpu_names for name in names.split(",")]
    module = Module(image.code())
    for name in module.kernels():
        kernel = lower(module, name, dump=dump)
        for each in gpus:
            print(f"{each.key}: {demangle(name)}: {_report(kernel, demangle(name), each)}", file=sys.stderr)


def _report(kernel: LoweredKernel, name: str, target: Gpu) -> str:
    if kernel.entry("fp64") == ["1"] and not target.fp64:
        raise XpuifyError(
            f"the kernel {name} computes in double precision, which the {target.name} lacks; "
            "use float, and write constants as 1.0f"
        )
    binary = ocloc.compile_kernel(kernel, target.ocloc)
    required = " (required)" if kernel.entry("subgroup") != ["0"] else ""
    return f"sub-group {binary.width}{required}, {binary.shared_bytes} bytes shared, {binary.spilled_bytes} spilled"

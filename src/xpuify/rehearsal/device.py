"""Putting the parts of the rehearsal device in place, in order."""

import os
from types import ModuleType

import torch

from xpuify.catalog.gpus import Gpu
from xpuify.errors import XpuifyError
from xpuify.rehearsal import attention, bindings, collectives, compiling, kernels, operators, profiling, shim
from xpuify.rehearsal.imports import when_imported


def start(gpu: Gpu, devices: int) -> None:
    _hide_cuda()
    memory = gpu.memory_gib << 30
    largest_allocation = (gpu.largest_allocation_gib or gpu.memory_gib) << 30
    shim.native.rehearsal_start(devices, memory, largest_allocation, gpu.fp64)
    shim.skip_library_frames()

    attention.register(gpu)
    operators.serve(skipping=kernels.register())
    bindings.install(gpu, devices)
    collectives.install()
    profiling.install()
    when_imported("torch._inductor.compile_fx", compiling.install)
    when_imported("triton", _install_triton)


def _install_triton(triton: ModuleType) -> None:
    from xpuify.rehearsal import triton_launch

    triton_launch.install()


def _hide_cuda() -> None:
    """Make a leftover CUDA call fail, as it would beside an Intel GPU, even if this machine has an NVIDIA one."""
    if not torch.backends.cuda.is_built():
        return
    if torch.cuda.is_initialized():
        raise XpuifyError("this process already uses an NVIDIA GPU; enable the rehearsal device before any CUDA call")
    os.environ["CUDA_VISIBLE_DEVICES"] = ""
    # CUDA reads that variable once, and a call to is_available() may have come first.
    for name in "_cuda_getDeviceCount", "_cuda_init":
        delattr(torch._C, name)

"""Putting the parts of the rehearsal device in place, in order."""

import logging
import os
from types import ModuleType

import torch

from xpuify.catalog.gpus import Gpu
from xpuify.errors import XpuifyError
from xpuify.rehearsal import (  # noqa: F401 (batch_norm marks its kernels)
    attention,
    batch_norm,
    bindings,
    collectives,
    compiling,
    kernels,
    layouts,
    operators,
    profiling,
    shim,
)
from xpuify.rehearsal.imports import when_imported


def start(gpu: Gpu, devices: int) -> None:
    _hide_cuda()
    memory = gpu.memory_gib << 30
    largest_allocation = (gpu.largest_allocation_gib or gpu.memory_gib) << 30
    shim.native.rehearsal_start(devices, memory, largest_allocation, gpu.fp64)
    shim.skip_library_frames()

    attention.register(gpu)
    operators.serve("aten", skipping=kernels.register() | layouts.register())
    bindings.install(gpu, devices)
    collectives.install()
    profiling.install()
    when_imported("torch._inductor.compile_fx", compiling.install)
    when_imported("torch._dynamo.device_interface", compiling.describe_device)
    when_imported("triton", _install_triton)
    when_imported("torchvision", lambda _: operators.serve("torchvision"))  # Its operators are native on a card.
    # Taking this for an XPU build, torch looks for a SYCL runtime, which rehearsal does not need.
    logging.getLogger("torch.utils.cpp_extension").addFilter(lambda record: "find SYCL_HOME" not in str(record.msg))

    # A device thread would bring its own heap and OpenMP team, and cannot be added once a backward pass has run.
    torch.autograd.set_multithreading_enabled(False)


def _install_triton(triton: ModuleType) -> None:
    from xpuify.rehearsal import triton_launch

    triton_launch.install()


def _hide_cuda() -> None:
    """Make a leftover CUDA call fail, as it would beside an Intel GPU, even if this machine has an NVIDIA one."""
    if not torch._C._has_cuda:
        return
    if torch.cuda._initialized:
        raise XpuifyError("this process already uses an NVIDIA GPU; enable the rehearsal device before any CUDA call")
    os.environ["CUDA_VISIBLE_DEVICES"] = ""
    # CUDA reads that variable once, and a call to is_available() may have come first.
    for name in "_cuda_getDeviceCount", "_cuda_init":
        delattr(torch._C, name)
    vars(torch._C).update(_has_cuda=False, _has_cudnn=False)
    vars(torch.version).update(cuda=None)

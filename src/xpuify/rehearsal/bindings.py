"""The `torch._C._xpu_*` functions of an XPU build. With them in place, torch.xpu's own Python runs unchanged."""

import importlib
import os

import torch

from xpuify.catalog.fallbacks import release_of
from xpuify.catalog.gpus import Gpu
from xpuify.rehearsal import graphs, streams
from xpuify.rehearsal.properties import DeviceProperties, properties_of
from xpuify.rehearsal.shim import native, ops, unavailable

UNAVAILABLE = {
    "_xpu_getStreamFromExternal": "a foreign SYCL queue",
    "_xpu_customAllocator": "a pluggable allocator",
    "_xpu_changeCurrentAllocator": "a pluggable allocator",
    "_xpu_getAllocator": "a pluggable allocator",
    "_xpu_memorySnapshot": "a memory snapshot",
    "_xpu_recordMemoryHistory": "memory history",
}
# torch.version.xpu: the oneAPI release that each XPU build of torch is made with.
ONEAPI = {"2.11": "20250302", "2.12": "20250302", "2.13": "20260000", "2.14": "20260100"}
POOL_SWITCHES = ["_xpu_beginAllocateCurrentThreadToPool", "_xpu_endAllocateToPool", "_xpu_releasePool"]
TELEMETRY = ["clock_rate", "memory_usage", "power_draw", "temperature", "utilization"]


class Bindings:
    """Each method is named as torch names it."""

    def __init__(self, gpu: Gpu, devices: int) -> None:
        self.gpu = gpu
        self.properties = [properties_of(gpu, index) for index in range(devices)]
        self.fractions = [1.0] * devices
        self.in_bad_fork = False

    def checked(self, index: int) -> int:
        if not 0 <= index < len(self.properties):
            raise RuntimeError(
                f"The device index is out of range. It must be in [0, {len(self.properties)}), but got {index}. "
                "To rehearse on more devices, raise `devices`."
            )
        return index

    def forked(self) -> None:
        self.in_bad_fork = True
        native.rehearsal_mark_bad_fork()

    def _xpu_init(self) -> None:
        os.register_at_fork(after_in_child=self.forked)

    def _xpu_isInBadFork(self) -> bool:
        return self.in_bad_fork

    def _xpu_getDeviceCount(self) -> int:
        return len(self.properties)

    def _xpu_getArchFlags(self) -> str:
        return self.gpu.ocloc

    def _xpu_canDeviceAccessPeer(self, device: int, peer: int) -> bool:
        return self.checked(device) != self.checked(peer)

    def _xpu_getDevice(self) -> int:
        return int(native.rehearsal_current_device())

    def _xpu_setDevice(self, device: int) -> None:
        native.rehearsal_set_device(self.checked(device))

    def _xpu_exchangeDevice(self, device: int) -> int:
        if device < 0:
            return -1
        previous = self._xpu_getDevice()
        self._xpu_setDevice(device)
        return previous

    _xpu_maybeExchangeDevice = _xpu_exchangeDevice

    def _xpu_getCurrentStream(self, device: int) -> tuple[int, int, int]:
        stream = torch._C._accelerator_getStream(device)
        return stream.stream_id, stream.device_index, stream.device_type

    def _xpu_getCurrentRawStream(self, device: int) -> int:
        stream = torch._C._accelerator_getStream(device)
        return streams.queue_of(stream.device_index, stream.stream_id)

    def _xpu_setStream(self, stream_id: int, device_index: int, device_type: int) -> None:
        torch._C._accelerator_setStream(torch.Stream(stream_id, device_index, device_type))

    def _xpu_getMemoryFraction(self, device: int) -> float:
        return self.fractions[self.checked(device)]

    def _xpu_setMemoryFraction(self, fraction: float, device: int) -> None:
        if not 0 < fraction <= 1:
            raise ValueError(f"invalid fraction: {fraction}. Please set within (0, 1].")
        self.fractions[self.checked(device)] = fraction
        native.rehearsal_set_memory_fraction(device, fraction)


def install(gpu: Gpu, devices: int) -> None:
    bindings = Bindings(gpu, devices)
    vars(torch._C).update(
        {name: getattr(bindings, name) for name in dir(bindings) if name.startswith("_xpu_")},
        **{name: unavailable(what) for name, what in UNAVAILABLE.items()},
        _has_xpu=True,
        _XpuDeviceProperties=DeviceProperties,
        _XpuStreamBase=streams.StreamBase,
        _XpuEventBase=streams.EventBase,
        _XPUGraph=graphs.GraphBase,
        _XPUMemPool=graphs.PoolBase,
        _xpu_graph_pool_handle=graphs.new_pool,
        _xpu_isCurrentStreamCapturing=graphs.is_capturing,
        **dict.fromkeys(POOL_SWITCHES, lambda device, pool: None),
        _xpu_synchronize=torch._C._accelerator_synchronizeDevice,
        _xpu_emptyCache=torch._C._accelerator_emptyCache,
        _xpu_memoryStats=torch._C._accelerator_getDeviceStats,
        _xpu_getMemoryInfo=torch._C._accelerator_getMemoryInfo,
        _xpu_resetPeakMemoryStats=torch._C._accelerator_resetPeakStats,
        _xpu_resetAccumulatedMemoryStats=torch._C._accelerator_resetAccumulatedStats,
    )
    # These modules looked for the bindings when torch was imported, and derived their classes from dummies.
    for module in "torch.xpu.streams", "torch.xpu.graphs", "torch.xpu.memory", "torch.xpu", "torch.xpu.random":
        importlib.reload(importlib.import_module(module))

    if hasattr(torch.accelerator, "Graph"):
        vars(torch._C).update(_acceleratorGraph=graphs.GraphBase)
        vars(torch.accelerator).update(Graph=importlib.reload(torch.accelerator.graphs).Graph)
        vars(torch._C).update(_accelerator_emptyHostCache=lambda: None)  # Pinned memory is not cached.
    vars(torch.version).update(xpu=ONEAPI[release_of(torch.__version__)])

    generators = tuple(ops.default_generator(index).manual_seed(torch.initial_seed()) for index in range(devices))
    vars(torch.xpu).update(
        {name: unavailable(f"torch.xpu.{name}") for name in TELEMETRY if hasattr(torch.xpu, name)},
        default_generators=generators,
        device_memory_used=torch.xpu.memory_reserved,
        _device_count_zes=bindings._xpu_getDeviceCount,
        _get_device_properties=lambda index: bindings.properties[bindings.checked(index)],
    )

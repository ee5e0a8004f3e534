"""NVML's common queries, answered by `torch.xpu`, in NVML's units. Devices are numbered as torch numbers them.

torch imports this module while it is itself being imported, so here torch is imported only when asked a question.
"""

import os
from collections.abc import Callable
from typing import Any, NamedTuple

from xpuify import rehearsal
from xpuify.ops.packages import _sysman

__all__ = [
    "NVML_CLOCK_GRAPHICS",
    "NVML_CLOCK_MEM",
    "NVML_CLOCK_SM",
    "NVML_CLOCK_VIDEO",
    "NVML_ERROR_DRIVER_NOT_LOADED",
    "NVML_ERROR_INVALID_ARGUMENT",
    "NVML_ERROR_NOT_SUPPORTED",
    "NVML_TEMPERATURE_GPU",
    "NVMLError",
    "NVMLError_DriverNotLoaded",
    "NVMLError_InvalidArgument",
    "NVMLError_LibraryNotFound",
    "NVMLError_NoPermission",
    "NVMLError_NotSupported",
    "nvmlDeviceGetClockInfo",
    "nvmlDeviceGetComputeRunningProcesses",
    "nvmlDeviceGetComputeRunningProcesses_v2",
    "nvmlDeviceGetComputeRunningProcesses_v3",
    "nvmlDeviceGetCount",
    "nvmlDeviceGetEnforcedPowerLimit",
    "nvmlDeviceGetGraphicsRunningProcesses",
    "nvmlDeviceGetHandleByIndex",
    "nvmlDeviceGetIndex",
    "nvmlDeviceGetMaxClockInfo",
    "nvmlDeviceGetMemoryInfo",
    "nvmlDeviceGetName",
    "nvmlDeviceGetPowerManagementLimit",
    "nvmlDeviceGetPowerUsage",
    "nvmlDeviceGetTemperature",
    "nvmlDeviceGetUUID",
    "nvmlDeviceGetUtilizationRates",
    "nvmlInit",
    "nvmlShutdown",
    "nvmlSystemGetDriverVersion",
]

NVML_TEMPERATURE_GPU = 0
NVML_CLOCK_GRAPHICS, NVML_CLOCK_SM, NVML_CLOCK_MEM, NVML_CLOCK_VIDEO = range(4)
NVML_ERROR_INVALID_ARGUMENT, NVML_ERROR_NOT_SUPPORTED, NVML_ERROR_DRIVER_NOT_LOADED = 2, 3, 9


class NVMLError(Exception):
    value: int


# Programs catch these, which are never raised here.
class NVMLError_LibraryNotFound(NVMLError):
    value = 12


class NVMLError_NoPermission(NVMLError):
    value = 4


class NVMLError_InvalidArgument(NVMLError):
    value = NVML_ERROR_INVALID_ARGUMENT


class NVMLError_NotSupported(NVMLError):
    value = NVML_ERROR_NOT_SUPPORTED


class NVMLError_DriverNotLoaded(NVMLError):
    value = NVML_ERROR_DRIVER_NOT_LOADED


class _Handle(NamedTuple):
    device: int


class _Memory(NamedTuple):
    total: int
    free: int
    used: int


class _Utilization(NamedTuple):
    gpu: int
    memory: int


class _Process(NamedTuple):
    pid: int
    usedGpuMemory: int


def _ask(query: str | Callable[[int], Any], *arguments: int) -> Any:
    """`query` is the name of a function of `torch.xpu`, or one of `_sysman`."""
    import torch

    try:
        return (getattr(torch.xpu, query) if isinstance(query, str) else query)(*arguments)
    except (AttributeError, ImportError, OSError, RuntimeError) as error:  # It needs pyzes, and often privileges.
        raise NVMLError_NotSupported(f"{getattr(query, '__name__', query)} is not available: {error}") from error


def _ask_the_driver(query: Callable[[int], Any], handle: _Handle) -> Any:
    if rehearsal.setup():
        raise NVMLError_NotSupported(f"the rehearsal device has no {query.__name__.replace('_', ' ')}")
    return _ask(query, handle.device)


def nvmlInit() -> None:
    if not nvmlDeviceGetCount():
        raise NVMLError_DriverNotLoaded("torch sees no Intel GPU; run `xpuify doctor`")


def nvmlShutdown() -> None:
    """Nothing is held open."""


def nvmlSystemGetDriverVersion() -> str:
    return str(_ask("get_device_properties", 0).driver_version)


def nvmlDeviceGetCount() -> int:
    return int(_ask("device_count"))


def nvmlDeviceGetHandleByIndex(index: int) -> _Handle:
    if not 0 <= index < nvmlDeviceGetCount():
        raise NVMLError_InvalidArgument(f"there is no device {index}; torch sees {nvmlDeviceGetCount()}")
    return _Handle(index)


def nvmlDeviceGetIndex(handle: _Handle) -> int:
    return handle.device


def nvmlDeviceGetName(handle: _Handle) -> str:
    return str(_ask("get_device_name", handle.device))


def nvmlDeviceGetUUID(handle: _Handle) -> str:
    return f"GPU-{_ask('get_device_properties', handle.device).uuid}"


def nvmlDeviceGetMemoryInfo(handle: _Handle) -> _Memory:
    free, total = _ask("mem_get_info", handle.device)
    used = max(total - free, _ask("memory_reserved", handle.device))  # Some drivers report a constant free figure.
    return _Memory(total, total - used, used)


def nvmlDeviceGetUtilizationRates(handle: _Handle) -> _Utilization:
    return _Utilization(round(_ask("utilization", handle.device)), round(_ask("memory_usage", handle.device)))


def nvmlDeviceGetTemperature(handle: _Handle, sensor: int) -> int:
    if sensor != NVML_TEMPERATURE_GPU:
        raise NVMLError_InvalidArgument(f"there is no sensor {sensor}; ask for NVML_TEMPERATURE_GPU")
    return round(float(_ask("temperature", handle.device)))


def nvmlDeviceGetPowerUsage(handle: _Handle) -> int:
    return round(1000 * float(_ask("power_draw", handle.device)))


def nvmlDeviceGetPowerManagementLimit(handle: _Handle) -> int:
    return int(_ask_the_driver(_sysman.power_limit, handle))


nvmlDeviceGetEnforcedPowerLimit = nvmlDeviceGetPowerManagementLimit


def nvmlDeviceGetClockInfo(handle: _Handle, type: int) -> int:
    _check_clock(type)
    return round(float(_ask("clock_rate", handle.device)))


def nvmlDeviceGetMaxClockInfo(handle: _Handle, type: int) -> int:
    _check_clock(type)
    return round(float(_ask_the_driver(_sysman.highest_clock, handle)))


def _check_clock(kind: int) -> None:
    if kind not in (NVML_CLOCK_GRAPHICS, NVML_CLOCK_SM):
        raise NVMLError_NotSupported("only the clock of the cores is known; ask for NVML_CLOCK_SM")


def nvmlDeviceGetComputeRunningProcesses(handle: _Handle) -> list[_Process]:
    """Every process that holds memory on the card. Each process has a rehearsal device to itself."""
    if rehearsal.setup():
        used = {os.getpid(): _ask("memory_reserved", handle.device)}
    else:
        used = _ask(_sysman.processes, handle.device)
    return [_Process(pid, size) for pid, size in used.items() if size]


def nvmlDeviceGetGraphicsRunningProcesses(handle: _Handle) -> list[_Process]:
    """None: all are listed as computing, so that a sum over both lists counts each once."""
    return []


nvmlDeviceGetComputeRunningProcesses_v2 = nvmlDeviceGetComputeRunningProcesses_v3 = nvmlDeviceGetComputeRunningProcesses

"""NVML's common queries, answered by `torch.xpu`, in NVML's units. Devices are numbered as torch numbers them.

torch imports this module while it is itself being imported, so here torch is imported only when asked a question.
"""

from typing import Any, NamedTuple

__all__ = [
    "NVML_ERROR_DRIVER_NOT_LOADED",
    "NVML_ERROR_INVALID_ARGUMENT",
    "NVML_ERROR_NOT_SUPPORTED",
    "NVML_TEMPERATURE_GPU",
    "NVMLError",
    "NVMLError_DriverNotLoaded",
    "NVMLError_InvalidArgument",
    "NVMLError_NotSupported",
    "nvmlDeviceGetCount",
    "nvmlDeviceGetHandleByIndex",
    "nvmlDeviceGetIndex",
    "nvmlDeviceGetMemoryInfo",
    "nvmlDeviceGetName",
    "nvmlDeviceGetPowerUsage",
    "nvmlDeviceGetTemperature",
    "nvmlDeviceGetUUID",
    "nvmlDeviceGetUtilizationRates",
    "nvmlInit",
    "nvmlShutdown",
    "nvmlSystemGetDriverVersion",
]

NVML_TEMPERATURE_GPU = 0
NVML_ERROR_INVALID_ARGUMENT, NVML_ERROR_NOT_SUPPORTED, NVML_ERROR_DRIVER_NOT_LOADED = 2, 3, 9


class NVMLError(Exception):
    value: int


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


def _ask(query: str, *arguments: int) -> Any:
    import torch

    try:
        return getattr(torch.xpu, query)(*arguments)
    except (
        AttributeError,
        ImportError,
        OSError,
        RuntimeError,
    ) as error:  # Telemetry needs pyzes, and often privileges.
        raise NVMLError_NotSupported(f"torch.xpu.{query} failed: {error}") from error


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

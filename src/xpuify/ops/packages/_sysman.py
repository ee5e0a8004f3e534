"""What Level Zero's Sysman knows of a card, and `torch.xpu` does not pass on. The handles are torch's."""

from ctypes import byref, c_uint32
from typing import Any


def processes(device: int) -> dict[int, int]:
    """Bytes of device memory, by process."""
    pyzes, xpu = _libraries()
    xpu._zes_ensure_device_infos(device)
    handle = xpu._cached_zes_device_infos[device].device_handle
    kind = pyzes.zes_process_state_t, pyzes.ZES_STRUCTURE_TYPE_PROCESS_STATE
    return {each.processId: each.memSize for each in _listed(pyzes.zesDeviceProcessesGetState, handle, *kind)}


def power_limit(device: int) -> int:
    """What the card may draw for any length of time, in milliwatts."""
    pyzes, xpu = _libraries()
    kind = pyzes.zes_power_limit_ext_desc_t, pyzes.ZES_STRUCTURE_TYPE_POWER_LIMIT_EXT_DESC
    for each in _listed(pyzes.zesPowerGetLimitsExt, xpu._get_zes_power_handle(device), *kind):
        if (each.level, each.limitUnit) == (pyzes.ZES_POWER_LEVEL_SUSTAINED, pyzes.ZES_LIMIT_UNIT_POWER):
            return int(each.limit)
    raise RuntimeError("the driver reports no sustained power limit")


def highest_clock(device: int) -> float:
    """In MHz."""
    pyzes, xpu = _libraries()
    properties = pyzes.zes_freq_properties_t(stype=pyzes.ZES_STRUCTURE_TYPE_FREQ_PROPERTIES)
    _call(pyzes.zesFrequencyGetProperties, xpu._get_zes_frequency_handle(device), byref(properties))
    return float(properties.max)


def _libraries() -> tuple[Any, Any]:
    import torch

    xpu: Any = torch.xpu
    return xpu._import_pyzes(), xpu


def _listed(function: Any, handle: object, structure: Any, stype: int) -> list[Any]:
    count = c_uint32(0)
    _call(function, handle, byref(count), None)
    count.value += 8  # More may have appeared by the second call.
    entries = (structure * count.value)(*(structure(stype=stype) for _ in range(count.value)))
    _call(function, handle, byref(count), entries)
    return list(entries[: count.value])


def _call(function: Any, *arguments: object) -> None:
    if status := function(*arguments):
        raise RuntimeError(f"{function.__name__} gave error {status:#x}")

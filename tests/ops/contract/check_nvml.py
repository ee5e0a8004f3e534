"""NVML's queries in rehearsal, and against a made-up Sysman driver."""

import ctypes
import os
from types import SimpleNamespace

import pytest
import torch

from xpuify.ops.packages import _sysman, pynvml


def structure(**fields):
    return type("Structure", (ctypes.Structure,), {"_fields_": [("stype", ctypes.c_int32), *fields.items()]})


def listing(*rows):
    def query(handle, count, entries):
        for entry, row in zip(entries or (), rows, strict=False):
            assert entry.stype
            entry.__init__(entry.stype, *row)
        count._obj.value = len(rows)
        return 0

    return query


@pytest.fixture
def driver(monkeypatch):
    number = ctypes.c_int32
    pyzes = SimpleNamespace(
        zes_process_state_t=structure(processId=number, memSize=ctypes.c_uint64),
        zes_power_limit_ext_desc_t=structure(level=number, limitUnit=number, limit=number),
        zes_freq_properties_t=structure(max=ctypes.c_double),
        zesDeviceProcessesGetState=listing((7, 5 << 30), (8, 0)),
        zesPowerGetLimitsExt=listing((3, 2, 400_000), (1, 1, 9), (1, 2, 190_000)),
        zesFrequencyGetProperties=lambda handle, properties: setattr(properties._obj, "max", 2850.0),
        ZES_STRUCTURE_TYPE_PROCESS_STATE=0x16,
        ZES_STRUCTURE_TYPE_POWER_LIMIT_EXT_DESC=0x27,
        ZES_STRUCTURE_TYPE_FREQ_PROPERTIES=0x9,
        ZES_POWER_LEVEL_SUSTAINED=1,
        ZES_LIMIT_UNIT_POWER=2,
    )
    xpu = SimpleNamespace(_zes_ensure_device_infos=int, _get_zes_power_handle=int, _get_zes_frequency_handle=int)
    xpu._cached_zes_device_infos = [SimpleNamespace(device_handle=0)]
    monkeypatch.setattr(_sysman, "_libraries", lambda: (pyzes, xpu))
    monkeypatch.setattr(pynvml.rehearsal, "setup", lambda: None)
    monkeypatch.setattr(torch.xpu, "clock_rate", lambda device: 1199.6, raising=False)
    return pyzes


def test_answers_are_in_nvmls_units(driver):
    card = pynvml._Handle(0)
    assert [(each.pid, each.usedGpuMemory) for each in pynvml.nvmlDeviceGetComputeRunningProcesses(card)] == [
        (7, 5 << 30)
    ]
    assert pynvml.nvmlDeviceGetEnforcedPowerLimit(card) == 190_000
    assert pynvml.nvmlDeviceGetClockInfo(card, pynvml.NVML_CLOCK_SM) == 1200
    assert pynvml.nvmlDeviceGetMaxClockInfo(card, pynvml.NVML_CLOCK_GRAPHICS) == 2850


def test_what_the_driver_refuses_is_not_supported(driver):
    driver.zesPowerGetLimitsExt = lambda *arguments: 0x70010000
    with pytest.raises(pynvml.NVMLError_NotSupported, match="0x70010000"):
        pynvml.nvmlDeviceGetPowerManagementLimit(pynvml._Handle(0))
    with pytest.raises(pynvml.NVMLError_NotSupported, match="NVML_CLOCK_SM"):
        pynvml.nvmlDeviceGetClockInfo(pynvml._Handle(0), pynvml.NVML_CLOCK_MEM)


@pytest.mark.skipif(os.environ.get("OPS_DEVICE") == "cuda", reason="It asks torch.xpu.")
def test_a_process_finds_itself(device):
    held, card = torch.empty(1 << 22, device=device), pynvml.nvmlDeviceGetHandleByIndex(0)
    assert dict(pynvml.nvmlDeviceGetComputeRunningProcesses(card))[os.getpid()] >= held.nbytes

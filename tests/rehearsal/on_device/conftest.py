"""These tests run under `pytest --xpuify=rehearsal --xpuify-devices=2`."""

import pytest
import torch

from xpuify.rehearsal import notices


@pytest.fixture(autouse=True)
def fresh_start():
    torch.manual_seed(0)
    for device in range(torch.xpu.device_count()):
        torch.xpu.synchronize(device)


@pytest.fixture
def heard(monkeypatch):
    """The notices of this test, kept from the plugin, which would fail it for a fault that it makes on purpose."""
    found = []
    monkeypatch.setattr(notices, "_listeners", [found.append])
    return found

"""An `xpu` device for machines that have none. It rehearses device logic, not Intel's drivers or speed.

import torch
from xpuify import rehearsal

rehearsal.enable(gpu="b580", devices=2)
torch.ones(3, device="xpu:1")

Importing this package does not import torch; `enable` does.
"""

import threading
from dataclasses import dataclass
from typing import TYPE_CHECKING

from xpuify.catalog import gpus
from xpuify.errors import InputError
from xpuify.rehearsal.notices import Notice, RehearsalWarning, Site, listen

if TYPE_CHECKING:
    import torch

__all__ = ["Notice", "RehearsalWarning", "Setup", "Site", "enable", "host", "listen", "setup"]

DEFAULT_GPU = "b70"
MAX_DEVICES = 64


@dataclass(frozen=True)
class Setup:
    gpu: gpus.Gpu
    devices: int

    def __str__(self) -> str:
        return f"{self.devices} x {self.gpu.name}"


_setup: Setup | None = None
_starting = threading.Lock()


def enable(gpu: str | None = None, devices: int | None = None) -> Setup:
    """Give this process `devices` XPUs with the limits of `gpu`: by default, one Arc Pro B70.

    It cannot be undone, and a later call may only agree with the first.
    """
    global _setup
    with _starting:
        card = gpus.gpu(gpu) if gpu else _setup.gpu if _setup else gpus.gpu(DEFAULT_GPU)
        if devices is None:
            devices = _setup.devices if _setup else card.devices_per_card
        if not 1 <= devices <= MAX_DEVICES:
            raise InputError(f"cannot rehearse on {devices} devices; choose from 1 to {MAX_DEVICES}")
        wanted = Setup(card, devices)

        if _setup is None:
            from xpuify.rehearsal.build import import_torch

            import_torch()
            from xpuify.rehearsal.device import start

            start(card, devices)
            _setup = wanted
        elif wanted != _setup:
            raise InputError(f"this process already rehearses on {_setup}; start another for {wanted}")
        return wanted


def setup() -> Setup | None:
    """What this process rehearses on, if it does."""
    return _setup


def host(tensor: "torch.Tensor") -> "torch.Tensor":
    """A CPU tensor over the memory of an XPU tensor, for code that stands in for a kernel. No check sees its use."""
    from xpuify.rehearsal.shim import host

    return host(tensor)

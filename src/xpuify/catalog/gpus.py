"""Intel GPUs, and their limits."""

from dataclasses import dataclass
from functools import cache

from xpuify.catalog import load
from xpuify.errors import InputError


@dataclass(frozen=True)
class Gpu:
    key: str
    name: str
    pci_id: int
    ocloc: str
    memory_gib: int  # Of one device, as torch counts them.
    sub_group_sizes: list[int]
    local_memory_kib: int
    fp64: bool = True
    integrated: bool = False
    flash_attention: bool = True
    devices_per_card: int = 1
    max_work_group_size: int = 1024
    largest_allocation_gib: int | None = None


@cache
def gpus() -> dict[str, Gpu]:
    return {key: Gpu(key, **fields) for key, fields in load("gpus").items()}


def gpu(key: str) -> Gpu:
    try:
        return gpus()[key.lower()]
    except KeyError:
        raise InputError(f"unknown GPU {key!r}; choose one of {', '.join(gpus())}") from None

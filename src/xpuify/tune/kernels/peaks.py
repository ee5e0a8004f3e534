"""A device's bandwidth and float32 rate, measured once in each `xpuify tune`."""

import json
from functools import partial
from pathlib import Path

from xpuify import cache
from xpuify.translate import toolchain
from xpuify.translate.frontend import Settings, compilation
from xpuify.translate.image import LoweredKernel
from xpuify.translate.ir.module import Module
from xpuify.translate.lower.pipeline import lower
from xpuify.tune.kernels.device import Device
from xpuify.tune.search import race

SOURCE = Path(__file__).with_suffix(".cu")
BLOCK, OPERATIONS_PER_THREAD = 256, 16 * 256


def of(device: Device, note: Path) -> tuple[float, float]:
    """Bytes and operations a second. Other processes find them in `note`."""
    if not note.exists():
        note.write_text(json.dumps(_measure(device)))
    bandwidth, compute = json.loads(note.read_text())
    return bandwidth, compute


def _measure(device: Device) -> tuple[float, float]:
    size = (256 if device.is_gpu else 64) << 20  # Twice this is more than any cache.
    threads = {"move_4": size // 4, "move_16": size // 16, "compute": 1 << (22 if device.is_gpu else 15)}
    addresses = device.allocate(size), device.allocate(size)
    device.fill(addresses[0], 0x3E, size)
    parameters = [address.to_bytes(8, "little") for address in addresses]
    folder = cache.entry("peaks", cache.key(SOURCE.read_bytes(), toolchain.fingerprint("lower", "spirv")), _build)
    launchers = (
        device.launcher(
            LoweredKernel.read((folder / name).read_bytes()), (n // BLOCK, 1, 1), (BLOCK, 1, 1), parameters, 0
        )
        for name, n in threads.items()
    )
    *moving, computing = race(partial(device.time, each) for each in launchers)
    return 2 * size / min(moving), OPERATIONS_PER_THREAD * threads["compute"] / computing


def _build(folder: Path) -> None:
    module = Module(compilation.device_code(SOURCE, Settings())[0])
    for name in module.kernels():
        (folder / name).write_bytes(bytes(lower(module, name, [f"block={BLOCK},1,1"])))

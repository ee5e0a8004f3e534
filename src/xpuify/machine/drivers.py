"""Level Zero: the loader, Intel's driver behind it, and the variable that chooses cards."""

import os
import re
import sys
from collections.abc import Iterator
from pathlib import Path

from xpuify.catalog.drivers import faults
from xpuify.machine.cards import Card, count_devices
from xpuify.machine.check import Check, Status

_LIBRARY_FOLDERS = ("usr/lib/x86_64-linux-gnu", "usr/lib64", "usr/lib", "usr/local/lib", "usr/local/lib64")
_PARTS = {
    "Level Zero loader": ("libze_loader.so.1", "libze1"),
    "Level Zero driver": ("libze_intel_gpu.so.1", "libze-intel-gpu1"),
    "GPU compiler": ("libigc.so.[0-9]", "libigc2"),  # The driver loads it only when a kernel is to be built.
}
_INSTALLED_DRIVER = re.compile(
    r"^Package: libze-intel-gpu1\nStatus: \w+ ok installed\n(?:.+\n)*?Version: (\d+\.\d+)", re.MULTILINE
)


def check(root: Path, cards: list[Card]) -> Iterator[Check]:
    extra = [*os.environ.get("LD_LIBRARY_PATH", "").split(":"), f"{sys.prefix}/lib"]
    folders = [root / folder.lstrip("/") for folder in (*extra, *_LIBRARY_FOLDERS) if folder]
    for name, (pattern, package) in _PARTS.items():
        if found := next((file for folder in folders for file in folder.glob(pattern) if file.exists()), None):
            yield Check(name, Status.PASS, f"/{found.relative_to(root)}")
        else:
            fix = f"Install it; on Debian and Ubuntu, `sudo apt install {package}`."
            yield Check(name, Status.FAIL, f"{pattern.partition('.')[0]} is missing.", fix)
    yield from _check_opencl(root)
    yield from _check_version(root, cards)
    yield from _check_mask(cards)


def _check_opencl(root: Path) -> Iterator[Check]:
    if not any(b"libigdrcl" in entry.read_bytes() for entry in root.glob("etc/OpenCL/vendors/*.icd")):
        detail = "Intel's is not registered. oneMKL asks for it even on Level Zero, and may be slower without it."
        yield Check("OpenCL driver", Status.WARN, detail, "On Debian and Ubuntu, `sudo apt install intel-opencl-icd`.")


def _check_version(root: Path, cards: list[Card]) -> Iterator[Check]:
    packages = root / "var/lib/dpkg/status"
    installed = _INSTALLED_DRIVER.search(packages.read_text(errors="replace")) if packages.exists() else None
    if installed is None:
        if cards:
            yield Check("Driver version", Status.INFO, "It was not installed by dpkg, so its faults are not known.")
        return
    models = {card.model.key: card.model for card in cards if card.model}
    known = [(model, fault) for key, model in models.items() for fault in faults(installed[1], key)]
    for model, fault in known:
        detail = f"With driver {installed[1]} on the {model.name}, {fault.effect} ({fault.source})."
        yield Check("Driver version", Status.WARN, detail, f"Upgrade libze-intel-gpu1 to {fault.fixed_in} or later.")
    if not models:
        yield Check("Driver version", Status.INFO, f"{installed[1]}; its faults on this card are not known.")
    elif not known:
        yield Check("Driver version", Status.PASS, installed[1])


def _check_mask(cards: list[Card]) -> Iterator[Check]:
    mask = os.environ.get("ZE_AFFINITY_MASK")
    if not mask or not cards:
        return
    devices = count_devices(cards)
    indices = [re.fullmatch(r"(\d+)(\.\d+)?", part.strip()) for part in mask.split(",")]
    if all(index and int(index[1]) < devices for index in indices):
        yield Check("ZE_AFFINITY_MASK", Status.PASS, mask)
    else:
        detail = f"{mask!r} names a device that is not there, which can crash the loader."
        yield Check("ZE_AFFINITY_MASK", Status.FAIL, detail, f"Unset it, or use indices from 0 to {devices - 1}.")

"""Intel's GPUs as the kernel shows them, and whether this user may open them."""

import grp
import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from xpuify.catalog.gpus import Gpu, gpus
from xpuify.machine.check import Check, Status

_INTEL = 0x8086
_DISPLAY_CONTROLLER = 0x03
# Families go by the first byte of their PCI ids.
_CARD_FAMILIES = (0x4F, 0x56, 0x0B, 0xE2)  # Arc A has the first two; then Max and Arc B.
_PROCESSOR_FAMILIES = (0x7D, 0x64, 0xB0, 0xFD)  # Meteor and Arrow Lake; then Lunar, Panther and Wildcat Lake.
_LEAST_MEMORY_GIB = 4  # Of any card.


@dataclass(frozen=True)
class Card:
    folder: Path
    pci_id: int

    @property
    def model(self) -> Gpu | None:
        return next((gpu for gpu in gpus().values() if gpu.pci_id == self.pci_id), None)

    @property
    def is_supported(self) -> bool:
        return self.pci_id >> 8 in _CARD_FAMILIES + _PROCESSOR_FAMILIES

    @property
    def driver(self) -> str:
        link = self.folder / "driver"
        return link.readlink().name if link.is_symlink() else ""

    @property
    def has_small_window(self) -> bool:
        """Whether the processor sees only a part of the card's memory, through the third of its PCI regions."""
        regions = self.folder / "resource"
        is_whole_card = self.pci_id >> 8 in _CARD_FAMILIES and not (self.folder / "physfn").exists()
        if not (is_whole_card and regions.exists()):
            return False
        first, last, _ = (int(word, 16) for word in regions.read_text().splitlines()[2].split())
        return last + 1 - first < (self.model.memory_gib if self.model else _LEAST_MEMORY_GIB) << 30

    def __str__(self) -> str:
        return f"{self.model.name if self.model else 'Intel GPU'} [8086:{self.pci_id:04x}] at {self.folder.name}"


def find(root: Path) -> list[Card]:
    def number(folder: Path, name: str) -> int:
        return int((folder / name).read_text(), 16)

    return [
        Card(folder, number(folder, "device"))
        for folder in sorted(root.glob("sys/bus/pci/devices/*"))
        if number(folder, "vendor") == _INTEL and number(folder, "class") >> 16 == _DISPLAY_CONTROLLER
    ]


def count_devices(cards: list[Card]) -> int:
    return sum(card.model.devices_per_card if card.model else 1 for card in cards)


def check(root: Path, cards: list[Card]) -> Iterator[Check]:
    if not cards and (root / "dev/dxg").exists():
        yield Check("GPU", Status.INFO, "This is WSL, which hides the cards; the computation below is the test.")
    elif not cards:
        fix = "Fit an Intel GPU, or pass it to this machine. Without one, use `xpuify run --device rehearsal`."
        yield Check("GPU", Status.FAIL, "No Intel GPU is on the PCI bus.", fix)
    results = [_check_card(root, card) for card in cards]
    # One card that is set aside, such as for a virtual machine, does not stop the others.
    any_works = any(card.is_supported and each.status != Status.FAIL for card, each in zip(cards, results, strict=True))
    for result in results:
        is_spare = any_works and result.status == Status.FAIL
        yield Check(result.name, Status.WARN, result.detail, result.fix) if is_spare else result


def _check_card(root: Path, card: Card) -> Check:
    def failed(problem: str, fix: str) -> Check:
        return Check("GPU", Status.FAIL, f"{card} {problem}.", fix)

    if not card.is_supported:
        fix = "PyTorch supports Arc, Data Center Max and Core Ultra graphics; the computation below is the test."
        return Check("GPU", Status.WARN, f"{card} is of no family that PyTorch is known to support.", fix)
    if card.driver.startswith("vfio"):
        return failed("is reserved for a virtual machine", "Unbind it from vfio-pci, or work inside that machine.")
    if card.driver not in ("xe", "i915"):
        fix = "Install a newer kernel and firmware (Arc B-series needs Linux 6.12), then read `dmesg | grep -i xe`."
        return failed("has no kernel driver", fix)
    nodes = [root / "dev/dri" / node.name for node in card.folder.glob("drm/renderD*")]
    node = next((each for each in nodes if each.exists()), None)
    if node is None:
        return failed("has no render node in /dev/dri", "In a container, start it with `--device /dev/dri`.")
    if not os.access(node, os.R_OK | os.W_OK):
        return failed(f"may not be opened by this user (/dev/dri/{node.name})", _how_to_join(node.stat().st_gid))
    if card.has_small_window:
        fix = "Switch on Resizable BAR and Above 4G Decoding in the firmware's set-up, and switch off CSM."
        if card.driver == "xe":
            return failed("has no Resizable BAR, without which Level Zero leaves it out", fix)
        return Check("GPU", Status.WARN, f"{card} has no Resizable BAR, which makes it slow.", fix)
    return Check("GPU", Status.PASS, f"{card}, driver {card.driver}, /dev/dri/{node.name}")


def _how_to_join(group_id: int) -> str:
    try:
        return f'Run `sudo usermod -aG {grp.getgrgid(group_id).gr_name} "$USER"`, then log in again.'
    except KeyError:
        return f"Start the container with `--group-add {group_id}`."

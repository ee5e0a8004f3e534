"""One translated kernel under trial: its legal builds, what they spill, and the tuning that comes of it."""

import os
import shutil
from contextlib import suppress
from functools import partial

from xpuify import cache
from xpuify.catalog.gpus import gpu as catalogued
from xpuify.errors import XpuifyError
from xpuify.files import write_atomically
from xpuify.translate import ocloc
from xpuify.translate.image import Image, LoweredKernel
from xpuify.translate.ir.module import Module
from xpuify.translate.lower import metering
from xpuify.translate.lower.pipeline import lower
from xpuify.tune.findings import Finding
from xpuify.tune.kernels import peaks, reading
from xpuify.tune.kernels.device import Device
from xpuify.tune.kernels.profile import Launches, Sample
from xpuify.tune.kernels.replay import Replay
from xpuify.tune.search import Axes, Duplicate, Outcome, Rejected, Timer, changed, race, settings
from xpuify.tunings import Tuning

_NO_SAMPLE = {
    "host": "it uses the host's memory, which the host may change while it runs",
    "unknown": "one of its pointers is into memory of unknown size, which cannot be copied",
    "large": "there was no room for a copy of its memory (4 GiB for all kernels)",
    "": "no copy of its memory was saved; the program ended abruptly, or TMPDIR is full",
}


class KernelSubject:
    def __init__(self, launches: Launches, gpu: str) -> None:
        self._fields, self._folder, finding = launches.fields, launches.folder, launches.finding
        self._image = Image.read((self._folder / self._fields["image"]).read_bytes())
        self._module, self._name = Module(self._image.code()), self._fields["name"]
        self._builds: dict[tuple[str, ...], LoweredKernel] = {}
        self._tried: set[tuple[bytes, str]] = set()
        self._gpu = gpu

        words = self._fields["request"].split()[1:]
        self._stack = [word for word in words if word.startswith("stack=")]
        # The other words are XPUIFY_VARIANT's, and as a rule there are none.
        self._variant = " ".join(word for word in words if not word.startswith(("block=", "stack=")))
        self.default = changed(self._variant, "specialise", "yes" if self._fields["specialised"] == "1" else "no")
        key = (self._fields[each] for each in ("device", "software", "name", "code", "shape"))
        self.untuned = Tuning(*["kernel", *key, "1.00"])
        base, code = self._build(self.default), reading.read(self._module, self._name, self._fields["block"])
        path = self._folder / self._fields["sample"]
        sample = Sample.read(path) if path.exists() else None
        finding.constants = code.constants + _constants(base, sample)
        finding.spills = self._spills(base)

        if self._image.entry("lowered"):
            raise Rejected("it was built with --ahead-of-time, which fixes its code")
        if ["arg", "heap"] in base.metadata:
            raise Rejected("it allocates memory on the device")
        if code.follows_pointers:
            raise Rejected("it follows pointers that are kept in memory, as textures are, so no copy can replay it")
        if sample is None:
            raise Rejected(_NO_SAMPLE[self._fields["problem"]])
        self._device = Device(self._fields["device"])
        # The CPU's library has one routine for each width, and each rounds in its own way.
        approximate = set() if self._device.is_gpu else code.approximate_bits
        reasons = {"adds floats atomically": code.summed_bits, "calls approximate functions": approximate}
        finding.rounding = " and ".join(reason for reason, bits in reasons.items() if bits)
        block = tuple(map(int, self._fields["block"].split(",")))
        self._replay = Replay(self._device, sample, block, code.only_written, code.summed_bits | approximate)
        self.axes = axes(base, self._fields["widths"].split(), self._device.is_gpu)

    def prepare(self, choice: str) -> Timer:
        kernel = self._build(choice)
        identity = kernel.spirv, " ".join(kernel.entry("options"))
        if identity in self._tried:
            raise Duplicate
        self._tried.add(identity)
        return self._checked(kernel, is_default=choice == self.default)

    def conclude(self, finding: Finding, outcome: Outcome) -> None:
        with suppress(Rejected, XpuifyError):  # The choice is good without them.
            self._measure_shares(finding, outcome.seconds)
        if outcome.winner == self.default:
            finding.tuning = None if self._variant else self.untuned  # An experiment must not outlast its variable.
            return
        general, special, facts = outcome.winner, "", ""
        if settings(outcome.winner).get("specialise") == "yes":
            general, special, facts = self._without_facts(outcome.winner), outcome.winner, self._fields["facts"]
        with suppress(OSError):  # The cache may be full or read-only.
            self._leave_in_cache(general, special)
        if (spills := self._spills(self._build(outcome.winner))) != finding.spills:
            finding.spills += f"; tuned, {spills.rpartition(': ')[2]}"
        speedup = f"{outcome.speedup:.2f}"
        finding.tuning = self.untuned._replace(speedup=speedup, choice=general, specialised_choice=special, facts=facts)

    def _checked(self, kernel: LoweredKernel, is_default: bool = False) -> Timer:
        launch = self._replay.launcher(kernel)
        if is_default:
            self._replay.learn(launch)
        elif not self._replay.agrees(launch):
            raise Rejected("its result differs")
        return partial(self._replay.time, launch)

    def _build(self, choice: str, *more: str) -> LoweredKernel:
        """The words are in the order in which the runtime would ask for them."""
        facts = self._fields["facts"].split() if settings(choice).get("specialise") == "yes" else []
        words = (f"block={self._fields['block']}", *self._stack, *choice.split(), *facts, *more)
        if words not in self._builds:
            try:
                self._builds[words] = lower(self._module, self._name, words)
            except XpuifyError as error:
                raise Rejected(f"it does not build: {error}") from None
        return self._builds[words]

    def _without_facts(self, winner: str) -> str:
        """For launches that the facts do not hold for: the winner's other words, if they are no loss there."""
        ours, theirs = (changed(each, "specialise", "") for each in (winner, self.default))
        with suppress(Rejected):
            if ours != theirs:
                our_time, their_time = race(self._checked(self._build(each)) for each in (ours, theirs))
                return ours if our_time <= their_time else theirs
        return theirs

    def _leave_in_cache(self, general: str, special: str) -> None:
        """So that the next run starts no compiler. The path is the one that the runtime's lowered.cpp makes."""
        folder = cache.directory() / "kernels" / (self._image.entry("id") or [""])[0]
        folder.mkdir(parents=True, exist_ok=True)
        for kernel in map(self._build, {general, special or general}):
            write_atomically(folder / _digest(" ".join(kernel.entry("request"))), bytes(kernel))

    def _measure_shares(self, finding: Finding, seconds: float) -> None:
        """However often a kernel asks for a line of memory, a cache need fetch it once, and write it back once."""
        size = 2 * metering.MAP_SIZE + 8
        meter = self._device.allocate(size)
        self._device.fill(meter, 0, size)
        self._replay.time(self._replay.launcher(self._build(self.default, "metered"), meter))
        counts = self._device.download(meter, size)
        bandwidth, compute = peaks.of(self._device, self._folder / f"{cache.key(self._fields['device'])}.peaks")
        finding.bandwidth = (counts.count(1, 0, -8) << metering.LINE_BITS) / seconds, bandwidth
        finding.compute = int.from_bytes(counts[-8:], "little") / seconds, compute

    def _spills(self, kernel: LoweredKernel) -> str:
        if not shutil.which("ocloc"):
            return "unknown, since ocloc is not on the PATH (package intel-ocloc)"
        card, pci_id = catalogued(self._gpu), int(self._fields["pci_id"])
        target = "" if pci_id else f"compiled for the {card.name}: "
        try:
            binary = ocloc.compile_kernel(kernel, hex(pci_id) if pci_id else card.ocloc)
        except XpuifyError:
            return f"{target}unknown, since ocloc does not take this build"
        return f"{target}{binary.spilled_bytes} bytes at width {binary.width}"


def axes(base: LoweredKernel, widths: list[str], on_gpu: bool) -> Axes:
    return {
        "specialise": ["no"] if os.environ.get("XPUIFY_SPECIALISE") == "0" else ["yes", "no"],
        "width": ["", *widths] if base.entry("subgroup") == ["0"] else [],
        "registers": ["", "large", "small"] if on_gpu else [],
        "unroll": ["", "auto", "1", "2", "4", "8"],
    }


def _constants(base: LoweredKernel, sample: Sample | None) -> list[str]:
    shared = int(base.entry("shared")[0]) + (sample.shared if sample else 0)
    return [f"{shared:,} bytes of shared memory"] * bool(shared) + ["warps of 32"] * (base.entry("subgroup") != ["0"])


def _digest(text: str) -> str:
    """FNV-1a, 128 bits wide."""
    value = 0x6C62272E07BB014262B821756295C58D
    for byte in text.encode():
        value = (value ^ byte) * (1 << 88 | 0x13B) % (1 << 128)
    return value.to_bytes(16, "little").hex()

"""Running builds of one kernel on a copy of a sample's memory, and comparing what they leave there."""

from collections.abc import Container, Sequence

import numpy as np

from xpuify.translate.image import LoweredKernel
from xpuify.tune.kernels.device import Device, Launcher
from xpuify.tune.kernels.profile import Sample
from xpuify.tune.search import Rejected

_TOLERANCES = {16: 1e-2, 32: 1e-4, 64: 1e-11}  # By the width of the floats.
_POISON = 0x5A


class Replay:
    def __init__(
        self, device: Device, sample: Sample, block: Sequence[int], only_written: Container[object], rounded: set[int]
    ) -> None:
        self._device, self._sample, self._block, self._rounded = device, sample, block, rounded
        self._homes = {start: device.allocate(len(data)) for start, data in sample.buffers.items()}
        self._expected: dict[int, bytearray] = {}  # Of the buffers that the kernel changes.
        self._originals: dict[int, int] = {}  # The first contents of those that it also reads, on the device.

        # An output may still hold the right values from the launch before, and a build that wrote none would pass.
        read = {start for place, start in sample.pointers.items() if place not in only_written}
        self._outputs = set(sample.pointers.values()) - read - set(sample.variables.values())
        for start in self._outputs:
            np.frombuffer(sample.buffers[start], np.uint8).fill(_POISON)

    def launcher(self, kernel: LoweredKernel, *more: int) -> Launcher:
        """Variables become pointers at the end of the parameters, and every pointer is moved into the copy."""
        parameters = [bytearray(each) for each in self._sample.parameters]
        parameters += [bytearray(address.to_bytes(8, "little")) for address in more]
        metadata = []
        for words in kernel.metadata:
            match words:
                case ["arg", "variable", name] if name in self._sample.variables:
                    metadata += [["parameter", "8"], ["arg", "pointer", str(len(parameters)), "0"]]
                    parameters.append(bytearray(self._homes[self._sample.variables[name]].to_bytes(8, "little")))
                case ["arg", "variable", name]:
                    raise Rejected(f"it reads {name}, of which there is no copy")
                case _:
                    metadata.append(words)
        for (index, offset), start in self._sample.pointers.items():
            address = int.from_bytes(parameters[index][offset : offset + 8], "little") - start + self._homes[start]
            parameters[index][offset : offset + 8] = address.to_bytes(8, "little")
        moved, values = LoweredKernel(metadata, kernel.spirv), [bytes(each) for each in parameters]
        return self._device.launcher(moved, self._sample.grid, self._block, values, self._sample.shared)

    def learn(self, default: Launcher) -> None:
        """Take the default build's result as the right one."""
        self._run(default)
        for start, data in self._sample.buffers.items():
            if (result := self._device.download(self._homes[start], len(data))) != data:
                self._expected[start] = result
        for start in self._expected.keys() - self._outputs:
            self._originals[start] = self._device.allocate(len(self._expected[start]))
            self._device.upload(self._originals[start], self._sample.buffers[start])
        if not self.agrees(default):
            raise Rejected("it gives another result at each launch, so no variant could be checked")

    def agrees(self, launch: Launcher) -> bool:
        self._run(launch)
        for start, data in self._sample.buffers.items():
            result = self._device.download(self._homes[start], len(data))
            if not same(result, self._expected.get(start, data), self._rounded):
                self._upload()
                return False
        return True

    def time(self, launch: Launcher) -> float:
        for start, original in self._originals.items():
            self._device.copy(self._homes[start], original, len(self._expected[start]))
        return self._device.time(launch)

    def _run(self, launch: Launcher) -> None:
        self._upload()
        launch()
        self._device.finish()

    def _upload(self) -> None:
        for start, data in self._sample.buffers.items():
            self._device.upload(self._homes[start], data)


def same(result: bytearray, expected: bytearray | memoryview, rounded: set[int]) -> bool:
    """Bit for bit, but floats whose width is among the `rounded` may differ by their rounding."""
    return result == expected or any(_close(result, expected, bits) for bits in rounded & _TOLERANCES.keys())


def _close(result: bytearray, expected: bytearray | memoryview, bits: int) -> bool:
    count, tail = divmod(len(result), bits // 8)
    differing = np.frombuffer(result, f"u{bits // 8}", count) != np.frombuffer(expected, f"u{bits // 8}", count)
    with np.errstate(all="ignore"):
        ours, theirs = (
            np.frombuffer(each, f"f{bits // 8}", count)[differing].astype(float) for each in (result, expected)
        )
        if not (len(ours) and np.isfinite(theirs).all()) or (tail and result[-tail:] != expected[-tail:]):
            return False
        if bits > 16 and ((theirs != 0) & (abs(theirs) < np.finfo(f"f{bits // 8}").tiny)).any():
            return False  # So an integer looks, and a count or an index is never nearly right.
        # A sum whose terms cancel is held to the size of the others.
        return bool((abs(ours - theirs) <= _TOLERANCES[bits] * (abs(theirs) + np.median(abs(theirs)))).all())

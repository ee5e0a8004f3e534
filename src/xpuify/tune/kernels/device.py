"""The CUDA runtime, through ctypes. Trials go by the same driver calls as a program's own launches."""

import ctypes
import os
from collections.abc import Callable, Sequence
from ctypes import byref, c_char, c_char_p, c_float, c_int, c_size_t, c_uint, c_void_p
from typing import Any

from xpuify.translate import runtime
from xpuify.translate.image import Image, LoweredKernel
from xpuify.tune.clock import cpu_seconds
from xpuify.tune.search import Rejected

_ANY_DIRECTION, _MOST_DYNAMIC_SHARED = 4, 8
REHEARSAL = "xpuify rehearsal"

Launcher = Callable[[], None]


class _Shape(ctypes.Structure):
    _fields_ = [(axis, c_uint) for axis in "xyz"]


class Device:
    def __init__(self, name: str) -> None:
        self.is_gpu = not name.startswith(REHEARSAL)
        if not self.is_gpu:  # Idle threads spin, which CPU time would count.
            os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
        self._library = ctypes.CDLL(str(runtime.library()))
        self._library.cudaGetErrorString.restype = c_char_p
        self._registered: list[Any] = []  # The runtime keeps pointers into these.
        count, properties = c_int(), ctypes.create_string_buffer(4096)
        self._call("GetDeviceCount", byref(count))
        for index in range(count.value):
            self._call("GetDeviceProperties", properties, index)
            if properties.value.decode(errors="replace") == name:
                break
        else:
            raise Rejected(f"it ran on {name}, which `xpuify tune` itself does not see")
        self._call("SetDevice", index)
        self._events = c_void_p(), c_void_p()
        for event in self._events:
            self._call("EventCreate", byref(event))

    def allocate(self, size: int) -> int:
        address = c_void_p()
        self._call("Malloc", byref(address), c_size_t(max(size, 1)))
        return address.value or 0

    def fill(self, address: int, byte: int, size: int) -> None:
        self._call("Memset", c_void_p(address), byte, c_size_t(size))

    def copy(self, target: int, source: int, size: int) -> None:
        self._call("MemcpyAsync", c_void_p(target), c_void_p(source), c_size_t(size), _ANY_DIRECTION, None)

    def upload(self, address: int, data: memoryview) -> None:
        source = (c_char * len(data)).from_buffer(data)
        self._call("Memcpy", c_void_p(address), source, c_size_t(len(data)), _ANY_DIRECTION)

    def download(self, address: int, size: int) -> bytearray:
        data = bytearray(size)
        self._call("Memcpy", (c_char * size).from_buffer(data), c_void_p(address), c_size_t(size), _ANY_DIRECTION)
        return data

    def launcher(
        self, kernel: LoweredKernel, grid: Sequence[int], block: Sequence[int], parameters: Sequence[bytes], shared: int
    ) -> Launcher:
        """The kernel goes into an image as if lowered ahead of time, so the runtime launches just that build."""
        image, name = Image(), ctypes.create_string_buffer(kernel.entry("request")[0].encode())
        image.add("id", "trial")
        image.add("lowered", name.value.decode(), blob=bytes(kernel))
        wrapper = (c_char_p * 2)(None, bytes(image))
        self._registered += [name, wrapper]
        register = self._library["__cudaRegisterFatBinary"]
        register.restype = c_void_p
        self._library["__cudaRegisterFunction"](c_void_p(register(wrapper)), name, name, name)
        self._call("FuncSetAttribute", name, _MOST_DYNAMIC_SHARED, shared)
        values = (c_char_p * len(parameters))(*parameters)
        return lambda: self._call("LaunchKernel", name, _Shape(*grid), _Shape(*block), values, c_size_t(shared), None)

    def finish(self) -> None:
        """A kernel that fails leaves the device unusable, and so ends the process."""
        if error := self._library.cudaDeviceSynchronize():
            raise SystemExit(self._library.cudaGetErrorString(error).decode())

    def time(self, launch: Launcher) -> float:
        """By a GPU's own clock, so that the host's delays do not count."""
        if not self.is_gpu:
            self.finish()
            start = cpu_seconds()
            launch()
            self.finish()
            return cpu_seconds() - start
        milliseconds, (before, after) = c_float(), self._events
        self._call("EventRecord", before, None)
        launch()
        self._call("EventRecord", after, None)
        self.finish()
        self._call("EventElapsedTime", byref(milliseconds), before, after)
        return milliseconds.value / 1000

    def _call(self, name: str, *arguments: object) -> None:
        if error := self._library[f"cuda{name}"](*arguments):
            raise Rejected(f"the device refused it: {self._library.cudaGetErrorString(error).decode()}")

"""Applying what `xpuify tune` stored: an implementation, and tiles, for a class of shapes on one kind of device."""

from collections.abc import Iterable
from functools import cache, lru_cache
from importlib import metadata
from itertools import chain, groupby
from typing import Any

import torch
from torch import Tensor

from xpuify import __version__, rehearsal, tunings
from xpuify.ops.listeners import TUNING_LISTENERS
from xpuify.tunings import Tuning

FORWARD, BACKWARD, BOTH = "forward", "backward", "forward and backward"


class Table:
    def __init__(self, stored: Iterable[Tuning] = ()) -> None:
        self._stored = [each for each in stored if each.kind == "operation"]
        self.operations = frozenset(each.name for each in self._stored if each.choice)
        self.has_tiles = any("." in each.choice for each in self._stored)
        self._found: dict[tuple[torch.device, str], dict[tuple[str, str], Tuning]] = {}
        self._used: set[Tuning] = set()

    def implementation(self, operation: str, arguments: tuple[Any, ...], passes: str) -> str | None:
        """A graph that is being captured keeps the default, which is known not to wait for the device."""
        name = self.use(operation, arguments, passes)
        return None if name and is_capturing(arguments[0].device) else name

    def use(self, operation: str, arguments: tuple[Any, ...], passes: str) -> str | None:
        tuning = self._find(arguments).get((operation, passes))
        if tuning is None:
            return None
        if tuning not in self._used:
            self._used.add(tuning)
            for listener in TUNING_LISTENERS:
                listener(tuning)
        return tuning.choice.partition("implementation=")[2].partition(" ")[0]

    def tiles(self, arguments: tuple[Any, ...]) -> str:
        """Words such as `conv_forward.warps=2`. They hold for a kernel whichever passes it was timed in."""
        return _merged(*(each.choice for each in self._find(arguments).values()))

    def _find(self, arguments: tuple[Any, ...]) -> dict[tuple[str, str], Tuning]:
        """By operation and passes. Two operations may have arguments of one class."""
        key = device, shape = arguments[0].device, shape_class(arguments)
        if key not in self._found:
            name, software = identity(device)
            alike = [each for each in self._stored if (each.device, each.shape) == (name, shape)]
            current = [each for each in alike if each.software == software]
            self._found[key] = {(each.name, each.code): each for each in current if each.choice}
            for operation in {each.name for each in alike if each.choice} - {each.name for each in current}:
                _tell_stale(operation)
        return self._found[key]


table = Table(tunings.in_use())


def passes_of(arguments: tuple[Any, ...]) -> str:
    learns = torch.is_grad_enabled() and any(isinstance(each, Tensor) and each.requires_grad for each in arguments)
    return BOTH if learns else FORWARD


def shape_class(arguments: Any) -> str:
    """The arguments that are not their defaults, with sizes rounded up to powers of two."""
    signature = [(each.dtype, each.shape, each.stride()) if isinstance(each, Tensor) else each for each in arguments]
    contract: type = type(arguments)
    return _described(contract, *signature)


@cache
def identity(device: torch.device) -> tuple[str, str]:
    """A rehearsal's tunings must never be taken for those of the card that it imitates."""
    software = f"xpuify {__version__}, torch {torch.__version__}"
    if device.type not in ("xpu", "cuda") or rehearsal.setup():
        return f"xpuify rehearsal ({device.type})", software
    properties = torch.get_device_module(device).get_device_properties(device)
    tritons = [
        f"triton {each.version}" for name in ("triton-xpu", "triton") for each in metadata.distributions(name=name)
    ]
    return properties.name, ", ".join([f"driver {getattr(properties, 'driver_version', '?')}", software, *tritons[:1]])


def is_capturing(device: torch.device) -> bool:
    return device.type != "cpu" and getattr(torch.get_device_module(device), "is_current_stream_capturing", bool)()


@cache
def _merged(*choices: str) -> str:
    """A kernel takes all its sizes from one choice. A mixture was never tried, and may not fit the device."""
    kernels: dict[str, list[str]] = {}
    for choice in choices:
        words = sorted(word for word in choice.split() if "." in word)
        kernels |= {name: list(sizes) for name, sizes in groupby(words, lambda word: word.rpartition(".")[0])}
    return " ".join(chain(*kernels.values()))


@lru_cache(1024)
def _described(kind: Any, *signature: Any) -> str:
    words = []
    for name, value in zip(kind._fields, signature, strict=True):
        match value:
            case _ if value == kind._field_defaults.get(name):
                continue
            case (torch.dtype() as dtype, shape, strides):
                # A star marks the axis along which memory runs.
                axes = (f"{_rounded(n)}{'*' * (step == 1 and n > 1)}" for n, step in zip(shape, strides, strict=True))
                words.append(f"{name} {str(dtype).removeprefix('torch.')}" + f"[{','.join(axes)}]" * bool(shape))
            case bool() | float():
                words.append(name)
            case _:
                words.append(f"{name} {_rounded(value) if isinstance(value, int) else value}")
    return ", ".join(words)


def _rounded(size: int) -> int:
    return size if size < 1 else 1 << (size - 1).bit_length()


def _tell_stale(operation: str) -> None:
    tunings.tell(
        f"{operation} was tuned with another driver, torch or xpuify, so that is set aside. Run `xpuify tune` again"
    )

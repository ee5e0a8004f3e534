"""Device names at run time, where "cuda:1" and "xpu:1" are one device, and "nccl" and "xccl" one back end.

These run in the program's loops and are traced by torch.compile, so the usual case comes first and is plain.
"""

import sys
from collections.abc import Container, Iterable
from typing import Any

from xpuify.run import ledger
from xpuify.run.standin.tracing import constant

_INDICES = ["", ":", *(f":{index}" for index in range(64))]
_KINDS = ("Float", "Double", "Half", "BFloat16", "Long", "Int", "Short", "Char", "Byte", "Bool")
ON_XPU = {
    **{f"cuda{index}": f"xpu{index}" for index in _INDICES},
    **{f"torch.cuda.{kind}Tensor": f"torch.xpu.{kind}Tensor" for kind in _KINDS},
    **{form.format("cuda:nccl"): form.format("xpu:xccl") for form in ("{}", "cpu:gloo,{}", "{},cpu:gloo")},
    "nccl": "xccl",
    "NCCL": "xccl",
}
_TWINS = {**{xpu: cuda for cuda, xpu in reversed(ON_XPU.items())}, **ON_XPU}
_DEVICE_OPTIONS = frozenset({"device", "device_map", "device_type", "map_location"})

_unseen = set(ON_XPU)
_Device: type | None = None
_cuda_devices: frozenset[Any] = frozenset()


def learn_devices() -> None:
    """Once torch is here. A `torch.device("cuda")` may still come out of a pickle, or a library."""
    global _Device, _cuda_devices
    import torch

    _Device = torch.device
    _cuda_devices = frozenset(torch.device(f"cuda{index}") for index in _INDICES if index != ":")


def device(value: Any) -> Any:
    """`value`, with XPU's name in place of CUDA's. Whatever is no such name comes back as it is."""
    kind = type(value)
    if kind is _Device:
        return value if value not in _cuda_devices else kind(ON_XPU[str(value)])
    if kind is str:
        return value if value not in ON_XPU else _respelled(value)
    if kind is dict and any(_is_cuda_name(each) for pair in value.items() for each in pair):
        return {device(key): device(each) for key, each in value.items()}
    return ON_XPU.get(value, value) if isinstance(value, str) else value


def devices(values: Iterable[Any]) -> list[Any]:
    return [device(value) for value in values]


def options(keywords: Any) -> Any:
    """The same for `**keywords`."""
    if type(keywords) is not dict:
        return options({**keywords}) if hasattr(keywords, "keys") else keywords
    if not keywords or _DEVICE_OPTIONS.isdisjoint(keywords):
        return keywords
    return {key: device(value) if key in _DEVICE_OPTIONS else value for key, value in keywords.items()}


def _is_cuda_name(value: Any) -> bool:
    return value in ON_XPU if type(value) is str else type(value) is _Device and value in _cuda_devices


@constant
def _respelled(name: str) -> str:
    if name in _unseen:
        _unseen.discard(name)
        ledger.note("stand-in", repr(name), repr(ON_XPU[name]))
    return ON_XPU[name]


class EitherSpelling:
    """A view of a table, a collection or a string, in which a name that is missing is tried in its other spelling."""

    def __init__(self, table: Any) -> None:
        self.table = table

    def __getitem__(self, key: Any) -> Any:
        return self.table[self._spelled(key)]

    def __setitem__(self, key: Any, value: Any) -> None:
        self.table[self._spelled(key)] = value

    def __contains__(self, key: Any) -> bool:
        if type(self.table) is str and type(key) is str:
            if key.startswith("CUDA out of"):
                return key in self.table.replace("XPU out of", "CUDA out of")
            # A literal "xpu" was "cuda" in the user's file, and may be sought in any text.
            return key in spelled_like(self.table, key) or (key == "xpu" and "cuda" in self.table)
        return self._spelled(key) in self.table

    def get(self, key: Any, *arguments: Any, **keywords: Any) -> Any:
        return self.table.get(self._spelled(key), *arguments, **keywords)

    def pop(self, key: Any, *arguments: Any, **keywords: Any) -> Any:
        return self.table.pop(self._spelled(key), *arguments, **keywords)

    def index(self, key: Any, *arguments: Any, **keywords: Any) -> Any:
        return self.table.index(self._spelled(key), *arguments, **keywords)

    def _spelled(self, key: Any) -> Any:
        if type(key) is not str or key not in _TWINS or not isinstance(self.table, Container):
            return key
        return _TWINS[key] if key not in self.table and _TWINS[key] in self.table else key


def spelled_like(text: Any, part: Any) -> Any:
    """`text`, respelled if it names a device and only then holds `part`, which may be a tuple of parts."""
    if type(text) is not str or not (text in _TWINS or text.startswith("cuda:")):
        return text
    twin = _TWINS.get(text) or text.replace("cuda:", "xpu:")
    parts = part if type(part) is tuple else (part,)
    return twin if not any(each in text for each in parts) and any(each in twin for each in parts) else text


def as_cuda(value: Any) -> Any:
    """A name as CUDA spells it, for code that counts its characters."""
    return _TWINS.get(value, value) if type(value) is str and value.startswith("xpu") else value


def both_spellings(choices: Any) -> Any:
    """The choices of an option, which the user still gives as "cuda"."""
    if type(choices) not in (list, tuple, set):
        return choices
    twins = [_TWINS[each] for each in choices if type(each) is str and each in _TWINS and _TWINS[each] not in choices]
    return type(choices)([*choices, *twins])


def is_cuda(owner: Any) -> Any:
    return getattr(owner, "is_xpu", False) is True or owner.is_cuda


def attribute(owner: Any, name: str, *default: Any) -> Any:
    """`getattr`, where it may ask for `is_cuda` or for `torch.cuda`."""
    if name == "is_cuda" and hasattr(owner, name):
        return is_cuda(owner)
    if name == "cuda" and owner is sys.modules.get("torch"):
        from xpuify.run.standin import cuda

        return cuda
    return getattr(owner, name, *default)

"""Calls under `torch.cuda` whose XPU twin takes other arguments, or is missing but can be made."""

import contextlib
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import torch
from torch.xpu._utils import _get_device_index

from xpuify.run.errors import CudaOnlyError
from xpuify.run.standin import answers

_KINDS = {
    "Float": torch.float32,
    "Double": torch.float64,
    "Half": torch.float16,
    "BFloat16": torch.bfloat16,
    "Long": torch.int64,
    "Int": torch.int32,
    "Short": torch.int16,
    "Char": torch.int8,
    "Byte": torch.uint8,
    "Bool": torch.bool,
}


class autocast(torch.amp.autocast):
    def __init__(self, enabled: bool = True, dtype: torch.dtype = torch.float16, cache_enabled: bool = True) -> None:
        super().__init__("xpu", enabled=enabled, dtype=dtype, cache_enabled=cache_enabled)


class GradScaler(torch.amp.GradScaler):
    def __init__(self, *arguments: Any, **options: Any) -> None:
        super().__init__("xpu", *arguments, **options)


def custom_fwd(fwd: Any = None, *, cast_inputs: torch.dtype | None = None) -> Any:
    return torch.amp.custom_fwd(fwd, device_type="xpu", cast_inputs=cast_inputs)


def custom_bwd(bwd: Any) -> Any:
    return torch.amp.custom_bwd(bwd, device_type="xpu")


class _EventType(type):
    """`torch.cuda.Event` makes, and recognises, XPU's own events. `blocking` only says how the CPU waits."""

    def __call__(cls, enable_timing: bool = False, blocking: bool = False, interprocess: bool = False, **_: Any) -> Any:
        if interprocess:
            raise CudaOnlyError("XPU events cannot be shared between processes; synchronise through torch.distributed")
        return torch.xpu.Event(enable_timing)  # type: ignore[no-untyped-call]

    def __instancecheck__(cls, instance: object) -> bool:
        return isinstance(instance, torch.xpu.Event)


def graph(cuda_graph: Any, pool: Any = None, stream: Any = None, capture_error_mode: str = "global") -> Any:
    return torch.xpu.graph(cuda_graph, pool, stream)


def default_stream(device: Any = None) -> Any:
    """The stream that every thread starts on."""
    index = _get_device_index(device, optional=True)
    with ThreadPoolExecutor(1) as fresh_thread:
        return fresh_thread.submit(torch.xpu.current_stream, index).result()


def memory_summary(device: Any = None, abbreviated: bool = False) -> str:
    statistics = torch.xpu.memory_stats(device)
    rows = (
        f"{kind:<10} {when:<8} {statistics.get(f'{kind}_bytes.all.{when}', 0) / 2**20:>10.1f} MiB"
        for kind in ("allocated", "reserved")
        for when in ("current", "peak")
    )
    return "\n".join([f"PyTorch XPU memory summary, {torch.xpu.get_device_name(device)}", *rows])


class _TensorType(type):
    """`torch.cuda.FloatTensor` and its kin. `Tensor.type` goes by the class's name."""

    dtype: torch.dtype
    on_cpu: Callable[..., torch.Tensor]

    def __call__(cls, *arguments: Any, device: Any = None) -> torch.Tensor:
        target = "xpu" if device is None else device
        if len(arguments) == 1 and isinstance(arguments[0], torch.Tensor):
            return arguments[0].to(target, cls.dtype)
        if arguments and (isinstance(arguments[0], torch.Size) or all(isinstance(each, int) for each in arguments)):
            return torch.empty(*arguments, dtype=cls.dtype, device=target)
        return cls.on_cpu(*arguments).to(target)

    def __instancecheck__(cls, instance: object) -> bool:
        return isinstance(instance, torch.Tensor) and instance.is_xpu and instance.dtype == cls.dtype


def _tensor_type(kind: str) -> _TensorType:
    on_cpu = getattr(torch, f"{kind}Tensor")
    return _TensorType(f"torch.xpu.{kind}Tensor", (), {"dtype": _KINDS[kind], "on_cpu": on_cpu, "is_cuda": True})


def _nothing(*arguments: Any, **options: Any) -> None:
    """For what only tidies up after CUDA, or speaks to NVIDIA's profiler."""


# By the last part of the name, since submodules repeat their package's names.
ADAPTERS: dict[str, Any] = {
    **{f"{kind}Tensor": _tensor_type(kind) for kind in _KINDS},
    **{each.__name__: each for each in (autocast, GradScaler, custom_fwd, custom_bwd, graph)},
    **{each.__name__: each for each in (default_stream, memory_summary)},
    **{name: getattr(answers, name) for name in ("get_device_capability", "get_device_properties", "get_arch_list")},
    "Event": _EventType("Event", (), {}),
    "can_device_access_peer": lambda device, peer_device: torch.xpu.can_device_access_peer(device, peer_device),
    "power_draw": lambda device=None: round(torch.xpu.power_draw(device) * 1000),
    **{name: getattr(torch.xpu, name) for name in ("_lazy_init", "_lazy_call", "_get_device_index")},
    "amp_definitely_not_available": lambda: False,
    "ipc_collect": _nothing,
    "profile": contextlib.nullcontext,
    "start": _nothing,
    "stop": _nothing,
}

"""The few changes to torch itself. None wraps an operator or a factory, and none says that CUDA is there."""

from collections.abc import Callable
from functools import wraps
from types import ModuleType
from typing import Any, NoReturn

import torch
from torch._subclasses.functional_tensor import FunctionalTensor
from torch.utils._pytree import tree_map_only
from torch.xpu._utils import _get_device_index

from xpuify.rehearsal.imports import when_imported
from xpuify.run import ledger
from xpuify.run.errors import CudaOnlyError
from xpuify.run.ledger.sites import calling_line
from xpuify.run.standin import names

_BEFORE_CUDA = 19  # torch tries deserialisers by rising priority, and CUDA's has 20.


def install() -> None:
    names.learn_devices()
    _alias_cuda_methods()
    _serve_mixed_precision()
    _load_cuda_checkpoints()
    _serve_default_tensor_type()
    _serve_data_parallel()
    when_imported("torch.utils.cpp_extension", _translate_extensions)
    when_imported("triton", _serve_triton)
    torch.xpu.Stream.cuda_stream = property(_refuse_handle)  # type: ignore[attr-defined]
    vars(torch.cuda)["_lazy_init"] = _refuse_cuda


def _alias_cuda_methods() -> None:
    """An alias costs nothing, and leaves a class's own `cuda` method to do its work. `Module.cuda` ends up here."""

    def move(self: Any, device: Any = None, non_blocking: bool = False) -> Any:
        return self.to(device=torch.device("xpu", _get_device_index(device, True)), non_blocking=non_blocking)

    def is_on_xpu(self: Any) -> bool:
        return bool(getattr(self, "data", self).device.type == "xpu")

    torch.Tensor.cuda = torch.Tensor.xpu  # type: ignore[method-assign]
    FunctionalTensor.cuda = move  # type: ignore[method-assign]  # It has its own, which torch.compile calls.
    for kind in torch.UntypedStorage, torch.TypedStorage, torch.nn.utils.rnn.PackedSequence:
        kind.cuda = move  # type: ignore[method-assign]
        kind.is_xpu = property(is_on_xpu)  # type: ignore[union-attr]  # `is_cuda` is rewritten to it.


def _serve_mixed_precision() -> None:
    """For CUDA these would switch themselves off, so no way of reaching them may be missed."""
    start_autocast, start_scaler = torch.amp.autocast.__init__, torch.amp.GradScaler.__init__

    @wraps(start_autocast)
    def autocast(self: Any, device_type: str, *arguments: Any, **options: Any) -> None:
        start_autocast(self, "xpu" if device_type == "cuda" else device_type, *arguments, **options)

    @wraps(start_scaler)
    def scaler(self: Any, device: str = "cuda", *arguments: Any, **options: Any) -> None:
        start_scaler(self, "xpu" if device == "cuda" else device, *arguments, **options)

    torch.amp.autocast.__init__ = autocast  # type: ignore[method-assign]
    torch.amp.GradScaler.__init__ = scaler  # type: ignore[method-assign]


def _load_cuda_checkpoints() -> None:
    restore_on: Callable[[Any, str], Any] = torch.serialization.default_restore_location

    def restore(storage: Any, location: str) -> Any:
        on_xpu = names.device(location)
        return None if on_xpu == location else restore_on(storage, on_xpu)

    torch.serialization.register_package(_BEFORE_CUDA, lambda storage: None, restore)


def _serve_default_tensor_type() -> None:
    set_type = torch.set_default_tensor_type

    def set_default_tensor_type(kind: Any) -> None:
        name = names.device(kind) if isinstance(kind, str) else f"{kind.__name__}"
        on_xpu = name.startswith("torch.xpu.")
        set_type(name.replace(".xpu.", ".") if on_xpu else kind)
        torch.set_default_device("xpu" if on_xpu else None)
        if on_xpu:
            ledger.note("cpu-fallback", "set_default_tensor_type", "leaves torch.Tensor() and other threads on the CPU")

    vars(torch)["set_default_tensor_type"] = set_default_tensor_type


def _serve_data_parallel() -> None:
    """Its scatter is CUDA's alone, so the whole batch goes to the first device."""

    def forward(self: Any, *inputs: Any, **options: Any) -> Any:
        if not self.device_ids:
            return self.module(*inputs, **options)
        if len(self.device_ids) > 1:
            ledger.note("one-device", "DataParallel", "uses only its first device; DistributedDataParallel uses all")
        inputs, options = tree_map_only(torch.Tensor, lambda each: each.to(self.src_device_obj), (inputs, options))
        return self.module(*inputs, **options)

    torch.nn.DataParallel.forward = forward  # type: ignore[method-assign]


def _translate_extensions(cpp_extension: ModuleType) -> None:
    from xpuify.translate.extension import jit

    jit.adapt(cpp_extension)


def _serve_triton(triton: ModuleType) -> None:
    from xpuify.run import triton_dialect

    triton_dialect.install()


def _refuse_handle(stream: object) -> NoReturn:
    raise AttributeError("an XPU stream has no CUDA handle; port the code that wants one, and give it `sycl_queue`")


def _refuse_cuda() -> NoReturn:
    file, line = calling_line()
    raise CudaOnlyError(
        f"{file}:{line}: this asks for a CUDA device, by a way that xpuify does not redirect. If the name comes "
        "from an option or a setting, give 'xpu' there in place of 'cuda'."
    )

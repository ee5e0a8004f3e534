"""Triton kernels on XPU tensors, run by Triton's interpreter.

TRITON_INTERPRET would change what `@triton.jit` returns, and only if set before Triton is imported. Here kernels
stay JITFunctions, which libraries and torch.compile inspect, and only their launch is redirected.
"""

import copy
import logging
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from types import SimpleNamespace
from typing import Any

import numpy as np
import torch
from triton.backends.compiler import GPUTarget
from triton.runtime import interpreter
from triton.runtime.autotuner import Autotuner
from triton.runtime.driver import driver
from triton.runtime.jit import JITFunction, TensorWrapper

from xpuify.rehearsal import graphs, triton_math
from xpuify.rehearsal.shim import host, record_launch

# The launch options of Intel's back end.
_OPTIONS = """
    allow_fp8e4b15 allow_fp8e4nv allowed_dot_input_precisions arch cluster_dims code_sinking debug
    default_dot_input_precision dynamic_shared_memory enable_fp_fusion extern_libs generate_native_code grf_mode
    instrumentation_mode launch_cooperative_grid loop_distribute max_num_imprecise_acc_default num_ctas num_stages
    num_warps optimize_epilogue reduce_variable_liveness sanitize_overflow sub_32_dpas supported_fp8_dtypes use_barrier
    warp_size
"""

_prune = Autotuner.prune_configs
_interpret = interpreter.InterpretedFunction.run
_one_at_a_time = threading.RLock()  # The interpreter keeps the grid, and its patches to the language, in globals.


def install() -> None:
    interpreter.InterpretedFunction.run = _launch
    JITFunction.run = lambda kernel, *arguments, **options: _interpreted(kernel).run(*arguments, **options)
    JITFunction.__call__ = lambda kernel, *arguments, **options: _interpreted(kernel)(*arguments, **options)
    Autotuner.prune_configs = _distinct_configs
    driver._default = driver._active = Driver()
    triton_math.install()
    # torch.compile cannot build a kernel's IR here, and safely takes it to write every argument. That is no news.
    logging.getLogger("torch._dynamo").addFilter(lambda record: "every input is mutated" not in str(record.msg))


@cache
def _interpreted_function(function: Callable[..., Any]) -> Any:
    return interpreter.InterpretedFunction(function)


def _interpreted(kernel: Any) -> Any:
    interpreted = _interpreted_function(kernel.fn)
    interpreted.pre_run_hooks = kernel.pre_run_hooks
    return interpreted


def _distinct_configs(tuner: Any, arguments: dict[str, Any]) -> list[Any]:
    """Warps and stages mean nothing to the interpreter, so one configuration runs for all that differ only in those."""
    distinct: dict[str, Any] = {}
    for config in _prune(tuner, arguments):
        given = config.all_kwargs()
        seen = {name: given[name] if name in tuner.arg_names else None for name in given}
        distinct.setdefault(repr(seen), config)
    return list(distinct.values())


class _Compiled:
    """What a launch or `warmup` returns. Like Triton's, it can be launched again with every argument by position."""

    n_regs = n_spills = 0
    metadata = SimpleNamespace(shared=0)

    def __init__(self, kernel: Any) -> None:
        self.name, self._kernel = kernel.__name__, kernel

    def _init_handles(self) -> None:
        """There is nothing to load."""

    def __getitem__(self, grid: Sequence[int]) -> Callable[..., Any]:
        return lambda *arguments, stream=None: _launch(self._kernel, *arguments, grid=grid, warmup=False)


def _launch(kernel: Any, *arguments: Any, grid: Any, warmup: bool, **options: Any) -> Any:
    for name in options.keys() - {*kernel.arg_names, *_OPTIONS.split()}:
        raise KeyError(f"Keyword argument {name} was specified but unrecognised by Intel's back end")
    compiled = _Compiled(kernel)
    if warmup:
        return compiled

    tensors: list[torch.Tensor] = []
    host_arguments = [_on_host(value, tensors) for value in arguments]
    host_options = {name: _on_host(value, tensors) for name, value in options.items()}
    _check(kernel.__name__, tensors)

    def run() -> None:
        # A card says nothing of an overflow or a NaN, which kernels often make in lanes that they then discard.
        with _one_at_a_time, torch._C._DisableTorchDispatch(), np.errstate(all="ignore"):
            _interpret(kernel, *host_arguments, grid=_as_tuple(grid), warmup=False, **host_options)

    graphs.capture_call(run, tensors)
    with _one_at_a_time, _watching_stores(tensors) as addresses:
        run()
    written = [tensor for tensor in tensors if _holds_any(tensor, addresses)]
    record_launch(kernel.__name__, tensors, written)
    return compiled


def _as_tuple(grid: Any) -> Any:
    """A compiled launch takes any sequence as its grid."""
    return (lambda meta: tuple(grid(meta))) if callable(grid) else tuple(grid)


def _on_host(value: Any, tensors: list[torch.Tensor]) -> Any:
    if isinstance(value, torch.Tensor):
        if not (value.is_xpu or value.is_pinned() or value.numel() == 0):
            raise ValueError(f"Pointer argument doesn't reference XPU device memory ({value.device} tensor?)")
        if value.is_xpu:
            tensors.append(value)
            return host(value)
    elif isinstance(value, TensorWrapper | interpreter.TensorDescriptor):
        value = copy.copy(value)
        value.base = _on_host(value.base, tensors)
    elif isinstance(value, tuple):
        return interpreter._tuple_create(value, [_on_host(item, tensors) for item in value])
    return value


def _check(name: str, tensors: Sequence[torch.Tensor]) -> None:
    device = torch.xpu.current_device()
    for tensor in tensors:
        if tensor.device.index != device:
            raise ValueError(
                f"{name} launches on the current device, xpu:{device}, and was given a tensor on {tensor.device}; "
                "launch it under torch.xpu.device(tensor.device)"
            )
        if tensor.dtype == torch.float64 and not torch.xpu.get_device_properties(device).has_fp64:
            raise RuntimeError(f"Required aspect fp64 is not supported on the device (in {name}).")


@contextmanager
def _watching_stores(tensors: Sequence[torch.Tensor]) -> Iterator[set[int]]:
    """Collect one address from each store, which is enough to tell the arguments that a kernel writes."""
    builder, addresses = interpreter.interpreter_builder, set()
    store, update = builder.create_masked_store, builder.create_atomic_rmw
    storages = [tensor.untyped_storage() for tensor in tensors]
    begins = np.array([storage.data_ptr() for storage in storages], dtype=np.uint64)
    ends = begins + np.array([storage.nbytes() for storage in storages], dtype=np.uint64)

    def watch(pointers: Any, mask: Any) -> None:
        targets = pointers.data[np.broadcast_to(mask.data.astype(bool), pointers.data.shape)][:, None]
        inside = ((begins <= targets) & (targets < ends)).any(axis=1)
        # It would corrupt the host's heap. A store wholly outside may go through a table of pointers, so it passes.
        if inside.any() and not inside.all():
            raise IndexError("a store runs past the memory of its tensor; check its mask")
        addresses.update(targets[:1, 0].tolist())

    def watched_store(pointers: Any, value: Any, mask: Any, *policies: Any) -> Any:
        watch(pointers, mask)
        return store(pointers, value, mask, *policies)

    def watched_update(operation: Any, pointers: Any, value: Any, mask: Any, *ordering: Any) -> Any:
        watch(pointers, mask)
        return update(operation, pointers, value, mask, *ordering)

    builder.create_masked_store, builder.create_atomic_rmw = watched_store, watched_update
    try:
        yield addresses
    finally:
        builder.create_masked_store, builder.create_atomic_rmw = store, update


def _holds_any(tensor: torch.Tensor, addresses: set[int]) -> bool:
    last = sum((size - 1) * stride for size, stride in zip(tensor.shape, tensor.stride(), strict=True))
    begin, end = tensor.data_ptr(), tensor.data_ptr() + (last + 1) * tensor.itemsize
    return any(begin <= address < end for address in addresses)


class Driver:
    """What programs, and Triton's autotuner and benchmarks, ask of `triton.runtime.driver.active`."""

    @property
    def utils(self) -> "Driver":
        return self

    def get_device_properties(self, device: int) -> dict[str, Any]:
        properties = torch.xpu.get_device_properties(device)
        return {
            "max_shared_mem": properties.local_mem_size,
            "multiprocessor_count": properties.gpu_subslice_count,
            "mem_bus_width": properties.memory_bus_width,
            "max_work_group_size": properties.max_work_group_size,
            "sub_group_sizes": properties.sub_group_sizes,
        }

    def get_current_target(self) -> Any:
        return GPUTarget("xpu", torch.xpu.get_device_capability(), 32)

    def get_current_device(self) -> int:
        return torch.xpu.current_device()

    def set_current_device(self, device: int) -> None:
        torch.xpu.set_device(device)

    def get_current_stream(self, device: int) -> int:
        return torch.xpu.current_stream(device).sycl_queue

    def get_active_torch_device(self) -> torch.device:
        return torch.device("xpu", torch.xpu.current_device())

    def get_device_interface(self) -> Any:
        return torch.xpu

    def get_empty_cache_for_benchmark(self) -> None:
        """There is no device cache to flush between runs."""

    def clear_cache(self, cache: None) -> None:
        pass

    def get_benchmarker(self) -> Callable[..., list[float]]:
        return _run_once


def _run_once(launch: Callable[[], None], *, quantiles: Sequence[float], **options: Any) -> list[float]:
    """Every configuration runs, which finds those that fail. All tie, so the first wins and results repeat."""
    launch()
    return [1.0] * len(quantiles)

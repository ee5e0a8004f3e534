"""The "xccl" back end of torch.distributed: gloo, working on the memory of XPU tensors."""

from datetime import timedelta
from functools import partial
from typing import Any

import torch
import torch.distributed as dist
from torch.utils._pytree import tree_leaves, tree_map_only

from xpuify.rehearsal import graphs
from xpuify.rehearsal.shim import Library, host, record_launch, unavailable

# Waiting for these here could deadlock two ranks that each send before they receive.
POINT_TO_POINT = {"send", "recv_", "recv_any_source_"}

# XCCL counts only elements in these, where gloo would split the first axis.
SHAPELESS = {
    "_allgather_base_",
    "_reduce_scatter_base_",
    "allgather_into_tensor_coalesced_",
    "reduce_scatter_tensor_coalesced_",
}

_c10d: Any = getattr(torch._C, "_distributed_c10d", None)
_library = Library("c10d", "IMPL")


class ProcessGroupXCCL:
    class Options:
        _timeout = timedelta(minutes=10)

        def __init__(self, is_high_priority_stream: bool = False) -> None:
            self.is_high_priority_stream = is_high_priority_stream

    def __new__(cls, store: Any, rank: int, size: int, options: Options) -> Any:
        return dist.ProcessGroupGloo(store, rank, size, options._timeout)


def install() -> None:
    if not (dist.is_available() and dist.is_gloo_available()):
        return
    for module in dist, dist.distributed_c10d:
        vars(module).update(ProcessGroupXCCL=ProcessGroupXCCL)
    vars(dist.distributed_c10d).update(_XCCL_AVAILABLE=True, _NCCL_AVAILABLE=False)

    for schema in _schemas():
        _library.impl(schema.name, partial(_communicate, schema), "XPU")


def _schemas() -> list[torch.FunctionSchema]:
    names = [name for name in torch._C._dispatch_get_registrations_for_dispatch_key("CPU") if name.startswith("c10d::")]
    schemas = [torch._C._get_schema(name, "") for name in names]
    return [schema for schema in schemas if schema.returns]


def _communicate(schema: torch.FunctionSchema, *values: Any) -> Any:
    name = schema.name.removeprefix("c10d::")
    if graphs.is_capturing():
        unavailable("capturing a collective in an XPU graph")()
    arguments = dict(zip((argument.name for argument in schema.arguments), values, strict=False))
    arguments["process_group"] = _gloo_group(arguments["process_group"])

    # The first argument is the one that receives.
    written, read = _tensors(values[0]), _tensors(values[1:])
    if len({tensor.device for tensor in written + read}) > 1:
        raise RuntimeError(f"Expected all tensors of {schema.name} to be on the same XPU device")
    _check_contiguous(values)
    if name == "send":
        written, read = [], written
    record_launch(schema.name, read, written)

    twins = tree_map_only(torch.Tensor, _flat_host if name in SHAPELESS else host, list(arguments.values()))
    result = getattr(torch.ops.c10d, name)(*twins)
    if name in POINT_TO_POINT:
        return result
    dist.Work.unbox(result[-1] if isinstance(result, tuple) else result).wait()

    # gloo's own future would hand out the CPU tensors.
    done: torch.futures.Future[list[torch.Tensor]] = torch.futures.Future()
    done.set_result(written)
    work = _c10d._create_work_from_future(done).boxed()
    return (values[0], work) if isinstance(result, tuple) else work


def _check_contiguous(values: tuple[Any, ...]) -> None:
    """Lists of lists are exempt: XCCL copies those through a buffer."""
    for value in values:
        for item in value if isinstance(value, list) else [value]:
            if isinstance(item, torch.Tensor) and not torch.ops.aten.is_non_overlapping_and_dense(item):
                raise ValueError("Tensors must be contiguous")


def _flat_host(tensor: torch.Tensor) -> torch.Tensor:
    return host(tensor).view(-1)


def _tensors(values: Any) -> list[torch.Tensor]:
    return [leaf for leaf in tree_leaves(values) if isinstance(leaf, torch.Tensor)]


def _gloo_group(boxed: torch.ScriptObject) -> torch.ScriptObject:
    """The same ranks, taking CPU tensors. The program's own group refuses them, as XCCL does."""
    group = dist.ProcessGroup.unbox(boxed)
    gloo = dist.ProcessGroup(_c10d.HashStore(), group.rank(), group.size())
    gloo._register_backend(
        torch.device("cpu"), dist.ProcessGroup.BackendType.GLOO, group._get_backend(torch.device("xpu"))
    )
    return gloo.boxed()

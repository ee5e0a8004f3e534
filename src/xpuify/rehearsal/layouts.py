"""Sparse and nested tensors. They have no single storage to make a twin of, so they go to the CPU and back by copy."""

from functools import cache, partial
from typing import Any

import torch
from torch.utils._pytree import tree_leaves, tree_map_only

from xpuify.rehearsal.kernels import aten

# Their CPU kernels only arrange dense tensors, of any device. So do those of views.
DEVICE_NEUTRAL = (
    "_coalesced_ _dimI _dimV _nested_tensor_size _nested_tensor_storage_offsets _nested_tensor_strides _nnz "
    "_sparse_coo_tensor_with_dims _sparse_coo_tensor_with_dims_and_tensors _to_copy clone copy_ "
    "copy_sparse_to_sparse_ dense_dim empty empty_like is_coalesced is_pinned is_same_size resize_ "
    "resize_as_sparse_ sparse_dim sparse_resize_ sparse_resize_and_clear_"
)

# They make a sparse or nested tensor from dense ones.
CONVERSIONS = (
    "_nested_from_padded _nested_tensor_from_mask _to_sparse _to_sparse.sparse_dim _to_sparse_bsc _to_sparse_bsr "
    "_to_sparse_csc _to_sparse_csr"
)


def register() -> set[str]:
    """Return the operators on dense tensors that this took."""
    for layout in "Sparse", "SparseCsr", "NestedTensor":
        for name in torch._C._dispatch_get_registrations_for_dispatch_key(f"{layout}CPU"):
            if name.startswith("aten::"):
                aten.impl(name, partial(_run, name.removeprefix("aten::"), f"{layout}CPU"), f"{layout}XPU")
    for name in CONVERSIONS.split():
        aten.impl(name, partial(_run, name, "CPU"), "XPU")
    return {f"aten::{name}" for name in CONVERSIONS.split()}


@cache
def _operator(name: str) -> Any:
    packet, _, overload = name.partition(".")
    return getattr(getattr(torch.ops.aten, packet), overload or "default")


def _run(name: str, cpu_key: str, /, *arguments: Any, **options: Any) -> Any:
    operator = _operator(name)
    if operator.is_view or name.partition(".")[0] in DEVICE_NEUTRAL.split():
        keys = torch.DispatchKeySet(getattr(torch.DispatchKey, cpu_key))
        return operator.redispatch(keys, *arguments, **options)

    tensors = [leaf for leaf in tree_leaves((arguments, options)) if isinstance(leaf, torch.Tensor)]
    devices = {tensor.device for tensor in tensors if tensor.is_xpu or tensor.dim() > 0}
    if len(devices) > 1:
        found = " and ".join(sorted(map(str, devices)))
        raise RuntimeError(f"Expected all tensors to be on the same device, but found {found}! (in aten::{name})")
    (device,) = devices

    copies = {id(tensor): _to_cpu(tensor) for tensor in tensors}
    originals = {id(copies[id(tensor)]): tensor for tensor in tensors}
    cpu_arguments, cpu_options = tree_map_only(torch.Tensor, lambda tensor: copies[id(tensor)], (arguments, options))
    with torch._C._AutoDispatchBelowAutograd():
        results = operator(*cpu_arguments, **cpu_options)

    def to_device(result: torch.Tensor) -> torch.Tensor:
        original = originals.get(id(result))
        if original is None:
            return result.to(device)
        return _overwrite(original, result) if operator._schema.is_mutable else original

    return tree_map_only(torch.Tensor, to_device, results)


def _to_cpu(tensor: torch.Tensor) -> torch.Tensor:
    copy = (tensor.contiguous() if tensor.is_nested else tensor).cpu()
    return copy.requires_grad_(tensor.requires_grad)  # Some kernels ask, to know what to keep for the gradient.


def _overwrite(tensor: torch.Tensor, result: torch.Tensor) -> torch.Tensor:
    if tensor.is_sparse:
        tensor.sparse_resize_and_clear_(result.shape, result.sparse_dim(), result.dense_dim())
    elif tensor.layout != torch.strided:
        tensor.resize_as_sparse_(result.to(tensor.device))
    elif not tensor.is_nested and tensor.shape != result.shape:
        tensor.resize_(result.shape)
    return tensor.copy_(result)

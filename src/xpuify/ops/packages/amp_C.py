"""Apex's operations on lists of tensors, as Megatron and its kin call them to clip and unscale gradients.

Each sets `noop_flag` to 1 if it meets a value that is not finite. `chunk_size` tunes NVIDIA's kernels.
"""

from collections.abc import Sequence

import torch
from torch import Tensor

from xpuify.ops.autograd import without_grad

__all__ = ["multi_tensor_l2norm", "multi_tensor_scale"]

Lists = Sequence[Sequence[Tensor]]


@without_grad
def multi_tensor_l2norm(
    chunk_size: int, noop_flag: Tensor, tensor_lists: Lists, per_tensor_python: bool | None = None
) -> tuple[Tensor, Tensor]:
    """The norm of all the tensors together, with one axis; and, if asked for, that of each."""
    [tensors] = tensor_lists
    norms = torch.stack(torch._foreach_norm(list(tensors), 2, dtype=torch.float32))
    _flag(noop_flag, norms)
    return torch.linalg.vector_norm(norms, keepdim=True), norms if per_tensor_python else norms.new_empty(0)


@without_grad
def multi_tensor_scale(chunk_size: int, noop_flag: Tensor, tensor_lists: Lists, scale: float | Tensor) -> None:
    """Writes the first list, times `scale`, to the second, which may be the same or of another dtype."""
    sources, targets = tensor_lists
    if filled := [source for source in sources if source.numel()]:
        _flag(noop_flag, torch.stack([peak.float() for peak in torch._foreach_norm(filled, torch.inf)]))
    factor = float(scale)
    for source, target in zip(sources, targets, strict=True):
        target.copy_((source.float() * factor).view(target.shape))


def _flag(noop_flag: Tensor, values: Tensor) -> None:
    noop_flag.masked_fill_(~values.isfinite().all(), 1)

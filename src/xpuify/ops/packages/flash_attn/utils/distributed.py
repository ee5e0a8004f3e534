from typing import Any

import torch
from torch import Tensor, distributed

__all__ = ["all_gather"]


class _Gather(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, part: Tensor, group: distributed.ProcessGroup | None) -> Tensor:
        ctx.group, ctx.shape = group, part.shape
        whole = part.new_empty(distributed.get_world_size(group) * len(part), *part.shape[1:])
        distributed.all_gather_into_tensor(whole, part.contiguous(), group)
        return whole

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None]:
        own = gradient.new_empty(ctx.shape)
        distributed.reduce_scatter_tensor(own, gradient.contiguous(), group=ctx.group)
        return own, None


def all_gather(input_: Tensor, process_group: distributed.ProcessGroup | None) -> Tensor:
    """Every rank's tensor, joined on the first axis. Gradients are summed over ranks."""
    return _Gather.apply(input_, process_group)  # type: ignore[no-any-return, no-untyped-call]

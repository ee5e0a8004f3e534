"""Scaled dot-product attention, with everything that flash-attn and xformers add to it."""

import torch

from xpuify.ops import kernels
from xpuify.ops.attention import blockwise, sdpa
from xpuify.ops.attention.contract import Attention, allocate, check, draw_seed, reference
from xpuify.ops.autograd import Differentiation, Outputs
from xpuify.ops.dispatch import Operation, compiles_triton, constant_while_tracing

__all__ = ["ATTENTION", "Attention", "attention"]


def attention(a: Attention) -> Outputs:
    """Autocast only settles mixed dtypes. The originals ignore it, and callers choose bfloat16 to avoid overflow."""
    if not a.q.dtype == a.k.dtype == a.v.dtype and torch.is_autocast_enabled(a.q.device.type):
        dtype = torch.get_autocast_dtype(a.q.device.type)
        bias = None if a.bias is None else a.bias.to(dtype)
        a = Attention(a.q.to(dtype), a.k.to(dtype), a.v.to(dtype), bias, *a[4:])
    check(a)
    if a.pages is None and not a.q.stride(3) == a.k.stride(3) == a.v.stride(3) == 1:  # As every fast kernel needs.
        a = Attention(a.q.contiguous(), a.k.contiguous(), a.v.contiguous(), *a[3:])
    if a.alibi is not None:
        a = a._replace(alibi=a.alibi.detach())
    if a.dropout and a.seed is None:
        a = a._replace(seed=draw_seed(a.q.device))
    return ATTENTION(a)


def _suits_triton(a: Attention) -> bool:
    learns_bias = a.bias is not None and a.bias.requires_grad and torch.is_grad_enabled()
    return (
        kernels.accepts(a.q, a.k, a.v)
        and a.sequences() > 0
        and max(a.q.shape[3], a.v.shape[3]) <= 256
        and not learns_bias
    )


@constant_while_tracing
def _capturing(device: torch.device) -> bool:
    """A graph cannot record the blockwise code, which reads lengths on the host. So Triton, even interpreted."""
    return device.type == "xpu" and hasattr(torch.xpu, "XPUGraph") and torch.xpu.is_current_stream_capturing()


ATTENTION = Operation("attention", reference, Differentiation("attention", Attention, allocate, keeps_outputs=True))
ATTENTION.register(
    "blockwise", blockwise.forward, backward=blockwise.backward, caveat="plain torch, a block of queries at a time"
)
ATTENTION.register(
    "triton",
    kernels.lazy("attention", "forward"),
    backward=kernels.lazy("attention", "backward"),
    when=_suits_triton,
    devices=lambda device: compiles_triton(device) or _capturing(device),
)
ATTENTION.register("sdpa", sdpa.run, when=sdpa.accepts)

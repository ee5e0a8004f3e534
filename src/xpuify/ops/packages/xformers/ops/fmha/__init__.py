import torch
from torch import Tensor

from xpuify.ops.attention import Attention, attention
from xpuify.ops.errors import ContractError, UnsupportedError

from . import attn_bias, cutlass, flash
from .attn_bias import AttentionBias, BlockDiagonalMask, LowerTriangularMask

__all__ = [
    "AttentionBias",
    "AttentionOp",
    "BlockDiagonalMask",
    "LowerTriangularMask",
    "MemoryEfficientAttentionCutlassFwdFlashBwOp",
    "MemoryEfficientAttentionCutlassOp",
    "MemoryEfficientAttentionFlashAttentionOp",
    "attn_bias",
    "cutlass",
    "flash",
    "memory_efficient_attention",
    "memory_efficient_attention_forward",
]

AttentionOp = tuple[type | None, type | None]
MemoryEfficientAttentionCutlassOp = cutlass.FwOp, cutlass.BwOp
MemoryEfficientAttentionCutlassFwdFlashBwOp = cutlass.FwOp, flash.BwOp
MemoryEfficientAttentionFlashAttentionOp = flash.FwOp, flash.BwOp


def memory_efficient_attention(
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attn_bias: Tensor | AttentionBias | None = None,
    p: float = 0.0,
    scale: float | None = None,
    *,
    op: AttentionOp | None = None,
    output_dtype: torch.dtype | None = None,
) -> Tensor:
    """Tensors are (batch, tokens, size), with heads before the size, or with groups and heads."""
    if not 3 <= query.dim() == key.dim() == value.dim() <= 5:
        raise ContractError(
            f"query, key and value need 3, 4 or 5 axes alike, not {[t.dim() for t in (query, key, value)]}"
        )
    if query.dim() == 5 and key.stride(3) == value.stride(3) == 0:  # Expanded over the heads of each group.
        key, value = key[:, :, :, :1], value[:, :, :, :1]
    q, k, v = (_one_head_axis(tensor, 2) for tensor in (query, key, value))
    a = Attention(q, k, v, scale=query.shape[-1] ** -0.5 if scale is None else float(scale), dropout=float(p))
    if isinstance(attn_bias, Tensor):
        a = a._replace(bias=attn_bias)
    elif isinstance(attn_bias, AttentionBias):
        a = attn_bias._apply_to(a)
    elif attn_bias is not None:
        raise UnsupportedError(
            f"`attn_bias` must be a tensor or one of xformers' masks, not {type(attn_bias).__name__}"
        )
    if a.bias is not None:
        if a.bias.dim() != query.dim() or not a.bias.is_floating_point():
            raise ContractError(f"`attn_bias` must hold floats, on {query.dim()} axes as the query does")
        a = a._replace(bias=_one_head_axis(a.bias, 1))
    out = attention(a)[0].view(*query.shape[:-1], value.shape[-1])
    return out if output_dtype is None else out.to(output_dtype)


memory_efficient_attention_forward = torch.no_grad()(memory_efficient_attention)


def _one_head_axis(tensor: Tensor, axis: int) -> Tensor:
    if tensor.dim() == 4:
        return tensor
    return tensor.unsqueeze(axis) if tensor.dim() == 3 else tensor.flatten(axis, axis + 1)

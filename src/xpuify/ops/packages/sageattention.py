"""SageAttention, on `xpuify.ops.attention`. The numerics differ: this is exact where the original rounds to 8 bits.

Its options for that rounding therefore have nothing to act on.
"""

from typing import Any

import torch
from torch import Tensor

from xpuify.ops.attention import Attention, attention
from xpuify.ops.errors import ContractError, refuse
from xpuify.ops.packages._flash import describe, packed

__all__ = [
    "sageattn",
    "sageattn_qk_int8_pv_fp8_cuda",
    "sageattn_qk_int8_pv_fp8_cuda_sm90",
    "sageattn_qk_int8_pv_fp16_cuda",
    "sageattn_qk_int8_pv_fp16_triton",
    "sageattn_varlen",
]

ROUNDING_OPTIONS = {"pv_accum_dtype", "qk_quant_gran", "quantization_backend", "smooth_k", "smooth_v"}


def sageattn(
    q: Tensor,
    k: Tensor,
    v: Tensor,
    tensor_layout: str = "HND",
    is_causal: bool = False,
    sm_scale: float | None = None,
    return_lse: bool = False,
    **kwargs: Any,
) -> Tensor | tuple[Tensor, Tensor]:
    if tensor_layout not in ("HND", "NHD"):
        raise ContractError(f"`tensor_layout` must be 'HND' or 'NHD', not {tensor_layout!r}")
    tokens = 2 if tensor_layout == "HND" else 1
    q, k, v = (tensor.transpose(1, tokens) for tensor in (q, k, v))
    outputs = attention(_describe(q, k, v, is_causal, sm_scale, kwargs)._replace(with_lse=return_lse))
    out = outputs[0].transpose(1, tokens).contiguous()
    return (out, outputs[1]) if return_lse else out


def sageattn_varlen(
    q: Tensor,
    k: Tensor,
    v: Tensor,
    cu_seqlens_q: Tensor,
    cu_seqlens_k: Tensor,
    max_seqlen_q: int,
    max_seqlen_k: int,
    is_causal: bool = False,
    sm_scale: float | None = None,
    smooth_k: bool = True,
    **kwargs: Any,
) -> Tensor:
    a = _describe(q, k, v, is_causal, sm_scale, kwargs)
    return attention(packed(a, cu_seqlens_q, cu_seqlens_k, max_seqlen_q, max_seqlen_k))[0].squeeze(0)


def _one_kernel(q: Tensor, k: Tensor, v: Tensor, tensor_layout: str = "HND", **kwargs: Any) -> Any:
    """The kernels order their other options differently, so here those go by keyword."""
    return sageattn(q, k, v, tensor_layout, **kwargs)


sageattn_qk_int8_pv_fp16_triton = sageattn_qk_int8_pv_fp16_cuda = _one_kernel
sageattn_qk_int8_pv_fp8_cuda = sageattn_qk_int8_pv_fp8_cuda_sm90 = _one_kernel


def _describe(q: Tensor, k: Tensor, v: Tensor, causal: bool, scale: float | None, extra: dict[str, Any]) -> Attention:
    """It is often put in the place of SDPA, whose keywords the original swallows. Here they act, or raise."""
    mask, dropout, sdpa_scale = extra.pop("attn_mask", None), extra.pop("dropout_p", 0.0), extra.pop("scale", None)
    extra.pop("enable_gqa", None)  # Grouped heads are always taken.
    refuse("SageAttention", "leave it out", **{name: extra[name] for name in extra.keys() - ROUNDING_OPTIONS})
    if mask is not None:
        mask = torch.where(mask, 0.0, -torch.inf).to(q.dtype) if mask.dtype == torch.bool else mask
        mask = mask[(None,) * (4 - mask.dim())]
    scale = sdpa_scale if scale is None else scale
    return describe(q, k, v, scale, causal, (-1, -1), 0.0, bias=mask, dropout=float(dropout), top_left=True)

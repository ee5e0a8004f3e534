"""scaled_dot_product_attention: choose the back end as a card would, and compute as the CPU would."""

from typing import Any

import torch
from torch import Tensor

from xpuify.catalog.fallbacks import Attention
from xpuify.catalog.gpus import Gpu
from xpuify.rehearsal.kernels import kernel
from xpuify.rehearsal.shim import notify

OPERATION = "aten::scaled_dot_product_attention"


def register(gpu: Gpu) -> None:
    @kernel("scaled_dot_product_attention", differentiate=True)
    def attend(
        query: Tensor,
        key: Tensor,
        value: Tensor,
        attn_mask: Tensor | None = None,
        dropout_p: float = 0.0,
        is_causal: bool = False,
        *,
        scale: float | None = None,
        enable_gqa: bool = False,
    ) -> Tensor:
        if not query.dtype == key.dtype == value.dtype:
            raise RuntimeError(
                "Expected query, key, and value to have the same dtype, but got "
                f"query.dtype: {query.dtype} key.dtype: {key.dtype} and value.dtype: {value.dtype} instead."
            )
        if attn_mask is not None and attn_mask.dtype not in (torch.bool, torch.float32, query.dtype):
            raise RuntimeError(f"Expected attn_mask dtype to be bool or float or to match query dtype ({query.dtype})")
        is_quadratic = _is_quadratic(gpu, _describe(query, key, value, attn_mask, dropout_p, is_causal))

        if attn_mask is not None and attn_mask.dtype == torch.bool:
            attn_mask = torch.zeros_like(attn_mask, dtype=query.dtype).masked_fill_(~attn_mask, -torch.inf)
        if dropout_p > 0 or not _cpu_can_fuse(query, key, value, attn_mask, enable_gqa):
            return torch._scaled_dot_product_attention_math(
                query, key, value, attn_mask, dropout_p, is_causal, scale=scale, enable_gqa=enable_gqa
            )[0]
        result, _ = torch._scaled_dot_product_flash_attention_for_cpu(
            query, key, value, is_causal=is_causal, attn_mask=attn_mask, scale=scale
        )
        if is_quadratic and type(result) is Tensor and not torch._C._are_functorch_transforms_active():
            # Never touched, so it counts against the card's memory and takes none of the host's.
            dtype = torch.promote_types(query.dtype, torch.float32)
            result = _SaveForBackward.apply(result, query.new_empty(*query.shape[:3], key.size(2), dtype=dtype))
        return result


class _SaveForBackward(torch.autograd.Function):
    """Keeps the matrix of scores for as long as the math back end would."""

    @staticmethod
    def forward(context: Any, result: Tensor, scores: Tensor) -> Tensor:
        context.save_for_backward(scores)
        return result.detach()

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None]:
        return gradient, None


def _describe(
    query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None, dropout: float, causal: bool
) -> Attention:
    return Attention(
        dtype=str(query.dtype).removeprefix("torch."),
        head_size=max(query.size(-1), value.size(-1)),
        training=torch.is_grad_enabled() and (query.requires_grad or key.requires_grad or value.requires_grad),
        masked=mask is not None,
        dropout=dropout > 0,
        causal=causal,
        square=not causal or query.size(-2) == key.size(-2),
        dimensions=query.dim(),
        deterministic=torch.are_deterministic_algorithms_enabled(),
    )


def _is_quadratic(gpu: Gpu, call: Attention) -> bool:
    if torch._C._get_overrideable_sdp_enabled() and not call.onednn_obstacle():
        return False
    if torch._C._get_flash_sdp_enabled() and not call.flash_obstacle(gpu):
        return False
    reason = call.why_quadratic(gpu) or "the fused back end that could take it is switched off"
    # On XPU the memory-efficient back end is the math one under another name.
    if not (torch._C._get_math_sdp_enabled() or torch._C._get_mem_efficient_sdp_enabled()):
        raise RuntimeError(f"No available kernel for scaled_dot_product_attention: {reason}.")
    notify("quadratic-attention", OPERATION, f"takes quadratic memory on an Intel GPU: {reason}")
    return True


def _cpu_can_fuse(query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None, grouped: bool) -> bool:
    if not torch._C._get_flash_sdp_enabled():
        return False
    if not all(tensor.dim() == 4 and tensor.numel() > 0 and tensor.stride(-1) == 1 for tensor in (query, key, value)):
        return False
    batch, heads, queries, head_size = query.shape
    if key.shape != value.shape or key.size(0) != batch or key.size(3) != head_size:
        return False
    if heads % key.size(1) if grouped else heads != key.size(1):
        return False
    if mask is None:
        return query.is_floating_point()
    scores = batch, heads, queries, key.size(2)
    broadcasts = all(size in (1, full) for size, full in zip(reversed(mask.shape), reversed(scores), strict=False))
    return mask.dim() in (2, 4) and broadcasts and not mask.requires_grad

"""scaled_dot_product_attention: choose the back end as a card would, and compute as the CPU would."""

from functools import partial
from typing import Any

import torch
from torch import Tensor
from torch._C import _SDPBackend as Backend

from xpuify.catalog.fallbacks import Attention, fuses_3d_attention
from xpuify.catalog.gpus import Gpu
from xpuify.rehearsal.kernels import kernel
from xpuify.rehearsal.shim import notify

FUSES_3D = fuses_3d_attention(torch.__version__)


def register(gpu: Gpu) -> None:
    kernel("scaled_dot_product_attention", differentiate=True)(partial(_attend, gpu))

    @kernel("_fused_sdp_choice", differentiate=True)
    def choice(*arguments: Any, **options: Any) -> int:
        return int(_choose(gpu, _describe(*arguments))[0].value)


def _describe(
    query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None = None, dropout: float = 0.0, causal: bool = False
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


def _choose(gpu: Gpu, call: Attention) -> tuple[Backend, str | None]:
    """The back end that a card would take, and why, if it is the quadratic one."""
    if torch._C._get_overrideable_sdp_enabled() and not call.onednn_obstacle():
        return Backend.OVERRIDEABLE, None
    if torch._C._get_flash_sdp_enabled() and not call.flash_obstacle(gpu):
        return Backend.FLASH_ATTENTION, None
    reason = call.why_quadratic(gpu) or "the fused back end that could take it is switched off"
    # On XPU the memory-efficient back end is the math one under another name.
    if torch._C._get_math_sdp_enabled() or torch._C._get_mem_efficient_sdp_enabled():
        return Backend.MATH, reason
    raise RuntimeError(f"No available kernel for scaled_dot_product_attention: {reason}.")


def _attend(
    gpu: Gpu,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    mask: Tensor | None = None,
    dropout: float = 0.0,
    causal: bool = False,
    **options: Any,
) -> Tensor:
    if not query.dtype == key.dtype == value.dtype:
        raise RuntimeError(
            "Expected query, key, and value to have the same dtype, but got "
            f"query.dtype: {query.dtype} key.dtype: {key.dtype} and value.dtype: {value.dtype} instead."
        )
    if mask is not None and mask.dtype not in (torch.bool, torch.float32, query.dtype):
        raise RuntimeError(f"Expected attn_mask dtype to be bool or float or to match query dtype ({query.dtype})")
    if FUSES_3D and query.dim() == key.dim() == value.dim() == 3 and not query.is_nested:
        mask = mask[None] if mask is not None and mask.dim() == 3 else mask
        return _attend(gpu, query[None], key[None], value[None], mask, dropout, causal, **options).squeeze(0)

    _, why_quadratic = _choose(gpu, _describe(query, key, value, mask, dropout, causal))
    if why_quadratic:
        detail = f"takes quadratic memory on an Intel GPU: {why_quadratic}"
        notify("quadratic-attention", "aten::scaled_dot_product_attention", detail)

    if mask is not None and mask.dtype == torch.bool:
        mask = torch.zeros_like(mask, dtype=query.dtype).masked_fill(~mask, -torch.inf)
    if dropout > 0 or not _cpu_can_fuse(query, key, value, mask, options.get("enable_gqa", False)):
        return torch._scaled_dot_product_attention_math(query, key, value, mask, dropout, causal, **options)[0]
    result: Tensor = torch._scaled_dot_product_flash_attention_for_cpu(
        query, key, value, is_causal=causal, attn_mask=mask, scale=options.get("scale")
    )[0]
    if why_quadratic and type(result) is Tensor and not torch._C._are_functorch_transforms_active():
        # Never touched, so it counts against the card's memory and takes none of the host's.
        dtype = torch.promote_types(query.dtype, torch.float32)
        scores = query.new_empty(*query.shape[:3], key.size(2), dtype=dtype)
        result = _SaveForBackward.apply(result, scores)  # type: ignore[no-untyped-call, unused-ignore]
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


def _cpu_can_fuse(query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None, grouped: bool) -> bool:
    if query.is_nested or not (torch._C._get_flash_sdp_enabled() and query.is_floating_point()):
        return False
    if not all(tensor.dim() == 4 and tensor.numel() > 0 and tensor.stride(-1) == 1 for tensor in (query, key, value)):
        return False
    batch, heads, queries, head_size = query.shape
    if key.shape != value.shape or key.size(0) != batch or key.size(3) != head_size:
        return False
    if heads % key.size(1) if grouped else heads != key.size(1):
        return False
    if mask is None:
        return True
    scores = batch, heads, queries, key.size(2)
    broadcasts = all(size in (1, full) for size, full in zip(reversed(mask.shape), reversed(scores), strict=False))
    return mask.dim() in (2, 4) and broadcasts and not mask.requires_grad

"""Dropout, the residual sum and a norm, in one call."""

from typing import Any

import torch
from torch import Tensor, nn

from xpuify.ops.dispatch import accumulator
from xpuify.ops.norm import Norm, norm

__all__ = ["RMSNorm", "layer_norm_fn", "rms_norm_fn"]


def layer_norm_fn(
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None,
    residual: Tensor | None = None,
    x1: Tensor | None = None,
    weight1: Tensor | None = None,
    bias1: Tensor | None = None,
    eps: float = 1e-6,
    dropout_p: float = 0.0,
    rowscale: Tensor | None = None,
    prenorm: bool = False,
    residual_in_fp32: bool = False,
    zero_centered_weight: bool = False,
    is_rms_norm: bool = False,
    return_dropout_mask: bool = False,
    out_dtype: torch.dtype | None = None,
    out: Tensor | None = None,
    residual_out: Tensor | None = None,
) -> Any:
    """Returns the norm; a second one with `weight1`; the sum if `prenorm`; and both masks if asked."""
    plain = all(each is None for each in (residual, x1, rowscale, out_dtype)) and not dropout_p
    total = x if plain else x.to(accumulator(x.dtype))
    total, mask = _drop(total if rowscale is None else total * rowscale.reshape(*x.shape[:-1], 1), dropout_p)
    mask1 = None
    if x1 is not None:
        x1, mask1 = _drop(x1.to(total.dtype), dropout_p)
        total = total + x1
    if residual is not None:
        total = total + residual

    def normalise(gain: Tensor, shift: Tensor | None) -> Tensor:
        gain = gain.to(accumulator(gain.dtype)) + 1 if zero_centered_weight else gain
        return norm(Norm(total, gain, shift, eps, is_rms_norm)).to(out_dtype or x.dtype)

    results: list[Tensor | None] = [_into(out, normalise(weight, bias))]
    if weight1 is not None:
        results.append(normalise(weight1, bias1))
    if prenorm or residual_out is not None:
        dtype = residual.dtype if residual is not None else torch.float32 if residual_in_fp32 else x.dtype
        summed = _into(residual_out, total.to(dtype))
        if prenorm:
            results.append(summed)
    if return_dropout_mask:
        results += [mask, mask1]
    return results[0] if len(results) == 1 else tuple(results)


def rms_norm_fn(
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None,
    residual: Tensor | None = None,
    x1: Tensor | None = None,
    weight1: Tensor | None = None,
    bias1: Tensor | None = None,
    eps: float = 1e-6,
    dropout_p: float = 0.0,
    rowscale: Tensor | None = None,
    prenorm: bool = False,
    residual_in_fp32: bool = False,
    zero_centered_weight: bool = False,
    return_dropout_mask: bool = False,
    out_dtype: torch.dtype | None = None,
    out: Tensor | None = None,
    residual_out: Tensor | None = None,
) -> Any:
    inputs = x, weight, bias, residual, x1, weight1, bias1, eps, dropout_p, rowscale
    options = prenorm, residual_in_fp32, zero_centered_weight, True, return_dropout_mask
    return layer_norm_fn(*inputs, *options, out_dtype, out, residual_out)


def _drop(x: Tensor, probability: float) -> tuple[Tensor, Tensor | None]:
    return torch.native_dropout(x, probability, True) if probability else (x, None)


def _into(buffer: Tensor | None, result: Tensor) -> Tensor:
    return result if buffer is None else buffer.copy_(result)


class RMSNorm(nn.Module):
    bias: Tensor | None

    def __init__(
        self,
        hidden_size: int,
        eps: float = 1e-5,
        dropout_p: float = 0.0,
        zero_centered_weight: bool = False,
        device: torch.device | str | None = None,
        dtype: torch.dtype | None = None,
    ) -> None:
        super().__init__()
        self.eps, self.zero_centered_weight = eps, zero_centered_weight
        self.drop = nn.Dropout(dropout_p) if dropout_p else None
        self.weight = nn.Parameter(torch.empty(hidden_size, device=device, dtype=dtype))
        self.register_parameter("bias", None)
        self.reset_parameters()

    def reset_parameters(self) -> None:
        nn.init.constant_(self.weight, 0 if self.zero_centered_weight else 1)

    def forward(
        self, x: Tensor, residual: Tensor | None = None, prenorm: bool = False, residual_in_fp32: bool = False
    ) -> Any:
        return rms_norm_fn(
            x,
            self.weight,
            self.bias,
            residual,
            eps=self.eps,
            dropout_p=self.drop.p if self.drop and self.training else 0.0,
            prenorm=prenorm,
            residual_in_fp32=residual_in_fp32,
            zero_centered_weight=self.zero_centered_weight,
        )

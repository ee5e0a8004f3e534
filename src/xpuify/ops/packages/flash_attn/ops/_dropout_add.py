"""The older interface to the fused norms, which `layer_norm` and `rms_norm` each present."""

from typing import Any

import torch
from torch import Tensor, nn

from .triton.layer_norm import layer_norm_fn


def dropout_add_norm(
    rms: bool,
    x0: Tensor,
    residual: Tensor | None,
    weight: Tensor,
    bias: Tensor | None,
    dropout_p: float,
    epsilon: float,
    rowscale: Tensor | None = None,
    layerscale: Tensor | None = None,
    prenorm: bool = False,
    residual_in_fp32: bool = False,
    return_dropout_mask: bool = False,
) -> Any:
    x = x0 if layerscale is None else x0.float() * layerscale
    options: dict[str, Any] = {"eps": epsilon, "dropout_p": dropout_p, "rowscale": rowscale, "is_rms_norm": rms}
    out, total, mask, _ = layer_norm_fn(
        x, weight, bias, residual, prenorm=True, residual_in_fp32=residual_in_fp32, return_dropout_mask=True, **options
    )
    results = [out.to(x0.dtype)]
    if prenorm:
        results.append(total if residual is not None or residual_in_fp32 else total.to(x0.dtype))
    if return_dropout_mask:
        results.append(torch.ones_like(x0, dtype=torch.uint8) if mask is None else mask.to(torch.uint8))
    return results[0] if len(results) == 1 else tuple(results)


class DropoutAddNorm(nn.Module):
    rms = False
    bias: Tensor | None

    def __init__(
        self,
        hidden_size: int,
        prenorm: bool = False,
        p: float = 0.0,
        eps: float = 1e-5,
        residual_in_fp32: bool = False,
        device: torch.device | str | None = None,
        dtype: torch.dtype | None = None,
    ) -> None:
        super().__init__()
        self.prenorm, self.p, self.eps, self.residual_in_fp32 = prenorm, p, eps, residual_in_fp32
        self.weight = nn.Parameter(torch.empty(hidden_size, device=device, dtype=dtype))
        self.register_parameter("bias", None if self.rms else nn.Parameter(torch.empty_like(self.weight)))
        self.reset_parameters()

    def reset_parameters(self) -> None:
        nn.init.ones_(self.weight)
        if self.bias is not None:
            nn.init.zeros_(self.bias)

    def forward(self, x0: Tensor, residual: Tensor | None = None) -> Any:
        inputs = x0, residual, self.weight, self.bias, self.p if self.training else 0.0, self.eps
        return dropout_add_norm(self.rms, *inputs, prenorm=self.prenorm, residual_in_fp32=self.residual_in_fp32)

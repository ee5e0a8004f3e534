from functools import partial

import torch
from torch import Tensor

from xpuify.ops.norm import Norm, norm

from ._dropout_add import DropoutAddNorm, dropout_add_norm
from .triton import layer_norm

__all__ = ["DropoutAddRMSNorm", "RMSNorm", "dropout_add_rms_norm", "rms_norm"]

dropout_add_rms_norm = partial(dropout_add_norm, True)


def rms_norm(x: Tensor, weight: Tensor, epsilon: float) -> Tensor:
    return norm(Norm(x, weight, None, epsilon, rms=True))


class RMSNorm(layer_norm.RMSNorm):
    def __init__(
        self,
        hidden_size: int,
        eps: float = 1e-5,
        device: torch.device | str | None = None,
        dtype: torch.dtype | None = None,
    ) -> None:
        super().__init__(hidden_size, eps, device=device, dtype=dtype)


class DropoutAddRMSNorm(DropoutAddNorm):
    rms = True

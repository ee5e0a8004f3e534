"""Results take the weight's dtype, or autocast's. `memory_efficient` tunes NVIDIA's kernel, and changes none."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from xpuify.ops.dispatch import expect_shape
from xpuify.ops.norm import Norm, norm

__all__ = [
    "FusedLayerNorm",
    "FusedRMSNorm",
    "MixedFusedLayerNorm",
    "MixedFusedRMSNorm",
    "fused_layer_norm",
    "fused_layer_norm_affine",
    "fused_rms_norm",
    "fused_rms_norm_affine",
    "mixed_dtype_fused_layer_norm_affine",
    "mixed_dtype_fused_rms_norm_affine",
]


def _normalise(
    x: Tensor, weight: Tensor | None, bias: Tensor | None, shape: Sequence[int], eps: float, rms: bool
) -> Tensor:
    expect_shape("input", x, *x.shape[: -len(shape)], *shape)
    weight, bias = (None if tensor is None else tensor.flatten() for tensor in (weight, bias))
    if torch.is_autocast_enabled(x.device.type):
        dtype = torch.get_autocast_dtype(x.device.type)
        x, weight, bias = x.to(dtype), *(None if tensor is None else tensor.to(dtype) for tensor in (weight, bias))
    dtype = x.dtype if weight is None else weight.dtype
    rows = x.flatten(-len(shape)).to(torch.promote_types(x.dtype, dtype))
    return norm(Norm(rows, weight, bias, eps, rms)).to(dtype).view(x.shape)


def fused_layer_norm_affine(
    input: Tensor,
    weight: Tensor,
    bias: Tensor,
    normalized_shape: Sequence[int],
    eps: float = 1e-6,
    memory_efficient: bool = False,
) -> Tensor:
    return _normalise(input, weight, bias, normalized_shape, eps, rms=False)


def fused_layer_norm(
    input: Tensor, normalized_shape: Sequence[int], eps: float = 1e-6, memory_efficient: bool = False
) -> Tensor:
    return _normalise(input, None, None, normalized_shape, eps, rms=False)


def fused_rms_norm_affine(
    input: Tensor, weight: Tensor, normalized_shape: Sequence[int], eps: float = 1e-6, memory_efficient: bool = False
) -> Tensor:
    return _normalise(input, weight, None, normalized_shape, eps, rms=True)


def fused_rms_norm(
    input: Tensor, normalized_shape: Sequence[int], eps: float = 1e-6, memory_efficient: bool = False
) -> Tensor:
    return _normalise(input, None, None, normalized_shape, eps, rms=True)


mixed_dtype_fused_layer_norm_affine = fused_layer_norm_affine
mixed_dtype_fused_rms_norm_affine = fused_rms_norm_affine


class _FusedNorm(nn.Module):
    """Not a subclass of torch's norms, as the originals are not: code that tests for those must see no change."""

    _rms = False
    weight: Tensor | None
    bias: Tensor | None

    def __init__(
        self,
        normalized_shape: int | Sequence[int],
        eps: float = 1e-5,
        elementwise_affine: bool = True,
        memory_efficient: bool = False,
    ) -> None:
        super().__init__()
        shape = torch.Size(normalized_shape if isinstance(normalized_shape, Sequence) else [normalized_shape])
        self.normalized_shape, self.eps = shape, eps
        self.elementwise_affine, self.memory_efficient = elementwise_affine, memory_efficient
        for name in ["weight"] if self._rms else ["weight", "bias"]:
            self.register_parameter(name, nn.Parameter(torch.empty(shape)) if elementwise_affine else None)
        self.reset_parameters()

    def reset_parameters(self) -> None:
        for name, parameter in self.named_parameters(recurse=False):
            nn.init.constant_(parameter, 1 if name == "weight" else 0)

    def forward(self, input: Tensor) -> Tensor:
        return _normalise(
            input, self.weight, None if self._rms else self.bias, self.normalized_shape, self.eps, self._rms
        )

    def extra_repr(self) -> str:
        return f"{self.normalized_shape}, eps={self.eps}, elementwise_affine={self.elementwise_affine}"


class FusedLayerNorm(_FusedNorm):
    pass


class FusedRMSNorm(_FusedNorm):
    _rms = True


class MixedFusedLayerNorm(FusedLayerNorm):
    pass


class MixedFusedRMSNorm(FusedRMSNorm):
    pass

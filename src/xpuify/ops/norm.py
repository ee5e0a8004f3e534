"""Layer and root-mean-square normalisation."""

from typing import NamedTuple

from torch import Tensor
from torch.nn import functional

from xpuify.ops.autograd import Outputs
from xpuify.ops.dispatch import Operation, accumulator, expect_one_device, expect_shape


class Norm(NamedTuple):
    """Normalises over the last axis, then scales and shifts.

    The output has the dtype of `x`, whatever the parameters' is, and under autocast too. Arithmetic is in float32 at
    least.
    """

    x: Tensor  # (..., size)
    weight: Tensor | None = None  # (size,)
    bias: Tensor | None = None  # (size,)
    eps: float = 1e-5
    rms: bool = False  # The mean is not subtracted.


def norm(n: Norm) -> Tensor:
    expect_one_device(n.x, n.weight, n.bias)
    expect_shape("weight", n.weight, n.x.shape[-1])
    expect_shape("bias", n.bias, n.x.shape[-1])
    return NORM(n)[0]


def reference(n: Norm) -> Outputs:
    centred = n.x if n.rms else n.x - n.x.mean(-1, keepdim=True)
    out = centred / (centred.square().mean(-1, keepdim=True) + n.eps).sqrt()
    return (out * (1 if n.weight is None else n.weight) + (0 if n.bias is None else n.bias),)


def _torch(n: Norm) -> Outputs:
    x, weight, bias = n[:3]
    if any(t is not None and t.dtype != x.dtype for t in (weight, bias)) or (n.rms and bias is not None):
        dtype = accumulator(x.dtype)  # The fused kernels take one dtype, and would round before a separate bias.
        x, weight, bias = x.to(dtype), *(None if t is None else t.to(dtype) for t in (weight, bias))
    if not n.rms:
        return (functional.layer_norm(x, x.shape[-1:], weight, bias, n.eps).to(n.x.dtype),)
    out = functional.rms_norm(x, [x.shape[-1]], weight, n.eps)
    return ((out if bias is None else out + bias).to(n.x.dtype),)


NORM = Operation("norm", reference)
NORM.register("torch", _torch)

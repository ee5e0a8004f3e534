"""Rotary position embedding."""

from typing import NamedTuple

import torch
from torch import Tensor

from xpuify.ops.autograd import Outputs
from xpuify.ops.dispatch import Operation, accumulator, expect_one_device, expect_shape
from xpuify.ops.errors import ContractError


class Rotary(NamedTuple):
    """Turns the first n pairs of each head's features, and passes the rest on.

    Pair i is features (i, n + i), or (2i, 2i + 1) if `interleaved`. The output has the dtype of `x`, which alone takes
    a gradient. Arithmetic is in float32 at least.
    """

    x: Tensor  # (..., tokens, heads, size)
    cos: Tensor  # (..., tokens, n), or what broadcasts to it.
    sin: Tensor
    interleaved: bool = False


def rotary(r: Rotary) -> Tensor:
    expect_one_device(r.x, r.cos, r.sin)
    expect_shape("sin", r.sin, *r.cos.shape)
    if 2 * r.cos.shape[-1] > r.x.shape[-1]:
        raise ContractError(f"{r.cos.shape[-1]} angles need heads of twice that size, not {r.x.shape[-1]}")
    return ROTARY(r)[0]


def reference(r: Rotary) -> Outputs:
    pairs, out = r.cos.shape[-1], r.x.clone()
    for i in range(pairs):
        first, second = (2 * i, 2 * i + 1) if r.interleaved else (i, pairs + i)
        turned = torch.complex(r.x[..., first], r.x[..., second]) * torch.complex(r.cos, r.sin)[..., i, None].detach()
        out[..., first], out[..., second] = turned.real, turned.imag
    return (out,)


def _torch(r: Rotary) -> Outputs:
    pairs = r.cos.shape[-1]
    cos, sin = (table.detach().to(accumulator(r.x.dtype))[..., None, :] for table in (r.cos, r.sin))
    axis = -1 if r.interleaved else -2
    first, second = torch.unflatten(r.x[..., : 2 * pairs], -1, (pairs, 2) if r.interleaved else (2, pairs)).unbind(axis)
    turned = [torch.addcmul(first * cos, second, sin, value=-1), torch.addcmul(first * sin, second, cos)]
    out = torch.stack(turned, axis).flatten(-2).to(r.x.dtype)
    return (out if 2 * pairs == r.x.shape[-1] else torch.cat([out, r.x[..., 2 * pairs :]], -1),)


ROTARY = Operation("rotary", reference)
ROTARY.register("torch", _torch)

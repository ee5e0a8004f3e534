# mypy: ignore-errors
"""What the kernels share. A tensor reaches a kernel as a view: a tuple of its pointer and its strides."""

import triton
import triton.language as tl

LOG2_E = tl.constexpr(1.4426950408889634)
LN_2 = tl.constexpr(0.6931471805599453)


@triton.jit
def address(view, batch, channel, time):
    return view[0] + batch * view[1] + channel * view[2] + time * view[3]


@triton.jit
def pick(tile, chosen, axis: tl.constexpr, keep_dims: tl.constexpr):
    """The one slice along `axis` where `chosen` holds. If a thread holds the whole axis, no instruction remains."""
    return tl.sum(tl.where(chosen, tile.to(tl.int32, bitcast=True), 0), axis, keep_dims).to(tl.float32, bitcast=True)


@triton.jit
def sigmoid(x):
    return 1.0 / (1.0 + tl.exp2(x * -LOG2_E))

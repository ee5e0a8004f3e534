"""Launches the causal convolution kernels."""

from collections.abc import Collection, Sequence
from typing import Any

import torch
from torch import Tensor
from triton import cdiv

from xpuify.ops.causal_conv1d import Conv
from xpuify.ops.kernels.device import conv as kernels
from xpuify.ops.kernels.launching import Launch, cast, dense, planned, power_of_two, processors, view
from xpuify.ops.kernels.tiles import ConvTile, Tiles


def _is_packed(tensor: Tensor) -> bool:
    batch_stride, channel_stride, time_stride = tensor.stride()
    offsets = (batch_stride | channel_stride | tensor.shape[2]) * tensor.element_size()
    return time_stride == 1 and (offsets | tensor.data_ptr()) % 16 == 0


def _constants(conv: Conv, time_last: ConvTile, channels_last: ConvTile, *streamed: Tensor) -> dict[str, Any]:
    x = conv.x
    time = x.shape[2]
    if x.stride(1) == 1 or time == 1:
        (strips, steps, warps), rows, packed = channels_last, 1, False
    else:
        strips, steps, warps = time_last
        result = torch.empty_like(x, device="meta")
        packed = all(tensor.dtype == x.dtype and _is_packed(tensor) for tensor in (x, result, *streamed))
        steps = 16 // x.element_size() if packed else steps
        rows = min(strips, power_of_two(cdiv(time, steps)))
    shape = {"CHANNELS": strips // rows, "ROWS": rows, "STEPS": steps, "num_warps": warps}
    return shape | {"SILU": conv.silu, "WIDTH": conv.weight.shape[1], "PACKED": packed}


def _inputs(conv: Conv) -> tuple[Any, ...]:
    x, weight, bias, history, sequence, _ = conv
    return view(x), weight.contiguous(), dense(bias), view(history), dense(sequence)


@planned
def _plan_forward(tiles: Tiles, conv: Conv) -> tuple[Launch, tuple[int, ...]]:
    batch, channels, time = conv.x.shape
    constants = _constants(conv, tiles.conv_forward, tiles.conv_forward_channels_last)
    spans = cdiv(time, constants["ROWS"] * constants["STEPS"])
    programs = batch * spans * cdiv(channels, constants["CHANNELS"])
    return Launch(kernels.forward, programs, conv.x.device, constants), (channels, time, spans)


def forward(conv: Conv) -> tuple[Tensor]:
    launch, sizes = _plan_forward(conv)
    out = torch.empty_like(conv.x)
    launch(*_inputs(conv), *sizes, view(out))
    return (out,)


@planned
def _plan_backward(tiles: Tiles, conv: Conv, gradient: Tensor, with_history: bool) -> tuple[Launch, tuple[int, ...]]:
    """`with_history` changes an argument's type, so each value has its own launch."""
    (batch, channels, time), device = conv.x.shape, conv.x.device
    constants = _constants(conv, tiles.conv_backward, tiles.conv_backward_channels_last, gradient)
    per_span = batch * cdiv(channels, constants["CHANNELS"])
    tile_count = cdiv(time, constants["ROWS"] * constants["STEPS"])
    # Long spans leave fewer partial sums, as long as there are programs enough to fill the device.
    tiles_per_span = min(max(per_span * tile_count // (16 * processors(device)), 1), 16)
    spans = cdiv(tile_count, tiles_per_span)
    return Launch(kernels.backward, per_span * spans, device, constants), (channels, time, spans, tiles_per_span)


def backward(conv: Conv, _: Sequence[Tensor], gradient: Tensor, wanted: Collection[str]) -> dict[str, Tensor]:
    x, weight, bias, history = conv[:4]
    dhistory = torch.empty_like(history) if history is not None and "history" in wanted else None
    launch, sizes = _plan_backward(conv, gradient, dhistory is not None)
    (channels, width), rows = weight.shape, x.shape[0] * sizes[2]
    dx, partial_sums = torch.empty_like(x), x.new_empty((rows, channels * (width + 1)), dtype=torch.float32)
    launch(*_inputs(conv), *sizes, view(gradient), view(dx), view(dhistory), partial_sums)

    sums = partial_sums[0] if rows == 1 else partial_sums.sum(0)
    if bias is None or bias.dtype == weight.dtype:  # One conversion serves both.
        sums = cast(sums, weight.dtype)
    dweight, dbias = sums.split_with_sizes((channels * width, channels))
    gradients: dict[str, Any] = {"x": dx, "weight": dweight.view(channels, width), "bias": dbias, "history": dhistory}
    return {name: cast(gradients[name], getattr(conv, name).dtype) for name in wanted}

"""Launches the causal convolution kernels."""

from collections.abc import Collection, Sequence
from typing import Any

import torch
from torch import Tensor

from xpuify.ops.causal_conv1d import Conv
from xpuify.ops.kernels import tiles
from xpuify.ops.kernels.device import conv as kernels
from xpuify.ops.kernels.launching import ceil_div, dense, launch, power_of_two, processors, view


def _is_packed(tensor: Tensor) -> bool:
    batch_stride, channel_stride, time_stride = tensor.stride()
    offsets = (batch_stride | channel_stride | tensor.shape[2]) * tensor.element_size()
    return time_stride == 1 and (offsets | tensor.data_ptr()) % 16 == 0


def _constants(
    conv: Conv, time_last: tiles.ConvTile, channels_last: tiles.ConvTile, *streamed: Tensor
) -> dict[str, Any]:
    x = conv.x
    time = x.shape[2]
    if x.stride(1) == 1 or time == 1:
        (strips, steps, warps), rows, packed = channels_last, 1, False
    else:
        strips, steps, warps = time_last
        packed = all(tensor.dtype == x.dtype and _is_packed(tensor) for tensor in (x, *streamed))
        steps = 16 // x.element_size() if packed else steps
        rows = min(strips, power_of_two(ceil_div(time, steps)))
    shape = {"CHANNELS": strips // rows, "ROWS": rows, "STEPS": steps, "num_warps": warps}
    return shape | {"SILU": conv.silu, "WIDTH": conv.weight.shape[1], "PACKED": packed}


def _inputs(conv: Conv) -> tuple[Any, ...]:
    x, weight, bias, history, sequence, _ = conv
    return view(x), dense(weight), dense(bias), view(history), dense(sequence), x.shape[1], x.shape[2]


def forward(conv: Conv) -> tuple[Tensor]:
    (batch, channels, time), device = conv.x.shape, conv.x.device
    sizes = tiles.of(device)
    out = torch.empty_like(conv.x)
    constants = _constants(conv, sizes.conv_forward, sizes.conv_forward_channels_last, out)
    spans = ceil_div(time, constants["ROWS"] * constants["STEPS"])
    programs = batch * spans * ceil_div(channels, constants["CHANNELS"])
    launch(kernels.forward, programs, device, *_inputs(conv), spans, view(out), **constants)
    return (out,)


def backward(conv: Conv, _: Sequence[Tensor], gradient: Tensor, wanted: Collection[str]) -> dict[str, Tensor]:
    (batch, channels, time), device, width = conv.x.shape, conv.x.device, conv.weight.shape[1]
    sizes = tiles.of(device)
    dx = torch.empty_like(conv.x)
    constants = _constants(conv, sizes.conv_backward, sizes.conv_backward_channels_last, gradient, dx)
    per_span = batch * ceil_div(channels, constants["CHANNELS"])
    tile_count = ceil_div(time, constants["ROWS"] * constants["STEPS"])
    # Long spans leave fewer partial sums, as long as there are programs enough to fill the device.
    tiles_per_span = min(max(per_span * tile_count // (16 * processors(device)), 1), 16)
    spans = ceil_div(tile_count, tiles_per_span)
    dhistory = torch.empty_like(conv.history) if "history" in wanted and conv.history is not None else None
    partial_sums = torch.empty((batch * spans, channels * (width + 1)), dtype=torch.float32, device=device)
    results = view(dx), view(dhistory), partial_sums
    launch(
        kernels.backward,
        per_span * spans,
        device,
        *_inputs(conv),
        spans,
        tiles_per_span,
        view(gradient),
        *results,
        **constants,
    )
    sums = (partial_sums[0] if batch * spans == 1 else partial_sums.sum(0)).to(conv.weight.dtype)
    dweight, dbias = sums.split_with_sizes((channels * width, channels))
    gradients: dict[str, Any] = {"x": dx, "weight": dweight.view(channels, width), "bias": dbias, "history": dhistory}
    return {name: gradients[name].to(getattr(conv, name).dtype) for name in wanted}

"""Launches the selective scan kernels."""

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor

from xpuify.ops.kernels import tiles
from xpuify.ops.kernels.device import scan as kernels
from xpuify.ops.kernels.launching import ceil_div, dense, launch, power_of_two, processors, view
from xpuify.ops.selective_scan import Scan, allocate

SCRATCH_BYTES = 2 << 30  # Well under the 4 GB that Arc A-series allows one allocation.


class _Plan(NamedTuple):
    programs: int
    inputs: tuple[Any, ...]  # What every kernel takes after the series and maps, ending in the summaries.
    constants: dict[str, Any]


def _plan(scan: Scan, tile: tiles.ScanTile) -> _Plan:
    batch, channels, time = scan.u.shape
    _, groups, states, _ = scan.B.shape
    padded_states = power_of_two(states)
    per_program = min(max(tile.states // padded_states, 1), power_of_two(channels // groups), 32)
    programs = batch * groups * ceil_div(channels // groups, per_program)
    room = tile.programs_per_processor * processors(scan.u.device) // programs
    segments = min(room, time // tile.shortest_segment, 64)
    if segments < tile.fewest_segments:
        segments = 1
    segment_length = ceil_div(time, segments * 16) * 16
    segments = ceil_div(time, segment_length)
    A = scan.A.float().contiguous()
    summaries = A.new_empty((batch, segments, 3, channels, states)) if segments > 1 else None
    sizes = channels, groups, time, segments, segment_length
    inputs = A, dense(scan.delta_bias), sizes, summaries
    constants = {"N": states, "STATES": padded_states, "CHANNELS": per_program, "STEPS": tile.steps}
    return _Plan(programs * segments, inputs, constants | {"SOFTPLUS": scan.softplus, "num_warps": tile.warps})


def _views(*tensors: Tensor | None) -> tuple[Any, ...]:
    return tuple(view(tensor) for tensor in tensors if tensor is not None)


def forward(scan: Scan) -> tuple[Tensor, Tensor]:
    device = scan.u.device
    programs, inputs, constants = _plan(scan, tiles.of(device).scan_forward)
    out, last_state = allocate(scan)
    series, maps = _views(scan.u, scan.delta, scan.z), _views(scan.B, scan.C)
    if inputs[-1] is not None:
        launch(kernels.summarise, programs, device, series[:2], maps[:1], *inputs, None, None, **constants)
    launch(kernels.forward, programs, device, series, maps, *inputs, dense(scan.D), view(out), last_state, **constants)
    return out, last_state


def backward(scan: Scan, _: Sequence[Tensor], gradient: Tensor, wanted: Collection[str]) -> dict[str, Tensor]:
    device = scan.u.device
    programs, inputs, constants = _plan(scan, tiles.of(device).scan_backward)
    batch, groups, states, time = scan.B.shape
    channels, segmented = len(scan.A), inputs[-1] is not None
    floats: dict[str, Any] = {"dtype": torch.float32, "device": device}
    tile_count = ceil_div(time, constants["STEPS"])
    if batch > 1 and 4 * batch * tile_count * channels * states > SCRATCH_BYTES:
        return _backward_by_halves(scan, gradient, wanted)
    checkpoints = torch.empty((batch, tile_count, channels, states), **floats)
    scratch = checkpoints, torch.empty((batch, tile_count, channels), **floats) if segmented else None
    series, maps = _views(scan.u, scan.delta, gradient, scan.z), _views(scan.B, scan.C)
    summarised = (series, maps) if segmented else (series[:2], maps[:1])
    launch(kernels.summarise, programs, device, *summarised, *inputs, *scratch, **constants)

    du, ddelta = torch.empty_like(scan.u), torch.empty_like(scan.delta)
    dz = None if scan.z is None else torch.empty_like(scan.z)
    lengths = 2 * scan.B.numel(), channels * states, channels, channels
    dmaps, dA, dD, dbias = torch.zeros(sum(lengths), **floats).split_with_sizes(lengths)
    results = view(du), view(ddelta), view(dz), dmaps, dA
    launch(kernels.backward, programs, device, series, maps, *inputs, *scratch, dense(scan.D), *results, **constants)

    dmaps = dmaps.view(batch, groups, time, 2, states)
    dB, dC = dmaps.permute(3, 0, 1, 4, 2).to(scan.B.dtype, memory_format=torch.contiguous_format)
    gradients: dict[str, Any] = dict(
        zip(Scan._fields, (du, ddelta, dA.view(-1, states), dB, dC, dD, dz, dbias), strict=False)
    )
    return {name: gradients[name].to(getattr(scan, name).dtype) for name in wanted}


def _backward_by_halves(scan: Scan, gradient: Tensor, wanted: Collection[str]) -> dict[str, Tensor]:
    batched = {name: value for name, value in scan._asdict().items() if isinstance(value, Tensor) and value.dim() > 2}
    gradients = {name: torch.zeros_like(getattr(scan, name)) for name in wanted}
    middle = len(gradient) // 2
    for rows in (slice(middle), slice(middle, None)):
        half: dict[str, Any] = {name: tensor[rows] for name, tensor in batched.items()}
        for name, part in backward(scan._replace(**half), (), gradient[rows], wanted).items():
            gradients[name][rows if name in batched else slice(None)] += part
    return gradients

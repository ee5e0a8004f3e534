"""Launches the selective scan kernels."""

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor
from triton import cdiv

from xpuify.ops.kernels.device import scan as kernels
from xpuify.ops.kernels.launching import Launch, cast, dense, planned, power_of_two, processors, view
from xpuify.ops.kernels.tiles import ScanTile, Tiles
from xpuify.ops.selective_scan import Scan, allocate

SCRATCH_BYTES = 2 << 30  # Well under the 4 GB that Arc A-series allows one allocation.


class _Plan(NamedTuple):
    summarise: Launch
    finish: Launch
    sizes: tuple[int, ...]
    summaries: tuple[int, ...] | None  # Their shape, if time is cut into segments.
    checkpoints: tuple[int, int, int, int]  # Their shape.


def _plan(scan: Scan, tile: ScanTile, kernel: Any) -> _Plan:
    (batch, channels, time), device = scan.u.shape, scan.u.device
    _, groups, states, _ = scan.B.shape
    padded_states = power_of_two(states)
    per_program = min(max(tile.states // padded_states, 1), power_of_two(channels // groups), 32)
    programs = batch * groups * cdiv(channels // groups, per_program)
    room = tile.programs_per_processor * processors(device) // programs
    segments = min(room, time // tile.shortest_segment, 64)
    if segments < tile.fewest_segments:
        segments = 1
    segment_length = cdiv(time, segments * 16) * 16
    segments = cdiv(time, segment_length)
    shape = {"N": states, "STATES": padded_states, "CHANNELS": per_program, "STEPS": tile.steps}
    constants = shape | {"SOFTPLUS": scan.softplus, "num_warps": tile.warps}
    return _Plan(
        summarise=Launch(kernels.summarise, programs * segments, device, constants),
        finish=Launch(kernel, programs * segments, device, constants),
        sizes=(channels, groups, time, segments, segment_length),
        summaries=(batch, segments, 3, channels, states) if segments > 1 else None,
        checkpoints=(batch, cdiv(time, tile.steps), channels, states),
    )


@planned
def _plan_forward(tiles: Tiles, scan: Scan) -> _Plan:
    return _plan(scan, tiles.scan_forward, kernels.forward)


@planned
def _plan_backward(tiles: Tiles, scan: Scan, gradient: Tensor) -> _Plan:
    return _plan(scan, tiles.scan_backward, kernels.backward)


def _inputs(scan: Scan, plan: _Plan) -> tuple[Any, ...]:
    """What every kernel takes after the series and maps."""
    A = cast(scan.A, torch.float32).contiguous()
    return A, dense(scan.delta_bias), plan.sizes, plan.summaries and A.new_empty(plan.summaries)


def _views(*tensors: Tensor | None) -> tuple[Any, ...]:
    return tuple([(tensor, *tensor.stride()) for tensor in tensors if tensor is not None])


def forward(scan: Scan) -> tuple[Tensor, Tensor]:
    plan = _plan_forward(scan)
    out, last_state = allocate(scan)
    series, maps, inputs = _views(scan.u, scan.delta, scan.z), _views(scan.B, scan.C), _inputs(scan, plan)
    if plan.summaries:
        plan.summarise(series[:2], maps[:1], *inputs, None, None)
    plan.finish(series, maps, *inputs, dense(scan.D), view(out), last_state)
    return out, last_state


def backward(scan: Scan, _: Sequence[Tensor], gradient: Tensor, wanted: Collection[str]) -> dict[str, Tensor]:
    plan = _plan_backward(scan, gradient)
    batch, tile_count, channels, states = plan.checkpoints
    if batch > 1 and 4 * batch * tile_count * channels * states > SCRATCH_BYTES:
        return _backward_by_halves(scan, gradient, wanted)
    inputs = _inputs(scan, plan)
    A = inputs[0]
    scratch = A.new_empty(plan.checkpoints), plan.summaries and A.new_empty(plan.checkpoints[:3])
    series, maps = _views(scan.u, scan.delta, gradient, scan.z), _views(scan.B, scan.C)
    summarised = (series, maps) if plan.summaries else (series[:2], maps[:1])
    plan.summarise(*summarised, *inputs, *scratch)

    du, ddelta = torch.empty_like(scan.u), torch.empty_like(scan.delta)
    dz = None if scan.z is None else torch.empty_like(scan.z)
    lengths = 2 * scan.B.numel(), channels * states, channels, channels
    dmaps, dA, dD, dbias = A.new_zeros(sum(lengths)).split_with_sizes(lengths)
    plan.finish(series, maps, *inputs, *scratch, dense(scan.D), view(du), view(ddelta), view(dz), dmaps, dA)

    dmaps = dmaps.view(batch, *plan.sizes[1:3], 2, states).permute(3, 0, 1, 4, 2)
    shared_dtype = torch.promote_types(scan.B.dtype, scan.C.dtype)
    dB, dC = dmaps.to(shared_dtype, memory_format=torch.contiguous_format, copy=True).unbind()
    gradients: dict[str, Any] = dict(
        zip(Scan._fields, (du, ddelta, dA.view(-1, states), dB, dC, dD, dz, dbias), strict=False)
    )
    return {name: cast(gradients[name], getattr(scan, name).dtype) for name in wanted}


def _backward_by_halves(scan: Scan, gradient: Tensor, wanted: Collection[str]) -> dict[str, Tensor]:
    batched = {name: value for name, value in scan._asdict().items() if isinstance(value, Tensor) and value.dim() > 2}
    gradients = {name: torch.zeros_like(getattr(scan, name)) for name in wanted}
    middle = len(gradient) // 2
    for rows in (slice(middle), slice(middle, None)):
        half: dict[str, Any] = {name: tensor[rows] for name, tensor in batched.items()}
        for name, part in backward(scan._replace(**half), (), gradient[rows], wanted).items():
            gradients[name][rows if name in batched else slice(None)] += part
    return gradients

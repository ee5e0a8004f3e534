"""mamba-ssm's compiled module, on `xpuify.ops.selective_scan`. The rest of that package is Python, and is kept.

The original `fwd` also returns scratch for `bwd`: states along the way, and with `z` the output before the gate. This
`bwd` needs neither, so the first holds only the last state, and the second is empty.
"""

import torch
from torch import Tensor

from xpuify.ops.autograd import without_grad
from xpuify.ops.selective_scan import SELECTIVE_SCAN, Scan, check, selective_scan

__all__ = ["bwd", "fwd"]


@without_grad
def fwd(
    u: Tensor,
    delta: Tensor,
    A: Tensor,
    B: Tensor,
    C: Tensor,
    D: Tensor | None,
    z: Tensor | None,
    delta_bias: Tensor | None,
    delta_softplus: bool,
) -> list[Tensor]:
    out, last_state = selective_scan(Scan(u, delta, A, _map(B, A), _map(C, A), D, z, delta_bias, delta_softplus))
    states = last_state.unsqueeze(2).repeat_interleave(2, 3)  # Callers read states[:, :, -1, 1::2].
    return [out, states] if z is None else [out.new_empty(0), states, out]


@without_grad
def bwd(
    u: Tensor,
    delta: Tensor,
    A: Tensor,
    B: Tensor,
    C: Tensor,
    D: Tensor | None,
    z: Tensor | None,
    delta_bias: Tensor | None,
    dout: Tensor,
    x: Tensor | None,
    out: Tensor | None,
    dz: Tensor | None,
    delta_softplus: bool,
    recompute_out_z: bool,
) -> list[Tensor | None]:
    scan = Scan(u, delta, A, _map(B, A), _map(C, A), D, z, delta_bias, delta_softplus)
    check(scan)
    wanted = [name for name, value in zip(Scan._fields, scan[:8], strict=False) if value is not None]
    gradients = SELECTIVE_SCAN.gradients(scan, (), dout, wanted)
    gradients["B"], gradients["C"] = _as_given(gradients["B"], B), _as_given(gradients["C"], C)
    results = [gradients.get(name) for name in ("u", "delta", "A", "B", "C", "D", "delta_bias")]
    if z is not None:
        results.append(gradients["z"] if dz is None else dz.copy_(gradients["z"]))
    if recompute_out_z:
        results.append(SELECTIVE_SCAN(scan)[0])
    return results


def _map(given: Tensor, A: Tensor) -> Tensor:
    """B and C come as (channels, states), or vary with time; then complex values come as pairs of reals."""
    if given.dim() == 2:
        return given[None, :, :, None]
    return torch.view_as_complex(torch.unflatten(given.float().contiguous(), -1, (-1, 2))) if A.is_complex() else given


def _as_given(gradient: Tensor, given: Tensor) -> Tensor:
    if gradient.is_complex() and not given.is_complex():
        gradient = torch.view_as_real(gradient).to(given.dtype)
    return gradient if gradient.shape == given.shape else gradient.reshape(given.shape)

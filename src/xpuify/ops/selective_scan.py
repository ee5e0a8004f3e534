"""Mamba's selective scan: a linear recurrence whose step size, input map and output map change with time."""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from xpuify.ops import kernels
from xpuify.ops.autograd import Differentiation, Outputs
from xpuify.ops.dispatch import Operation, accumulator, compiles_triton, expect_one_device, expect_shape
from xpuify.ops.errors import ContractError

CHUNK_ELEMENTS = 1 << 20  # States held at once by the plain-torch implementation.


class Scan(NamedTuple):
    """With dt = softplus(delta + delta_bias): h[t] = exp(dt[t] A) h[t-1] + dt[t] B[t] u[t], from h = 0.

    The outputs are (C[t] . h[t] + D u[t]) silu(z[t]), in the dtype and layout of `delta`, and the last h, which takes
    no gradient. If A is complex, twice the real part of C . h is used. Arithmetic is in float32 at least. Any strides
    will do, and any axis may be empty. Work is ordered on the current stream, and the host never waits.
    """

    u: Tensor  # (batch, channels, time)
    delta: Tensor  # As u.
    A: Tensor  # (channels, states)
    B: Tensor  # (batch or 1, groups, states, time or 1); consecutive channels share a group.
    C: Tensor  # As B, with groups of its own.
    D: Tensor | None = None  # (channels,)
    z: Tensor | None = None  # As u.
    delta_bias: Tensor | None = None  # (channels,)
    softplus: bool = False


def selective_scan(scan: Scan) -> Outputs:
    check(scan)
    return SELECTIVE_SCAN(scan)


def check(scan: Scan) -> None:
    if scan.u.dim() != 3 or scan.A.dim() != 2:
        raise ContractError("`u` must be (batch, channels, time), and `A` (channels, states)")
    (batch, channels, time), states = scan.u.shape, scan.A.shape[1]
    expect_one_device(*scan[:8])
    expect_shape("delta", scan.delta, batch, channels, time)
    expect_shape("z", scan.z, batch, channels, time)
    expect_shape("A", scan.A, channels, states)
    expect_shape("D", scan.D, channels)
    expect_shape("delta_bias", scan.delta_bias, channels)
    for name, shape in (("B", scan.B.shape), ("C", scan.C.shape)):
        fits = len(shape) == 4 and shape[0] in (1, batch) and shape[2] == states and shape[3] in (1, time)
        if not fits or channels % max(shape[1], 1):
            raise ContractError(
                f"`{name}` must be ({batch}, a divisor of {channels}, {states}, {time}), not {tuple(shape)}"
            )


def reference(scan: Scan) -> Outputs:
    u, delta, A, B, C, D, z, delta_bias, softplus = scan
    batch, channels, time = u.shape
    B, C = (m.repeat_interleave(channels // m.shape[1], 1).expand(batch, -1, -1, time) for m in (B, C))
    dt = delta if delta_bias is None else delta + delta_bias[:, None]
    dt = functional.softplus(dt) if softplus else dt
    state, out = A.new_zeros(batch, *A.shape), torch.zeros_like(u)
    for t in range(time):
        state = torch.exp(dt[..., t, None] * A) * state + (dt * u)[..., t, None] * B[..., t]
        y = (state * C[..., t]).sum(-1)
        out[..., t] = 2 * y.real if y.is_complex() else y
    out = out if D is None else out + D[:, None] * u
    return out if z is None else out * functional.silu(z), state.detach()


def allocate(scan: Scan) -> Outputs:
    state_dtype = torch.promote_types(accumulator(scan.u.dtype), scan.A.dtype)
    return torch.empty_like(scan.delta), scan.u.new_empty((scan.u.shape[0], *scan.A.shape), dtype=state_dtype)


class _Chunks:
    """The scan in plain torch, a chunk of time at once. Tensors are (time, batch, channels[, states])."""

    def __init__(self, scan: Scan) -> None:
        self.scan = scan
        self.dtype = accumulator(scan.u.dtype)
        self.u = self.time_major(scan.u)
        self.raw_dt = self.time_major(scan.delta) + (0 if scan.delta_bias is None else scan.delta_bias)
        self.dt = functional.softplus(self.raw_dt) if scan.softplus else self.raw_dt
        self.start = allocate(scan)[1].zero_()
        self.A = scan.A.to(self.start.dtype)
        time = len(self.u)
        self.B, self.C = (
            m.permute(3, 0, 1, 2).to(self.A.dtype).contiguous().expand(time, -1, -1, -1) for m in scan[3:5]
        )
        # At least the square root of the length, so that the states kept between chunks stay few too.
        length = max(CHUNK_ELEMENTS // max(self.start.numel(), 1), int(time**0.5), 1)
        self.spans = [slice(first, first + length) for first in range(0, time, length)]

    def time_major(self, tensor: Tensor) -> Tensor:
        return tensor.permute(2, 0, 1).to(self.dtype).contiguous()

    def per_channel(self, grouped: Tensor) -> Tensor:
        groups = grouped.shape[2]
        return grouped if groups == 1 else grouped.repeat_interleave(len(self.A) // groups, 2)

    def advance(self, span: slice, state: Tensor) -> tuple[Tensor, Tensor]:
        """The decay, and the state after each step."""
        decay = (self.dt[span, ..., None] * self.A).exp_()
        states = (self.dt[span] * self.u[span])[..., None] * self.per_channel(self.B[span])
        for step_decay, step_state in zip(decay, states, strict=True):
            state = step_state.addcmul_(step_decay, state)
        return decay, states

    def sweep(self) -> Iterator[tuple[slice, Tensor, Tensor]]:
        """Each span, with the state before it and the states in it."""
        state = self.start
        for span in self.spans:
            states = self.advance(span, state)[1]
            yield span, state, states
            state = states[-1].clone()

    def read_out(self, span: slice, states: Tensor) -> Tensor:
        y = (states * self.per_channel(self.C[span])).sum(-1)
        y = 2 * y.real if y.is_complex() else y
        return y if self.scan.D is None else y + self.scan.D * self.u[span]


def _chunked_forward(scan: Scan) -> Outputs:
    chunks = _Chunks(scan)
    out, last_state = allocate(scan)
    last_state.zero_()
    y = torch.empty_like(chunks.u)
    for span, _, states in chunks.sweep():
        y[span] = chunks.read_out(span, states)
        last_state.copy_(states[-1])
    if scan.z is not None:
        y *= functional.silu(chunks.time_major(scan.z))
    return out.copy_(y.permute(1, 2, 0)), last_state


def _chunked_backward(scan: Scan, _: Sequence[Tensor], gradient: Tensor, wanted: Collection[str]) -> dict[str, Tensor]:
    chunks = _Chunks(scan)
    u, dt, A = chunks.u, chunks.dt, chunks.A
    dout = chunks.time_major(gradient)
    z = None if scan.z is None else chunks.time_major(scan.z)
    dy = dout if z is None else dout * functional.silu(z)
    y, du, ddt = (torch.empty_like(u) for _ in range(3))
    dA, carried = torch.zeros_like(A), chunks.start
    dB, dC = (A.new_zeros(m.shape).permute(3, 0, 1, 2) for m in (scan.B, scan.C))

    def add_to_groups(total: Tensor, span: slice, per_channel: Tensor) -> None:
        part = total if len(total) == 1 else total[span]
        part += torch.unflatten(per_channel, 2, (total.shape[2], -1)).sum(3).sum_to_size(part.shape)

    for span, before in reversed([(span, before) for span, before, _ in chunks.sweep()]):
        decay, states = chunks.advance(span, before)
        y[span] = chunks.read_out(span, states)
        weight = dy[span, ..., None] * (2 if A.is_complex() else 1)
        adjoint = weight * chunks.per_channel(chunks.C[span]).conj()
        for step in reversed(range(len(adjoint))):
            carried = adjoint[step].add_(carried) * decay[step].conj()
        dlog_decay = adjoint * (decay * torch.cat([before[None], states[:-1]])).conj()
        ddrive = (adjoint * chunks.per_channel(chunks.B[span]).conj()).sum(-1).real
        du[span] = ddrive * dt[span]
        ddt[span] = ddrive * u[span] + (dlog_decay * A.conj()).sum(-1).real
        dA += (dlog_decay * dt[span, ..., None]).sum((0, 1))
        add_to_groups(dB, span, adjoint * (dt[span] * u[span])[..., None])
        add_to_groups(dC, span, weight * states.conj())

    ddelta = ddt * chunks.raw_dt.sigmoid() if scan.softplus else ddt
    by_time = {"u": du if scan.D is None else du + dy * scan.D, "delta": ddelta, "B": dB, "C": dC}
    if z is not None:
        by_time["z"] = dout * y * z.sigmoid() * (1 + z * (1 - z.sigmoid()))
    gradients = {"A": dA, "D": (dy * u).sum((0, 1)), "delta_bias": ddelta.sum((0, 1))}
    gradients |= {name: value.movedim(0, -1) for name, value in by_time.items()}
    return {name: _like(getattr(scan, name), gradients[name]) for name in wanted}


def _like(argument: Tensor, gradient: Tensor) -> Tensor:
    return torch.empty_like(argument).copy_(gradient if argument.is_complex() else gradient.real)


def _suits_triton(scan: Scan) -> bool:
    batch, _, time = scan.u.shape
    shape = scan.B.shape
    return (
        shape == scan.C.shape
        and (shape[0], shape[3]) == (batch, time)
        and 0 < shape[2] <= 256
        and kernels.accepts(*scan[:5])
        and not torch.are_deterministic_algorithms_enabled()  # Gradients are summed by atomic additions.
    )


SELECTIVE_SCAN = Operation("selective_scan", reference, Differentiation("selective_scan", Scan, allocate))
SELECTIVE_SCAN.register(
    "chunked",
    _chunked_forward,
    backward=_chunked_backward,
    caveat="plain torch, with one small operation per time step",
)
SELECTIVE_SCAN.register(
    "triton",
    kernels.lazy("scan", "forward"),
    backward=kernels.lazy("scan", "backward"),
    when=_suits_triton,
    devices=compiles_triton,
)

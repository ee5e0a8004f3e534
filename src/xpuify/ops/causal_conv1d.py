"""The short depthwise causal convolution in front of Mamba's scan, over a sequence or a few steps at a time."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from xpuify.ops import kernels
from xpuify.ops.autograd import Differentiation, Outputs
from xpuify.ops.dispatch import Operation, accumulator, compiles_triton, expect_one_device, expect_shape
from xpuify.ops.errors import ContractError


class Conv(NamedTuple):
    """out[t] = bias + the sum over k of weight[k] x[t - (width - 1) + k], then SiLU if asked.

    The output has the dtype and layout of `x`. Arithmetic is in float32 at least. Any strides will do, and any axis
    may be empty. Gradients are deterministic. Work is ordered on the current stream, and the host never waits.
    """

    x: Tensor  # (batch, channels, time)
    weight: Tensor  # (channels, width)
    bias: Tensor | None = None  # (channels,)
    history: Tensor | None = None  # (batch, channels, width - 1): the steps before x, part of its first sequence.
    sequence: Tensor | None = None  # (batch, time): a step sees only steps of its own number; negative ones give 0.
    silu: bool = False


def causal_conv1d(conv: Conv) -> Tensor:
    check(conv)
    return CAUSAL_CONV1D(conv)[0]


def check(conv: Conv) -> None:
    if conv.x.dim() != 3 or conv.weight.dim() != 2 or conv.weight.shape[1] == 0:
        raise ContractError("`x` must be (batch, channels, time), and `weight` (channels, width)")
    (batch, channels, time), width = conv.x.shape, conv.weight.shape[1]
    expect_one_device(*conv[:5])
    expect_shape("weight", conv.weight, channels, width)
    expect_shape("bias", conv.bias, channels)
    expect_shape("initial_states", conv.history, batch, channels, width - 1)
    expect_shape("seq_idx", conv.sequence, batch, time)


def final_history(conv: Conv) -> Tensor:
    """The `history` with which the steps after `x` go on."""
    time, kept = conv.x.shape[2], conv.weight.shape[1] - 1
    return (conv.x[..., time - kept :] if time >= kept else _extended(conv)[..., time:]).clone()


def reference(conv: Conv) -> Outputs:
    x, weight, bias, history, sequence, silu = conv
    width = weight.shape[1]
    out = torch.zeros_like(x) + (0 if bias is None else bias[:, None])
    for t in range(x.shape[2]):
        for tap, source in enumerate(range(t - width + 1, t + 1)):
            if source >= 0 or history is not None:
                term = weight[:, tap] * (x if source >= 0 or history is None else history)[..., source]
                same = 1 if sequence is None else (sequence[:, max(source, 0)] == sequence[:, t])[:, None]
                out[..., t] += term * same
    out = out if sequence is None else out * (sequence >= 0)[:, None]
    return (functional.silu(out) if silu else out,)


def allocate(conv: Conv) -> Outputs:
    return (torch.empty_like(conv.x),)


def _extended(conv: Conv) -> Tensor:
    if conv.history is None:
        return functional.pad(conv.x, (conv.weight.shape[1] - 1, 0))
    return torch.cat([conv.history.to(conv.x.dtype), conv.x], 2)


def _seen(conv: Conv, tap: int, values: Tensor) -> Tensor:
    """`values`, but zero at the steps from which this tap reaches into another sequence."""
    if conv.sequence is None:
        return values
    steps = torch.arange(values.shape[2], device=values.device)
    source = conv.sequence[:, (steps - (conv.weight.shape[1] - 1 - tap)).clamp(min=0)]
    return values.where((source == conv.sequence)[:, None], 0)


def _before_activation(conv: Conv, extended: Tensor) -> Tensor:
    total = torch.zeros_like(conv.x, dtype=accumulator(conv.x.dtype))
    for tap, weight in enumerate(conv.weight.unbind(1)):
        total.addcmul_(_seen(conv, tap, extended[..., tap : tap + total.shape[2]]), weight[:, None])
    if conv.bias is not None:
        total += conv.bias[:, None]
    return total if conv.sequence is None else total.masked_fill_(conv.sequence[:, None] < 0, 0)


def _shifted_forward(conv: Conv) -> Outputs:
    total = _before_activation(conv, _extended(conv))
    return ((functional.silu(total) if conv.silu else total).to(conv.x.dtype),)


def _shifted_backward(conv: Conv, _: Sequence[Tensor], gradient: Tensor, wanted: Collection[str]) -> dict[str, Tensor]:
    extended, time = _extended(conv), conv.x.shape[2]
    dtotal = gradient.to(accumulator(conv.x.dtype))
    if conv.silu:
        dtotal = torch.ops.aten.silu_backward(dtotal, _before_activation(conv, extended))
    if conv.sequence is not None:
        dtotal = dtotal.masked_fill(conv.sequence[:, None] < 0, 0)
    dextended, dweight = torch.zeros_like(extended, dtype=dtotal.dtype), torch.empty_like(conv.weight)
    for tap, weight in enumerate(conv.weight.unbind(1)):
        seen = _seen(conv, tap, dtotal)
        dextended[..., tap : tap + time].addcmul_(seen, weight[:, None])
        dweight[:, tap] = (seen * extended[..., tap : tap + time]).sum((0, 2))
    dhistory, dx = dextended.tensor_split([conv.weight.shape[1] - 1], 2)
    gradients = {"x": dx, "weight": dweight, "bias": dtotal.sum((0, 2)), "history": dhistory}
    return {name: torch.empty_like(getattr(conv, name)).copy_(gradients[name]) for name in wanted}


CAUSAL_CONV1D = Operation("causal_conv1d", reference, Differentiation("causal_conv1d", Conv, allocate))
CAUSAL_CONV1D.register(
    "shifted", _shifted_forward, backward=_shifted_backward, caveat="plain torch, with one pass over memory per tap"
)
CAUSAL_CONV1D.register(
    "triton",
    kernels.lazy("conv", "forward"),
    backward=kernels.lazy("conv", "backward"),
    when=lambda conv: 2 <= conv.weight.shape[1] <= 4 and kernels.accepts(conv.x, conv.weight),
    devices=compiles_triton,
)


@torch.no_grad()
def advance(conv: Conv, state: Tensor, positions: Tensor | None = None, rows: Tensor | None = None) -> Tensor:
    """Convolve the next steps, taking the history from `state` (rows, channels, length), which is updated in place.

    With `positions`, the state is a ring, written from `positions % length`; without, its newest step is last.
    `rows` names each batch entry's row of the state; a negative one gives zeros and writes nothing.
    There is no gradient.
    """
    check(conv)
    (batch, channels, time), kept, length = conv.x.shape, conv.weight.shape[1] - 1, state.shape[-1]
    expect_shape("conv_state", state, batch if rows is None else len(state), channels, max(length, kept))
    expect_shape("cache_seqlens", positions, batch)
    expect_shape("conv_state_indices", rows, batch)
    before = state if rows is None else state[rows.clamp(min=0)]
    if positions is not None:
        oldest_first = (positions[:, None, None] + torch.arange(length, device=state.device)) % length
        oldest_first = oldest_first.expand(-1, channels, -1)
        before = before.gather(2, oldest_first)
    out = CAUSAL_CONV1D(conv._replace(history=before[..., length - kept :]))[0]
    after = torch.cat([before, conv.x], 2)[..., time:].to(state.dtype)
    if positions is not None:
        after = torch.empty_like(after).scatter_(2, (oldest_first + time) % length, after)
    if rows is None:
        state.copy_(after)
        return out
    # Without waiting for the device, padding cannot be dropped; it repeats the write of a live entry instead.
    live = rows >= 0
    writer = torch.where(live, torch.arange(batch, device=rows.device), rows.argmax())
    state[rows[writer].clamp(min=0)] = torch.where(live.any(), after[writer], state[:1])
    return out.where(live[:, None, None], 0)

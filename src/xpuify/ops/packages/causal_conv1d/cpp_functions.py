"""The forward and backward passes by themselves, which mamba-ssm calls from autograd functions of its own."""

from torch import Tensor

from xpuify.ops.autograd import without_grad
from xpuify.ops.causal_conv1d import CAUSAL_CONV1D, Conv, advance, causal_conv1d, check, final_history

__all__ = ["causal_conv1d_bwd_function", "causal_conv1d_fwd_function", "causal_conv1d_update_function"]


@without_grad
def causal_conv1d_fwd_function(
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None,
    seq_idx: Tensor | None,
    initial_states: Tensor | None,
    final_states_out: Tensor | None,
    silu_activation: bool,
) -> Tensor:
    conv = Conv(x, weight, bias, initial_states, seq_idx, silu_activation)
    out = causal_conv1d(conv)
    if final_states_out is not None:
        final_states_out.copy_(final_history(conv))
    return out


@without_grad
def causal_conv1d_bwd_function(
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None,
    dout: Tensor,
    seq_idx: Tensor | None,
    initial_states: Tensor | None,
    dfinal_states: Tensor | None,
    dx: Tensor | None,
    return_dinitial_states: bool,
    silu_activation: bool,
) -> tuple[Tensor, Tensor, Tensor | None, Tensor | None]:
    time, kept = x.shape[2], weight.shape[1] - 1
    if return_dinitial_states and initial_states is None:
        initial_states = x.new_zeros(*x.shape[:2], kept)
    conv = Conv(x, weight, bias, initial_states, seq_idx, silu_activation)
    check(conv)
    wanted = ["x", "weight"] + ["bias"] * (bias is not None) + ["history"] * return_dinitial_states
    gradients = CAUSAL_CONV1D.gradients(conv, (), dout, wanted)
    if dfinal_states is not None:
        from_x = min(time, kept)
        gradients["x"][..., time - from_x :] += dfinal_states[..., kept - from_x :]
        if return_dinitial_states:
            gradients["history"][..., from_x:] += dfinal_states[..., : kept - from_x]
    dx = gradients["x"] if dx is None else dx.copy_(gradients["x"])
    return dx, gradients["weight"], gradients.get("bias"), gradients.get("history")


def causal_conv1d_update_function(
    x: Tensor,
    conv_state: Tensor,
    weight: Tensor,
    bias: Tensor | None,
    silu_activation: bool,
    cache_seqlens: Tensor | None,
    conv_state_indices: Tensor | None,
) -> Tensor:
    return advance(Conv(x, weight, bias, silu=silu_activation), conv_state, cache_seqlens, conv_state_indices)

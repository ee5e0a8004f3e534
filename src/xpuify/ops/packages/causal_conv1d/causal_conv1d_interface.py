from torch import Tensor

from xpuify.ops.causal_conv1d import Conv, advance, causal_conv1d, final_history
from xpuify.ops.errors import ContractError, UnsupportedError

__all__ = ["causal_conv1d_fn", "causal_conv1d_ref", "causal_conv1d_update", "causal_conv1d_update_ref"]


def causal_conv1d_fn(
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    seq_idx: Tensor | None = None,
    initial_states: Tensor | None = None,
    return_final_states: bool = False,
    final_states_out: Tensor | None = None,
    activation: str | None = None,
) -> Tensor | tuple[Tensor, Tensor]:
    conv = Conv(x, weight, bias, initial_states, seq_idx, _is_silu(activation))
    if not return_final_states:
        return causal_conv1d(conv)
    if seq_idx is not None:
        raise ContractError("`seq_idx` leaves no single final state; use causal_conv1d_varlen_states")
    if final_states_out is None:
        return causal_conv1d(conv), final_history(conv)
    if initial_states is not None:  # Often the very buffer that is about to be written.
        conv = conv._replace(history=initial_states.clone())
    return causal_conv1d(conv), final_states_out.copy_(final_history(conv))


def causal_conv1d_ref(
    x: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    initial_states: Tensor | None = None,
    return_final_states: bool = False,
    final_states_out: Tensor | None = None,
    activation: str | None = None,
    seq_idx: Tensor | None = None,
) -> Tensor | tuple[Tensor, Tensor]:
    return causal_conv1d_fn(x, weight, bias, seq_idx, initial_states, return_final_states, final_states_out, activation)


def causal_conv1d_update(
    x: Tensor,
    conv_state: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    activation: str | None = None,
    cache_seqlens: Tensor | None = None,
    conv_state_indices: Tensor | None = None,
) -> Tensor:
    conv = Conv(x[..., None] if x.dim() == 2 else x, weight, bias, silu=_is_silu(activation))
    out = advance(conv, conv_state, cache_seqlens, conv_state_indices)
    return out[..., 0] if x.dim() == 2 else out


causal_conv1d_update_ref = causal_conv1d_update


def _is_silu(activation: str | None) -> bool:
    if activation not in (None, "silu", "swish"):
        raise UnsupportedError(f"`activation` must be None, 'silu' or 'swish', not {activation!r}")
    return activation is not None

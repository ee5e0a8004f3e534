import torch
from torch import Tensor

__all__ = ["causal_conv1d_varlen_states", "causal_conv1d_varlen_states_ref"]


def causal_conv1d_varlen_states(x: Tensor, cu_seqlens: Tensor, state_len: int) -> Tensor:
    """The last `state_len` tokens of each packed sequence, as (sequences, channels, state_len), zeros first."""
    tokens = cu_seqlens[1:, None] + torch.arange(-state_len, 0, device=x.device)
    return x[tokens.clamp(min=0)].where((tokens >= cu_seqlens[:-1, None])[..., None], 0).transpose(1, 2)


causal_conv1d_varlen_states_ref = causal_conv1d_varlen_states

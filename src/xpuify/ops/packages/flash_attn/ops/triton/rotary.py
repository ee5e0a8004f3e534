import torch
from torch import Tensor

from xpuify.ops.errors import ContractError
from xpuify.ops.rotary import Rotary, rotary

__all__ = ["apply_rotary"]


def apply_rotary(
    x: Tensor,
    cos: Tensor,
    sin: Tensor,
    seqlen_offsets: Tensor | int = 0,
    cu_seqlens: Tensor | None = None,
    max_seqlen: int | None = None,
    interleaved: bool = False,
    inplace: bool = False,
    conjugate: bool = False,
) -> Tensor:
    """The original is a bare kernel, which autograd does not see; callers supply the gradient."""
    with torch.no_grad():
        positions = token_positions(x, len(cos), seqlen_offsets, cu_seqlens)
        out = rotary(Rotary(x, cos[positions], -sin[positions] if conjugate else sin[positions], interleaved))
    return overwrite(x, out) if inplace else out


def token_positions(x: Tensor, known: int, offsets: Tensor | int, cu_seqlens: Tensor | None) -> Tensor | slice:
    if cu_seqlens is not None:
        tokens = torch.arange(len(x), device=x.device)
        sequence = torch.searchsorted(cu_seqlens[1:-1], tokens, right=True)
        positions = tokens - cu_seqlens[sequence] + (offsets[sequence] if isinstance(offsets, Tensor) else offsets)
        return positions.where(tokens < cu_seqlens[-1], 0)
    if isinstance(offsets, Tensor):
        return offsets[:, None] + torch.arange(x.shape[1], device=x.device)
    if offsets + x.shape[1] > known:
        raise ContractError(f"`cos` and `sin` hold {known} positions, and {offsets + x.shape[1]} are needed")
    return slice(offsets, offsets + x.shape[1])


def overwrite(x: Tensor, out: Tensor) -> Tensor:
    """Unseen by autograd, as in the original, so that leaves and views can be overwritten too."""
    x.data.copy_(out.detach())
    return out if out.requires_grad else x

"""Attention over a cache of keys and values, as in decoding. With Triton, the host never waits for the device."""

from typing import NamedTuple

import torch
from torch import Tensor

from xpuify.ops.attention import Attention, attention
from xpuify.ops.autograd import Outputs, without_grad
from xpuify.ops.errors import ContractError
from xpuify.ops.rotary import Rotary, rotary


class Appended(NamedTuple):
    """New keys and values, written at each sequence's end. With `cos` and `sin`, q and the new keys are turned."""

    k: Tensor  # (sequences, tokens, key heads, size)
    v: Tensor
    cos: Tensor | None  # (positions, pairs)
    sin: Tensor | None
    interleaved: bool
    positions: Tensor | None = None  # Of the first new token, if not its place in the cache.


@without_grad
def attend_to_cache(a: Attention, lengths: Tensor | int | None, new: Appended | None) -> Outputs:
    """`a.k` and `a.v` are the cache, of which `lengths` tokens are filled; None means all. There is no gradient."""
    sequences = a.sequences()
    if a.pages is None and a.k.shape[0] != sequences:
        a = a._replace(k=a.k[:sequences], v=a.v[:sequences])
    if new is not None:
        if lengths is None:
            raise ContractError("`cache_seqlens` must say where the new keys and values go")
        a, lengths = _append(a, lengths, new), lengths + new.k.shape[1]
    if isinstance(lengths, int) and a.is_dense():
        if not 0 <= lengths <= a.k.shape[1]:
            raise ContractError(f"the cache holds {a.k.shape[1]} tokens, so {lengths} cannot be filled")
        a = a._replace(k=a.k[:, :lengths], v=a.v[:, :lengths])
    elif lengths is not None:
        a = a._replace(k_end=_per_sequence(lengths, a))
    single_token = a.q.shape[1] == 1 and a.q_begin is None and a.alibi is None and a.left < 0
    shares_keys = a.q.shape[2] > a.k.shape[2] > 0 and a.q.shape[2] % a.k.shape[2] == 0
    return _attend_by_groups(a) if single_token and shares_keys else attention(a)


def _per_sequence(value: Tensor | int, a: Attention) -> Tensor:
    return value if isinstance(value, Tensor) else torch.full((a.sequences(),), value, device=a.q.device)


def _append(a: Attention, lengths: Tensor | int, new: Appended) -> Attention:
    device, page_size, k = a.q.device, a.k.shape[1], new.k
    capacity = page_size * (1 if a.pages is None else a.pages.shape[1])
    if isinstance(lengths, int) and lengths + k.shape[1] > capacity:
        raise ContractError(f"the cache holds {capacity} tokens, too few for {lengths} and {k.shape[1]} more")
    ends, steps = _per_sequence(lengths, a)[:, None], torch.arange(k.shape[1], device=device)
    if new.cos is not None and new.sin is not None:
        first = ends if new.positions is None else new.positions[:, None]
        # Queries that no mask tells apart all stand at the first new position.
        asking = first + torch.arange(a.q.shape[1], device=device) if max(a.left, a.right) >= 0 else first
        a = a._replace(q=rotary(Rotary(a.q, new.cos[asking], new.sin[asking], new.interleaved)))
        k = rotary(Rotary(k, new.cos[first + steps], new.sin[first + steps], new.interleaved))
    slots = ends + steps
    if a.pages is None:
        rows = torch.arange(len(k), device=device)[:, None]
    else:
        rows, slots = a.pages.gather(1, slots // page_size), slots % page_size
    a.k[rows, slots], a.v[rows, slots] = k, new.v
    return a


def _attend_by_groups(a: Attention) -> Outputs:
    """The heads that share keys become the queries of one head, so that the cache is read once."""
    batch, _, heads, size = a.q.shape
    q = a.q.reshape(batch, a.k.shape[2], heads // a.k.shape[2], size).transpose(1, 2)
    outputs = attention(a._replace(q=q, right=-1))
    out = outputs[0].transpose(1, 2).reshape(batch, 1, heads, a.v.shape[3])
    return (out, outputs[1].reshape(batch, heads, 1)) if a.with_lse else (out,)

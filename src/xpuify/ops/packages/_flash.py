"""What flash-attn 2 and 3 share: turning their arguments into `Attention`, and its results into theirs."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from xpuify.ops.attention import Attention
from xpuify.ops.attention.cache import Appended
from xpuify.ops.attention.packed import Packed, packed_attention
from xpuify.ops.errors import ContractError


def describe(
    q: Tensor,
    k: Tensor,
    v: Tensor,
    softmax_scale: float | None,
    causal: bool,
    window_size: Sequence[int],
    softcap: float,
    alibi_slopes: Tensor | None = None,
    *,
    deterministic: bool = False,
    with_lse: bool = False,
    **fields: Any,
) -> Attention:
    return Attention(
        q,
        k,
        v,
        alibi=alibi_slopes[None] if alibi_slopes is not None and alibi_slopes.dim() == 1 else alibi_slopes,
        scale=q.shape[-1] ** -0.5 if softmax_scale is None else float(softmax_scale),
        left=int(window_size[0]),
        right=0 if causal else int(window_size[1]),
        softcap=float(softcap),
        # Of the implementations here, those that give the log-sum-exp also have deterministic gradients.
        with_lse=with_lse or (deterministic and torch.is_grad_enabled()),
        **fields,
    )


def attend_packed(
    q: Tensor,
    k: Tensor,
    v: Tensor,
    cu_seqlens_q: Tensor,
    cu_seqlens_k: Tensor,
    max_seqlen_q: Tensor | int,
    max_seqlen_k: Tensor | int,
    softmax_scale: float | None,
    causal: bool,
    window_size: Sequence[int],
    softcap: float,
) -> Tensor:
    """The usual call with sequences of varying length. Its gradients are always deterministic."""
    scale = q.shape[-1] ** -0.5 if softmax_scale is None else float(softmax_scale)
    rules = scale, int(window_size[0]), 0 if causal else int(window_size[1]), float(softcap)
    return packed_attention(Packed(q, k, v, cu_seqlens_q, cu_seqlens_k, *rules, int(max_seqlen_q), int(max_seqlen_k)))


def packed(
    a: Attention,
    cu_seqlens_q: Tensor,
    cu_seqlens_k: Tensor,
    max_seqlen_q: Tensor | int,
    max_seqlen_k: Tensor | int,
    seqused_q: Tensor | None = None,
    seqused_k: Tensor | None = None,
) -> Attention:
    """For tensors of (tokens, heads, size), which hold their sequences end to end."""
    k_begin, k_end = _bounds(cu_seqlens_k, seqused_k)
    a = packed_queries(a, cu_seqlens_q, max_seqlen_q, seqused_q)._replace(longest_k=int(max_seqlen_k))
    if a.pages is not None:
        return a._replace(k_end=k_end - k_begin)
    return a._replace(k=a.k[None], v=a.v[None], k_begin=k_begin, k_end=k_end)


def packed_queries(a: Attention, cu_seqlens: Tensor, longest: Tensor | int, used: Tensor | None = None) -> Attention:
    if a.q.dim() != 3:
        raise ContractError(f"packed queries must be (tokens, heads, size), not {tuple(a.q.shape)}")
    begin, end = _bounds(cu_seqlens, used)
    return a._replace(q=a.q[None], q_begin=begin, q_end=end, longest_q=int(longest))


def _bounds(cu_seqlens: Tensor, used: Tensor | None) -> tuple[Tensor, Tensor]:
    begin = cu_seqlens[:-1]
    return begin, cu_seqlens[1:] if used is None else begin + used


def cache_pages(table: Tensor | None, cache_batch_idx: Tensor | None) -> Tensor | None:
    """Choosing a row of the cache is paging with one page."""
    if cache_batch_idx is None:
        return table
    return cache_batch_idx[:, None] if table is None else table[cache_batch_idx]


def appended(
    k: Tensor | None,
    v: Tensor | None,
    cos: Tensor | None,
    sin: Tensor | None,
    interleaved: bool,
    positions: Tensor | None = None,
) -> Appended | None:
    if (k is None) != (v is None) or (cos is None) != (sin is None) or (k is None and cos is not None):
        raise ContractError("`k` and `v` go together, and `rotary_cos` and `rotary_sin` go together and need them")
    return None if k is None or v is None else Appended(k, v, cos, sin, interleaved, positions)


def unpack_qkv(qkv: Tensor, num_heads_q: int | None) -> tuple[Tensor, ...]:
    """From (batch, tokens, 3, heads, size), or (batch, tokens, query heads + 2 key heads, size)."""
    if qkv.dim() == 5:
        return qkv.unbind(2)
    if qkv.dim() != 4 or num_heads_q is None or (qkv.shape[2] - num_heads_q) % 2:
        raise ContractError(f"cannot tell q, k and v apart in {tuple(qkv.shape)} with `num_heads_q` {num_heads_q}")
    key_heads = (qkv.shape[2] - num_heads_q) // 2
    return qkv.split_with_sizes((num_heads_q, key_heads, key_heads), 2)

"""The forward and backward passes by themselves, from which ring attention and its kin are built.

Gradients are always deterministic, and unused rows always zero, so `deterministic` and `zero_tensors` hold either way.
"""

import torch
from torch import Tensor

from xpuify.ops.attention import ATTENTION, Attention, attention
from xpuify.ops.attention.contract import check, draw_seed
from xpuify.ops.autograd import without_grad
from xpuify.ops.errors import ContractError, refuse
from xpuify.ops.packages._flash import describe, packed


def as_flash_lse(lse: Tensor) -> Tensor:
    """flash-attn 2 marks a row that sees no key with +inf."""
    return lse.masked_fill(lse.isneginf(), torch.inf)


def _flash_attn_forward(
    q: Tensor,
    k: Tensor,
    v: Tensor,
    dropout_p: float,
    softmax_scale: float,
    causal: bool,
    window_size_left: int,
    window_size_right: int,
    softcap: float,
    alibi_slopes: Tensor | None,
    return_softmax: bool,
) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    a = describe(q, k, v, softmax_scale, causal, (window_size_left, window_size_right), softcap, alibi_slopes)
    return _forward(a._replace(dropout=dropout_p), return_softmax)


def _flash_attn_varlen_forward(
    q: Tensor,
    k: Tensor,
    v: Tensor,
    cu_seqlens_q: Tensor,
    cu_seqlens_k: Tensor,
    max_seqlen_q: int,
    max_seqlen_k: int,
    dropout_p: float,
    softmax_scale: float,
    causal: bool,
    window_size_left: int = -1,
    window_size_right: int = -1,
    softcap: float = 0.0,
    alibi_slopes: Tensor | None = None,
    return_softmax: bool = False,
    block_table: Tensor | None = None,
    leftpad_k: Tensor | None = None,
    seqused_k: Tensor | None = None,
    zero_tensors: bool = False,
) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    refuse("flash-attn", "use flash_attn_with_kvcache's `cache_leftpad`", leftpad_k=leftpad_k)
    a = describe(q, k, v, softmax_scale, causal, (window_size_left, window_size_right), softcap, alibi_slopes)
    a = a._replace(dropout=dropout_p, pages=block_table)
    a = packed(a, cu_seqlens_q, cu_seqlens_k, max_seqlen_q, max_seqlen_k, seqused_k=seqused_k)
    out, lse, weights, rng_state = _forward(a, return_softmax)
    return out[0], lse[0], weights, rng_state


def _flash_attn_backward(
    dout: Tensor,
    q: Tensor,
    k: Tensor,
    v: Tensor,
    out: Tensor,
    softmax_lse: Tensor,
    dq: Tensor | None,
    dk: Tensor | None,
    dv: Tensor | None,
    dropout_p: float,
    softmax_scale: float,
    causal: bool,
    window_size_left: int,
    window_size_right: int,
    softcap: float,
    alibi_slopes: Tensor | None,
    deterministic: bool,
    rng_state: Tensor | None = None,
) -> Tensor:
    a = describe(q, k, v, softmax_scale, causal, (window_size_left, window_size_right), softcap, alibi_slopes)
    return _backward(a._replace(dropout=dropout_p), rng_state, out, softmax_lse, dout, (dq, dk, dv))


def _flash_attn_varlen_backward(
    dout: Tensor,
    q: Tensor,
    k: Tensor,
    v: Tensor,
    out: Tensor,
    softmax_lse: Tensor,
    dq: Tensor | None,
    dk: Tensor | None,
    dv: Tensor | None,
    cu_seqlens_q: Tensor,
    cu_seqlens_k: Tensor,
    max_seqlen_q: int,
    max_seqlen_k: int,
    dropout_p: float,
    softmax_scale: float,
    causal: bool,
    window_size_left: int,
    window_size_right: int,
    softcap: float,
    alibi_slopes: Tensor | None,
    deterministic: bool,
    rng_state: Tensor | None = None,
    zero_tensors: bool = False,
) -> Tensor:
    a = describe(q, k, v, softmax_scale, causal, (window_size_left, window_size_right), softcap, alibi_slopes)
    a = packed(a._replace(dropout=dropout_p), cu_seqlens_q, cu_seqlens_k, max_seqlen_q, max_seqlen_k)
    return _backward(a, rng_state, out[None], softmax_lse[None], dout[None], (dq, dk, dv))[0]


@without_grad
def _forward(a: Attention, return_softmax: bool) -> tuple[Tensor, Tensor, Tensor, Tensor]:
    refuse("flash-attn", "it asks for the whole matrix of weights", return_softmax=return_softmax)
    seed = draw_seed(a.q.device) if a.dropout else a.q.new_zeros(1, dtype=torch.int64)
    out, lse = attention(a._replace(seed=seed, with_lse=True))
    return out, as_flash_lse(lse), out.new_empty(0), seed.repeat(2)


@without_grad
def _backward(
    a: Attention, rng_state: Tensor | None, out: Tensor, lse: Tensor, dout: Tensor, buffers: tuple[Tensor | None, ...]
) -> Tensor:
    if a.dropout and rng_state is None:
        raise ContractError("with dropout, pass the `rng_state` that the forward pass returned")
    a = a._replace(seed=None if rng_state is None else rng_state[:1])
    check(a)
    gradients = ATTENTION.gradients(a, (out, lse), dout, ("q", "k", "v"))
    for name, buffer in zip("qkv", buffers, strict=True):
        if buffer is not None:
            buffer.copy_(gradients[name].view_as(buffer))
    return (out.float() * dout).sum(-1).mT

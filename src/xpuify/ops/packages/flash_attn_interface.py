"""flash-attn 3, on `xpuify.ops.attention`.

`num_splits`, `pack_gqa`, `sm_margin` and `scheduler_metadata` tune NVIDIA's kernel, and change no result.
"""

from collections.abc import Sequence

from torch import Tensor

from xpuify.ops.attention import attention
from xpuify.ops.attention.cache import attend_to_cache
from xpuify.ops.errors import refuse
from xpuify.ops.packages._flash import (
    appended,
    attend_packed,
    cache_pages,
    describe,
    packed,
    packed_queries,
    unpack_qkv,
)

__all__ = ["flash_attn_func", "flash_attn_qkvpacked_func", "flash_attn_varlen_func", "flash_attn_with_kvcache"]

Result = Tensor | tuple[Tensor, ...]


def flash_attn_func(
    q: Tensor,
    k: Tensor,
    v: Tensor,
    softmax_scale: float | None = None,
    causal: bool = False,
    qv: Tensor | None = None,
    q_descale: Tensor | None = None,
    k_descale: Tensor | None = None,
    v_descale: Tensor | None = None,
    window_size: Sequence[int] = (-1, -1),
    attention_chunk: int = 0,
    softcap: float = 0.0,
    num_splits: int = 1,
    pack_gqa: bool | None = None,
    deterministic: bool = False,
    sm_margin: int = 0,
    return_attn_probs: bool = False,
) -> Result:
    _refuse(qv, q_descale, k_descale, v_descale, attention_chunk)
    a = describe(
        q, k, v, softmax_scale, causal, window_size, softcap, deterministic=deterministic, with_lse=return_attn_probs
    )
    return attention(a) if return_attn_probs else attention(a)[0]


def flash_attn_qkvpacked_func(
    qkv: Tensor,
    softmax_scale: float | None = None,
    causal: bool = False,
    q_descale: Tensor | None = None,
    k_descale: Tensor | None = None,
    v_descale: Tensor | None = None,
    window_size: Sequence[int] = (-1, -1),
    attention_chunk: int = 0,
    softcap: float = 0.0,
    deterministic: bool = False,
    num_heads_q: int | None = None,
    sm_margin: int = 0,
    return_attn_probs: bool = False,
) -> Result:
    q, k, v = unpack_qkv(qkv, num_heads_q)
    options = softmax_scale, causal, None, q_descale, k_descale, v_descale, window_size, attention_chunk, softcap
    return flash_attn_func(q, k, v, *options, deterministic=deterministic, return_attn_probs=return_attn_probs)


def flash_attn_varlen_func(
    q: Tensor,
    k: Tensor,
    v: Tensor,
    cu_seqlens_q: Tensor,
    cu_seqlens_k: Tensor,
    max_seqlen_q: int,
    max_seqlen_k: int,
    seqused_q: Tensor | None = None,
    seqused_k: Tensor | None = None,
    softmax_scale: float | None = None,
    causal: bool = False,
    qv: Tensor | None = None,
    q_descale: Tensor | None = None,
    k_descale: Tensor | None = None,
    v_descale: Tensor | None = None,
    window_size: Sequence[int] = (-1, -1),
    attention_chunk: int = 0,
    softcap: float = 0.0,
    num_splits: int = 1,
    pack_gqa: bool | None = None,
    deterministic: bool = False,
    sm_margin: int = 0,
    return_attn_probs: bool = False,
) -> Result:
    _refuse(qv, q_descale, k_descale, v_descale, attention_chunk)
    bounds = cu_seqlens_q, cu_seqlens_k, max_seqlen_q, max_seqlen_k
    rules = softmax_scale, causal, window_size, softcap
    if q.dim() == 3 and seqused_q is seqused_k is None and not return_attn_probs:
        return attend_packed(q, k, v, *bounds, *rules)
    outputs = attention(packed(describe(q, k, v, *rules, with_lse=return_attn_probs), *bounds, seqused_q, seqused_k))
    return tuple(each.squeeze(0) for each in outputs) if return_attn_probs else outputs[0].squeeze(0)


def flash_attn_with_kvcache(
    q: Tensor,
    k_cache: Tensor,
    v_cache: Tensor,
    k: Tensor | None = None,
    v: Tensor | None = None,
    qv: Tensor | None = None,
    rotary_cos: Tensor | None = None,
    rotary_sin: Tensor | None = None,
    cache_seqlens: Tensor | int | None = None,
    cache_batch_idx: Tensor | None = None,
    cache_leftpad: Tensor | None = None,
    page_table: Tensor | None = None,
    cu_seqlens_q: Tensor | None = None,
    cu_seqlens_k_new: Tensor | None = None,
    max_seqlen_q: int | None = None,
    rotary_seqlens: Tensor | None = None,
    q_descale: Tensor | None = None,
    k_descale: Tensor | None = None,
    v_descale: Tensor | None = None,
    softmax_scale: float | None = None,
    causal: bool = False,
    window_size: Sequence[int] = (-1, -1),
    attention_chunk: int = 0,
    softcap: float = 0.0,
    rotary_interleaved: bool = True,
    scheduler_metadata: Tensor | None = None,
    num_splits: int = 0,
    pack_gqa: bool | None = None,
    sm_margin: int = 0,
    return_softmax_lse: bool = False,
) -> Result:
    _refuse(qv, q_descale, k_descale, v_descale, attention_chunk)
    advice = "write the new keys and values into the cache first"
    refuse("flash-attn 3", advice, cu_seqlens_k_new=cu_seqlens_k_new, k=None if cu_seqlens_q is None else k)
    a = describe(q, k_cache, v_cache, softmax_scale, causal, window_size, softcap, with_lse=return_softmax_lse)
    a = a._replace(pages=cache_pages(page_table, cache_batch_idx), k_begin=cache_leftpad)
    if cu_seqlens_q is not None:
        a = packed_queries(a, cu_seqlens_q, max_seqlen_q or 0)
    new = appended(k, v, rotary_cos, rotary_sin, rotary_interleaved, rotary_seqlens)
    outputs = tuple(each if cu_seqlens_q is None else each[0] for each in attend_to_cache(a, cache_seqlens, new))
    return outputs if return_softmax_lse else outputs[0]


def _refuse(
    qv: Tensor | None, q_descale: Tensor | None, k_descale: Tensor | None, v_descale: Tensor | None, chunk: int
) -> None:
    refuse("flash-attn 3", "append it to q, and v to k", qv=qv)
    refuse("flash-attn 3", "use a 16-bit dtype", q_descale=q_descale, k_descale=k_descale, v_descale=v_descale)
    refuse("flash-attn 3", "pass each chunk as a sequence to flash_attn_varlen_func", attention_chunk=chunk > 0)

"""The layers that attend, between `MHA`'s projections. They have no parameters."""

from collections.abc import Sequence
from typing import cast

import torch
from torch import Tensor, nn

from xpuify.ops.attention import Attention, attention
from xpuify.ops.errors import ContractError
from xpuify.ops.packages._flash import describe

from ..flash_attn_interface import flash_attn_kvpacked_func, flash_attn_varlen_kvpacked_func

HIDDEN = -10000.0  # The plain layers lower a hidden score by this, so a row that sees nothing is not zero.


class _Inner(nn.Module):
    def __init__(
        self, causal: bool = False, softmax_scale: float | None = None, attention_dropout: float = 0.0
    ) -> None:
        super().__init__()
        self.causal, self.softmax_scale, self.drop = causal, softmax_scale, nn.Dropout(attention_dropout)

    def _settings(self, causal: bool | None) -> tuple[bool, float]:
        return self.causal if causal is None else causal, self.drop.p if self.training else 0.0

    def _describe(self, q: Tensor, k: Tensor, v: Tensor, causal: bool | None) -> Attention:
        causal, dropout = self._settings(causal)
        return describe(q, k, v, self.softmax_scale, causal, (-1, -1), 0.0, dropout=dropout)


class SelfAttention(_Inner):
    def forward(self, qkv: Tensor, causal: bool | None = None, key_padding_mask: Tensor | None = None) -> Tensor:
        q, k, v = qkv.unbind(2)
        return attention(_padded(self._describe(q, k, v, causal), key_padding_mask))[0]


class CrossAttention(_Inner):
    def forward(
        self, q: Tensor, kv: Tensor, causal: bool | None = None, key_padding_mask: Tensor | None = None
    ) -> Tensor:
        k, v = kv.unbind(2)
        a = _padded(self._describe(q, k, v, causal), key_padding_mask)
        if a.right == 0 and key_padding_mask is not None and a.bias is not None:
            # The causal mask ends at each sequence's own count of keys.
            from_the_end = torch.arange(-q.shape[1], 0, device=q.device)[:, None]
            last_seen = key_padding_mask.sum(1).view(-1, 1, 1, 1) + from_the_end
            a = a._replace(right=-1, bias=a.bias.where(torch.arange(k.shape[1], device=q.device) <= last_seen, HIDDEN))
        return attention(a)[0]


def _padded(a: Attention, present: Tensor | None) -> Attention:
    return a if present is None else a._replace(bias=torch.where(present[:, None, None], 0, HIDDEN).to(a.q.dtype))


class FlashCrossAttention(_Inner):
    alibi_slopes: Tensor | None

    def __init__(
        self,
        causal: bool = False,
        softmax_scale: float | None = None,
        attention_dropout: float = 0.0,
        alibi_slopes: Tensor | None = None,
        window_size: Sequence[int] = (-1, -1),
        deterministic: bool = False,
    ) -> None:
        super().__init__(causal, softmax_scale, attention_dropout)
        self.register_buffer("alibi_slopes", alibi_slopes, persistent=False)
        self.window_size, self.deterministic = window_size, deterministic

    def forward(
        self,
        q: Tensor,
        kv: Tensor,
        causal: bool | None = None,
        cu_seqlens: Tensor | None = None,
        max_seqlen: int | None = None,
        cu_seqlens_k: Tensor | None = None,
        max_seqlen_k: int | None = None,
    ) -> Tensor:
        causal, dropout = self._settings(causal)
        options = dropout, self.softmax_scale, causal, self.window_size, 0.0, self.alibi_slopes, self.deterministic
        if cu_seqlens is None:
            return cast(Tensor, flash_attn_kvpacked_func(q, kv, *options))
        if cu_seqlens_k is None or max_seqlen is None or max_seqlen_k is None:
            raise ContractError("with `cu_seqlens`, pass `max_seqlen`, and for other keys their own of both")
        out = flash_attn_varlen_kvpacked_func(q, kv, cu_seqlens, cu_seqlens_k, max_seqlen, max_seqlen_k, *options)
        return cast(Tensor, out)


class FlashSelfAttention(FlashCrossAttention):
    def __init__(
        self,
        causal: bool = False,
        softmax_scale: float | None = None,
        attention_dropout: float = 0.0,
        window_size: Sequence[int] = (-1, -1),
        alibi_slopes: Tensor | None = None,
        deterministic: bool = False,
    ) -> None:
        super().__init__(causal, softmax_scale, attention_dropout, alibi_slopes, window_size, deterministic)

    def forward(  # type: ignore[override]
        self, qkv: Tensor, causal: bool | None = None, cu_seqlens: Tensor | None = None, max_seqlen: int | None = None
    ) -> Tensor:
        q, kv = qkv.split_with_sizes((1, 2), -3)
        return super().forward(q.squeeze(-3), kv, causal, cu_seqlens, max_seqlen, cu_seqlens, max_seqlen)

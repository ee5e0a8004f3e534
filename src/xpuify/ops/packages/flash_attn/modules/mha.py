"""Multi-head attention with its projections. Parameters have the original's names, so checkpoints load."""

from collections.abc import Sequence
from functools import partial
from typing import Any, cast

import torch
from torch import Tensor, nn
from torch.utils.checkpoint import checkpoint

from xpuify.ops.errors import ContractError, refuse

from ..flash_attn_interface import flash_attn_with_kvcache
from ..layers.rotary import RotaryEmbedding
from ._inner import CrossAttention, FlashCrossAttention, FlashSelfAttention, SelfAttention

__all__ = [
    "MHA",
    "CrossAttention",
    "FlashCrossAttention",
    "FlashSelfAttention",
    "RotaryEmbedding",
    "SelfAttention",
    "get_alibi_slopes",
]


# The original leaves the window out once the prompt is read, and so does this.
_DECODING_OPTIONS = ("softmax_scale", "causal", "alibi_slopes")


def get_alibi_slopes(nheads: int) -> list[float]:
    """A geometric series that ends at 1/256. Heads past a power of two take the slopes in between."""
    whole = 1 << (nheads.bit_length() - 1)
    places = [*range(2, 2 * whole + 1, 2), *range(1, 2 * (nheads - whole), 2)]
    return [2 ** (-4 * place / whole) for place in places]


class MHA(nn.Module):
    def __init__(
        self,
        embed_dim: int,
        num_heads: int,
        num_heads_kv: int | None = None,
        cross_attn: bool = False,
        qkv_proj_bias: bool = True,
        out_proj_bias: bool = True,
        dropout: float = 0.0,
        softmax_scale: float | None = None,
        causal: bool = False,
        layer_idx: int | None = None,
        dwconv: bool = False,
        rotary_emb_dim: int = 0,
        rotary_emb_base: float = 10000.0,
        rotary_emb_scale_base: float | None = None,
        rotary_emb_interleaved: bool = False,
        use_alibi: bool = False,
        window_size: Sequence[int] = (-1, -1),
        fused_bias_fc: bool = False,  # It changes no result.
        use_flash_attn: bool = False,
        return_residual: bool = False,
        checkpointing: bool = False,
        device: torch.device | str | None = None,
        dtype: torch.dtype | None = None,
    ) -> None:
        super().__init__()
        refuse("MHA", "convolve the projections in a layer of your own", dwconv=dwconv)
        self.embed_dim, self.num_heads, self.num_heads_kv = embed_dim, num_heads, num_heads_kv or num_heads
        self.head_dim, self.rotary_emb_dim, self.layer_idx = embed_dim // num_heads, rotary_emb_dim, layer_idx
        self.cross_attn, self.causal, self.dwconv, self.use_flash_attn = cross_attn, causal, dwconv, use_flash_attn
        self.return_residual, self.checkpointing = return_residual, checkpointing
        if embed_dim % num_heads or num_heads % self.num_heads_kv:
            raise ContractError("`num_heads` must divide `embed_dim`, and `num_heads_kv` must divide `num_heads`")
        if not use_flash_attn and (use_alibi or tuple(window_size) != (-1, -1)):
            raise ContractError("`use_alibi` and `window_size` need `use_flash_attn`")

        if rotary_emb_dim:
            rotation = rotary_emb_base, rotary_emb_interleaved, rotary_emb_scale_base
            self.rotary_emb = RotaryEmbedding(rotary_emb_dim, *rotation, device)
        project = partial(nn.Linear, embed_dim, bias=qkv_proj_bias, device=device, dtype=dtype)
        kv_features = 2 * self.num_heads_kv * self.head_dim
        if cross_attn:
            self.Wq, self.Wkv = project(embed_dim), project(kv_features)
        else:
            self.Wqkv = project(embed_dim + kv_features)
        options: dict[str, Any] = {"causal": causal, "softmax_scale": softmax_scale, "attention_dropout": dropout}
        if use_flash_attn:
            slopes = torch.tensor(get_alibi_slopes(num_heads), device=device) if use_alibi else None
            options |= {"alibi_slopes": slopes, "window_size": window_size}
        self.inner_attn = (FlashSelfAttention if use_flash_attn else SelfAttention)(**options)
        self.inner_cross_attn = (FlashCrossAttention if use_flash_attn else CrossAttention)(**options)
        self.out_proj = project(embed_dim, bias=out_proj_bias)

    def allocate_inference_cache(self, batch_size: int, max_seqlen: int, dtype: torch.dtype | None = None) -> Tensor:
        return self.out_proj.weight.new_empty(batch_size, max_seqlen, 2, self.num_heads_kv, self.head_dim, dtype=dtype)

    def forward(
        self,
        x: Tensor,
        x_kv: Tensor | None = None,
        key_padding_mask: Tensor | None = None,
        cu_seqlens: Tensor | None = None,
        max_seqlen: int | None = None,
        mixer_subset: Any = None,
        inference_params: Any = None,
        **kwargs: Any,
    ) -> Tensor | tuple[Tensor, Tensor]:
        lengths = {"key_padding_mask": key_padding_mask, "cu_seqlens": cu_seqlens, "max_seqlen": max_seqlen}
        lengths = {name: value for name, value in lengths.items() if value is not None}
        if lengths and (inference_params is not None or ("key_padding_mask" in lengths) == self.use_flash_attn):
            raise ContractError("`use_flash_attn` takes `cu_seqlens`, else `key_padding_mask`; decoding, neither")
        if cu_seqlens is not None and self.rotary_emb_dim:
            raise ContractError("`cu_seqlens` does not go with `rotary_emb_dim`")

        q, kv = self._project(x, x_kv, mixer_subset)
        if inference_params is not None:
            context = self._decode(q, kv, inference_params)
        else:
            if self.rotary_emb_dim:
                q, kv = self.rotary_emb(q.clone(), kv.clone())
            context = self._attend(q, kv, **lengths, **kwargs)
        out = self.out_proj(context.flatten(-2))
        return (out, x) if self.return_residual else out

    def _project(self, x: Tensor, x_kv: Tensor | None, subset: Any) -> tuple[Tensor, Tensor]:
        if self.cross_attn:
            q, kv = self.Wq(x if subset is None else x[:, subset]), self.Wkv(x if x_kv is None else x_kv)
        elif x_kv is None and subset is None:
            q, kv = self.Wqkv(x).tensor_split([self.embed_dim], -1)
        else:
            raise ContractError("`x_kv` and `mixer_subset` need `cross_attn`")
        return q.unflatten(-1, (-1, self.head_dim)), kv.unflatten(-1, (2, -1, self.head_dim))

    def _attend(self, q: Tensor, kv: Tensor, **options: Any) -> Tensor:
        """Models replace the inner layers, so each is called where the original calls it."""
        if self.cross_attn or self.num_heads_kv != self.num_heads:
            attend = partial(self.inner_cross_attn, q, kv, **options)
        else:
            attend = partial(self.inner_attn, torch.cat([q.unsqueeze(-3), kv], -3), **options)
        return cast(Tensor, checkpoint(attend, use_reentrant=False) if self.checkpointing else attend())

    def _decode(self, q: Tensor, kv: Tensor, state: Any) -> Tensor:
        """`state` is flash-attn's `InferenceParams`."""
        if self.layer_idx is None:
            raise ContractError("to decode, make the layer with a `layer_idx`")
        caches, inner, batch = state.key_value_memory_dict, self.inner_cross_attn, len(q)
        if self.layer_idx not in caches:
            caches[self.layer_idx] = self.allocate_inference_cache(state.max_batch_size, state.max_seqlen, kv.dtype)
        cache = caches[self.layer_idx][state.batch_size_offset :][:batch]
        filled = state.seqlen_offset if state.lengths_per_sample is None else state.lengths_per_sample[:batch]
        if self.rotary_emb_dim:
            q, kv = self.rotary_emb(q.clone(), kv.clone(), seqlen_offset=filled, max_seqlen=state.max_seqlen)
        if state.seqlen_offset and isinstance(inner, FlashCrossAttention):
            options: dict[str, Any] = {name: getattr(inner, name) for name in _DECODING_OPTIONS}
            (k_cache, v_cache), (k, v) = cache.unbind(2), kv.unbind(2)
            return cast(Tensor, flash_attn_with_kvcache(q, k_cache, v_cache, k, v, cache_seqlens=filled, **options))
        end = state.seqlen_offset + kv.shape[1]
        cache[:, state.seqlen_offset : end] = kv
        return cast(Tensor, inner(q, cache[:, :end]))

import torch
from torch import Tensor, nn

from xpuify.ops.errors import ContractError
from xpuify.ops.packages._flash import unpack_qkv
from xpuify.ops.rotary import Rotary, rotary

from ..ops.triton.rotary import apply_rotary, overwrite, token_positions

__all__ = [
    "RotaryEmbedding",
    "apply_rotary",
    "apply_rotary_emb",
    "apply_rotary_emb_func",
    "apply_rotary_emb_kv_",
    "apply_rotary_emb_qkv_",
    "apply_rotary_emb_torch",
    "rotate_half",
]


def rotate_half(x: Tensor, interleaved: bool = False) -> Tensor:
    axis = -1 if interleaved else -2
    first, second = torch.unflatten(x, -1, (-1, 2) if interleaved else (2, -1)).unbind(axis)
    return torch.stack([-second, first], axis).flatten(-2)


def apply_rotary_emb_torch(x: Tensor, cos: Tensor, sin: Tensor, interleaved: bool = False) -> Tensor:
    return rotary(Rotary(x.to(torch.promote_types(x.dtype, cos.dtype)), cos, sin, interleaved))


def apply_rotary_emb(
    x: Tensor,
    cos: Tensor,
    sin: Tensor,
    interleaved: bool = False,
    inplace: bool = False,
    seqlen_offsets: Tensor | int = 0,
    cu_seqlens: Tensor | None = None,
    max_seqlen: int | None = None,
) -> Tensor:
    positions = token_positions(x, len(cos), seqlen_offsets, cu_seqlens)
    out = rotary(Rotary(x, cos[positions], sin[positions], interleaved))
    return overwrite(x, out) if inplace else out


apply_rotary_emb_func = apply_rotary_emb


def apply_rotary_emb_qkv_(
    qkv: Tensor,
    cos: Tensor,
    sin: Tensor,
    cos_k: Tensor | None = None,
    sin_k: Tensor | None = None,
    interleaved: bool = False,
    seqlen_offsets: Tensor | int = 0,
    num_heads_q: int | None = None,
) -> Tensor:
    q, k, v = unpack_qkv(qkv, num_heads_q)
    cos_k, sin_k = cos if cos_k is None else cos_k, sin if sin_k is None else sin_k
    q = apply_rotary_emb(q, cos, sin, interleaved, seqlen_offsets=seqlen_offsets)
    k = apply_rotary_emb(k, cos_k, sin_k, interleaved, seqlen_offsets=seqlen_offsets)
    return overwrite(qkv, torch.cat([q, k, v], 2).view(qkv.shape))


def apply_rotary_emb_kv_(
    kv: Tensor, cos: Tensor, sin: Tensor, interleaved: bool = False, seqlen_offsets: Tensor | int = 0
) -> Tensor:
    k, v = kv.unbind(2)
    return overwrite(kv, torch.stack([apply_rotary_emb(k, cos, sin, interleaved, False, seqlen_offsets), v], 2))


class RotaryEmbedding(nn.Module):
    """The names with an underscore are the original's too: models read and override them."""

    inv_freq: Tensor
    scale: Tensor | None  # XPos, which shrinks queries and grows keys with position.

    def __init__(
        self,
        dim: int,
        base: float = 10000.0,
        interleaved: bool = False,
        scale_base: float | None = None,
        device: torch.device | str | None = None,
    ) -> None:
        super().__init__()
        self.dim, self.base, self.interleaved, self.scale_base = dim, float(base), interleaved, scale_base
        self.register_buffer("inv_freq", self._compute_inv_freq(device), persistent=False)
        scale = (torch.arange(0, dim, 2, device=device, dtype=torch.float32) / dim + 0.4) / 1.4
        self.register_buffer("scale", None if scale_base is None else scale, persistent=False)
        self._seq_len_cached = 0
        self._cos_cached: Tensor | None = None
        self._sin_cached: Tensor | None = None
        self._cos_k_cached: Tensor | None = None
        self._sin_k_cached: Tensor | None = None

    def _compute_inv_freq(self, device: torch.device | str | None = None) -> Tensor:
        exponents = torch.arange(0, self.dim, 2, device=device, dtype=torch.float32) / self.dim
        return torch.pow(self.base, exponents).reciprocal()

    def _update_cos_sin_cache(
        self, seqlen: int, device: torch.device | None = None, dtype: torch.dtype | None = None
    ) -> None:
        cached = self._cos_cached
        if cached is not None and (cached.device, cached.dtype) == (device, dtype) and seqlen <= self._seq_len_cached:
            # A table made in inference mode cannot be saved for a backward pass. The compiler cannot ask.
            unfit = self.training and not torch.compiler.is_compiling() and cached.is_inference()
            if not unfit:
                return
        self._seq_len_cached = seqlen
        positions = torch.arange(seqlen, device=device, dtype=torch.float32)[:, None]
        # `half()` on the model rounds the buffer too much for long sequences.
        angles = positions * (self.inv_freq if self.inv_freq.dtype == torch.float32 else self._compute_inv_freq(device))
        tables = angles.cos(), angles.sin()
        if self.scale is None or self.scale_base is None:
            self._cos_cached, self._sin_cached = (table.to(dtype) for table in tables)
            return
        gain = self.scale.to(positions.device) ** ((positions - seqlen // 2) / self.scale_base)
        self._cos_cached, self._sin_cached = ((table * gain).to(dtype) for table in tables)
        self._cos_k_cached, self._sin_k_cached = ((table / gain).to(dtype) for table in tables)

    def forward(
        self,
        qkv: Tensor,
        kv: Tensor | None = None,
        seqlen_offset: Tensor | int = 0,
        max_seqlen: int | None = None,
        num_heads_q: int | None = None,
    ) -> Tensor | tuple[Tensor, Tensor]:
        if max_seqlen is None and isinstance(seqlen_offset, int):
            max_seqlen = qkv.shape[1] + seqlen_offset
        if max_seqlen is not None:
            self._update_cos_sin_cache(max_seqlen, device=qkv.device, dtype=qkv.dtype)
        cos, sin = self._cos_cached, self._sin_cached
        cos_k, sin_k = (cos, sin) if self.scale is None else (self._cos_k_cached, self._sin_k_cached)
        if cos is None or sin is None or cos_k is None or sin_k is None:
            raise ContractError("with a tensor of offsets, pass `max_seqlen`")
        if kv is None:
            return apply_rotary_emb_qkv_(qkv, cos, sin, cos_k, sin_k, self.interleaved, seqlen_offset, num_heads_q)
        q = apply_rotary_emb(qkv, cos, sin, self.interleaved, True, seqlen_offset)
        return q, apply_rotary_emb_kv_(kv, cos_k, sin_k, self.interleaved, seqlen_offset)

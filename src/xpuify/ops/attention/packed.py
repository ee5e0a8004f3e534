"""Attention over sequences that lie end to end, in the form that flash-attn's callers hold them.

`attention` can do the same, but the views that it needs, and their gradients, take longer than a short sequence does.
"""

from typing import Any, NamedTuple

import torch
from torch import Tensor

from xpuify.ops import kernels
from xpuify.ops.attention import ATTENTION, Attention, attention, contract
from xpuify.ops.autograd import Differentiation, Outputs
from xpuify.ops.dispatch import Operation, compiles_triton


class Packed(NamedTuple):
    """The contract is that of `widened()`, with no batch axis. A second output is scratch for the backward pass."""

    q: Tensor  # (tokens, heads, size)
    k: Tensor
    v: Tensor
    q_edges: Tensor  # (sequences + 1,), rising: sequence s is tokens edges[s]:edges[s + 1].
    k_edges: Tensor
    scale: float = 1.0
    left: int = -1
    right: int = -1
    softcap: float = 0.0
    longest_q: int = 0
    longest_k: int = 0

    @property
    def with_lse(self) -> bool:
        return False

    def widened(self) -> Attention:
        bounds = self.q_edges[:-1], self.q_edges[1:], self.k_edges[:-1], self.k_edges[1:]
        options: dict[str, Any] = dict(zip(self._fields[5:], self[5:], strict=True))
        return Attention(self.q[None], self.k[None], self.v[None], None, None, *bounds, **options)


def packed_attention(p: Packed) -> Tensor:
    return PACKED_ATTENTION(p)[0] if is_shortcut(p) else attention(p.widened())[0].squeeze(0)


def is_shortcut(p: Packed) -> bool:
    """Whether `attention` would come to the same kernels. The host's time does not count in compiled code."""
    if torch.compiler.is_compiling() or ATTENTION.implementations is not _BUILT_IN or ATTENTION.is_forced():
        return False
    q, k, v = p[:3]
    alike = compiles_triton(q.device) and q.dtype == k.dtype == v.dtype and q.dim() == k.dim() == v.dim() == 3
    return alike and kernels.accepts(q, k, v) and p.q_edges.numel() > 1 and max(q.shape[2], v.shape[2]) <= 256


def reference(p: Packed) -> Outputs:
    return (contract.reference(p.widened())[0][0],)


def allocate(p: Packed) -> Outputs:
    tokens, heads, _ = p.q.shape
    return p.q.new_empty((tokens, heads, p.v.shape[2])), p.q.new_empty((heads, tokens), dtype=torch.float32)


_BUILT_IN = ATTENTION.implementations

PACKED_ATTENTION = Operation(
    "packed_attention", reference, Differentiation("packed_attention", Packed, allocate, keeps_outputs=True)
)
PACKED_ATTENTION.register(
    "triton", kernels.lazy("attention", "packed_forward"), backward=kernels.lazy("attention", "packed_backward")
)

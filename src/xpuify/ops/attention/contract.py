"""What attention means: its arguments, their checks, and the plain reference."""

from collections.abc import Iterator
from typing import NamedTuple

import torch
from torch import Tensor

from xpuify.ops.autograd import Outputs
from xpuify.ops.dispatch import accumulator, expect_one_device, expect_shape
from xpuify.ops.errors import ContractError, UnsupportedError


class Attention(NamedTuple):
    """Query i of a sequence stands at position p = i + keys - queries (masks align to the bottom right), and sees the
    keys j from p - left to p + right. Its scores are softcap(scale q.k) + bias - alibi |p - j|.

    The output is (batch, queries, heads, value size), in the dtype of q. The log-sum-exp of each row's scores
    follows, as (batch, heads, queries), and takes no gradient; it may be left out unless `with_lse`. A query that
    sees no key, or belongs to no sequence, gives zeros, a log-sum-exp of -inf and no gradient. Softmax and sums are in
    float32 at least. Any strides will do, and there may be no sequences, queries or keys. Memory is linear in length.
    Work is ordered on the current stream.
    """

    q: Tensor  # (batch, queries, heads, size)
    k: Tensor  # (batch, keys, key heads, size); consecutive query heads share a key head.
    v: Tensor  # (batch, keys, key heads, value size)
    bias: Tensor | None = None  # (batch or 1, heads or 1, queries or 1, keys or 1); only without the bounds below.
    alibi: Tensor | None = None  # (sequences or 1, heads). No gradient.
    # Sequence s is tokens begin[s]:end[s] of row s, or of the only row. Sequences must not overlap.
    q_begin: Tensor | None = None
    q_end: Tensor | None = None
    k_begin: Tensor | None = None
    k_end: Tensor | None = None
    pages: Tensor | None = None  # (sequences, n): the rows of k and v that, joined, make a sequence's row. No gradient.
    seed: Tensor | None = None  # One int64, which fixes the dropout mask. Drawn if absent.
    scale: float = 1.0
    left: int = -1  # Negative: no limit.
    right: int = -1  # 0 is causal.
    top_left: bool = False  # p = i instead.
    softcap: float = 0.0  # c tanh(score / c), if positive.
    dropout: float = 0.0
    with_lse: bool = False
    longest_q: int = 0  # Hints for sizing the work. Wrong ones cost time, and change no result.
    longest_k: int = 0

    def sequences(self) -> int:
        bound = self.q_begin if self.q_end is None else self.q_end
        return (self.q if bound is None else bound).shape[0]

    def is_dense(self) -> bool:
        return self.q_begin is self.q_end is self.k_begin is self.k_end is self.pages is None


def draw_seed(device: torch.device) -> Tensor:
    return torch.randint(1 << 31, (1,), device=device)


def check(a: Attention) -> None:
    q, k, v = tuple(a.q.shape), tuple(a.k.shape), tuple(a.v.shape)  # Slicing a `Size` is slow.
    if not len(q) == len(k) == len(v) == 4 or q[3] != k[3] or k[:3] != v[:3] or not k[2] or q[2] % k[2]:
        raise ContractError(
            "q, k and v must be (batch, length, heads, size), where q and k agree in size, k and v in all else, and "
            f"k's heads divide q's; they are {q}, {k} and {v}"
        )
    dtype = a.q.dtype
    if not dtype == a.k.dtype == a.v.dtype or not dtype.is_floating_point or dtype.itemsize < 2:
        raise ContractError(f"q, k and v must share a dtype of 16 bits or more, not {[t.dtype for t in a[:3]]}")
    if not 0 <= a.dropout < 1:
        raise ContractError(f"the dropout probability must be at least 0 and below 1, not {a.dropout}")
    expect_one_device(*a[:11])
    if a.is_dense():
        sequences = q[0]
        if k[0] != sequences:
            raise ContractError(f"q and k must have the same batch size, not {sequences} and {k[0]}")
    else:
        sequences = a.sequences()
        for name in ("q_begin", "q_end", "k_begin", "k_end"):
            expect_shape(name, getattr(a, name), sequences)
        key_rows = k[0] if a.pages is None else a.pages.shape[0]
        if q[0] not in (1, sequences) or (key_rows != sequences and (key_rows != 1 or a.pages is not None)):
            raise ContractError(
                f"{sequences} sequences need that many rows, not {q[0]} of queries and {key_rows} of keys"
            )
        if a.bias is not None:
            raise UnsupportedError("a bias tensor cannot be combined with sequences of varying length")
    if a.alibi is not None and a.alibi.shape not in ((1, q[2]), (sequences, q[2])):
        raise ContractError(f"ALiBi slopes must be ({q[2]},) or ({sequences}, {q[2]}), not {tuple(a.alibi.shape)}")
    if a.bias is not None:
        full = (q[0], q[2], q[1], k[1])
        if a.bias.dim() != 4 or any(n not in (1, m) for n, m in zip(a.bias.shape, full, strict=True)):
            raise ContractError(f"the bias must have shape {full}, not {tuple(a.bias.shape)}")


def check_backward(a: Attention) -> None:
    if a.pages is not None:
        raise UnsupportedError("attention over a paged cache has no gradient; train on keys and values without pages")


def kept(seed: Tensor, head: Tensor, i: Tensor, j: Tensor, dropout: float) -> Tensor:
    """The dropout mask: a hash of place (`head` counts across sequences), so that it never needs storing."""

    def mix(x: Tensor) -> Tensor:
        x = (x ^ x >> 16) * 0x21F0AAAD & 0xFFFFFFFF
        x = (x ^ x >> 15) * 0x735A2D97 & 0xFFFFFFFF
        return x ^ x >> 15

    return mix(mix(mix(mix(seed) ^ head) ^ i) ^ mix(j)) >> 8 >= int(dropout * (1 << 24))


class Span(NamedTuple):
    """Where some sequences of equal lengths lie."""

    sequences: slice
    q: tuple[slice, slice]
    k: tuple[slice, slice]

    def keys(self, a: Attention, tensor: Tensor) -> Tensor:
        if a.pages is None:
            return tensor[self.k]
        pages = a.pages[self.sequences, : -(-self.k[1].stop // tensor.shape[1])]
        return tensor[pages].flatten(1, 2)[:, self.k[1]]


def spans(a: Attention) -> Iterator[Span]:
    count = a.sequences()

    def places(tensor: Tensor, length: int, begin: Tensor | None, end: Tensor | None) -> Iterator[tuple[slice, slice]]:
        begins = [0] * count if begin is None else begin.tolist()
        ends = [length] * count if end is None else end.tolist()
        for s, (first, stop) in enumerate(zip(begins, ends, strict=True)):
            if not 0 <= first <= stop <= length:
                raise ContractError(f"sequence {s} runs from token {first} to {stop}, of {length}")
            yield slice(s, s + 1) if len(tensor) > 1 else slice(0, 1), slice(first, stop)

    q_places = places(a.q, a.q.shape[1], a.q_begin, a.q_end)
    k_places = places(a.k, a.k.shape[1] * (1 if a.pages is None else a.pages.shape[1]), a.k_begin, a.k_end)
    return map(Span, (slice(s, s + 1) for s in range(count)), q_places, k_places)


def reference(a: Attention) -> Outputs:
    heads = a.q.shape[2]
    out, lse = (t.to(a.q.dtype) for t in blank(a))
    for s, span in enumerate(spans(a)):
        q, k, v = a.q[span.q][0], span.keys(a, a.k)[0], span.keys(a, a.v)[0]
        k, v = (t.repeat_interleave(heads // t.shape[1], 1) for t in (k, v))
        i, j = torch.arange(len(q))[:, None], torch.arange(len(k))
        ahead = j - (i if a.top_left else i + len(k) - len(q))
        scores = torch.einsum("ihd,jhd->hij", q, k) * a.scale
        if a.softcap > 0:
            scores = a.softcap * torch.tanh(scores / a.softcap)
        if a.bias is not None:
            scores = scores + a.bias[s % len(a.bias)]
        if a.alibi is not None:
            scores = scores - a.alibi[s % len(a.alibi), :, None, None] * ahead.abs()
        hidden = ((ahead < -a.left) & (a.left >= 0)) | ((ahead > a.right) & (a.right >= 0))
        scores = scores.masked_fill(hidden, -torch.inf)
        blind = scores.isneginf().all(-1, keepdim=True)
        weights = scores.masked_fill(blind, 0).softmax(-1) * ~blind
        if a.dropout and a.seed is not None:
            head = s * heads + torch.arange(heads)[:, None, None]
            weights = weights * kept(a.seed, head, i, j, a.dropout) / (1 - a.dropout)
        out[span.q] = torch.einsum("hij,jhd->ihd", weights, v)
        lse[span.q[0], :, span.q[1]] = scores.detach().logsumexp(-1)
    return out, lse


def allocate(a: Attention) -> Outputs:
    batch, queries, heads, _ = a.q.shape
    lse = a.q.new_empty((batch, heads, queries), dtype=accumulator(a.q.dtype))
    return a.q.new_empty((batch, queries, heads, a.v.shape[3])), lse


def blank(a: Attention) -> tuple[Tensor, Tensor]:
    out, lse = allocate(a)
    return out.zero_(), lse.fill_(-torch.inf)

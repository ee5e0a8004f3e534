"""Attention in plain torch, a block of queries at a time, so that memory stays linear in length.

Inside, tensors are (batch, key heads, query heads in the group, tokens, ...).
"""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

import torch
from torch import Tensor

from xpuify.ops.attention.contract import Attention, Span, blank, check_backward, kept, spans
from xpuify.ops.autograd import Outputs
from xpuify.ops.dispatch import accumulator

BLOCK_SCORES = 1 << 22
FEWEST_ROWS = 16


class Block(NamedTuple):
    rows: slice
    columns: slice  # The keys that any of the rows may see.
    scores: Tensor
    softcap_slope: Tensor | None
    dropout: Tensor | None  # What each weight is multiplied by.


def forward(a: Attention) -> Outputs:
    out, lse = blank(a)
    for span in _batched_spans(a):
        q, k, v = (_widened(a, t) for t in (a.q[span.q], span.keys(a, a.k), span.keys(a, a.v)))
        span_out, span_lse = _grouped(a, out[span.q]), _grouped_lse(a, lse, span)
        for block in _blocks(a, span, q, k):
            peak = block.scores.amax(-1, keepdim=True).nan_to_num(neginf=0)
            weights = block.scores.sub_(peak).exp_()
            total = weights.sum(-1, keepdim=True)
            if block.dropout is not None:
                weights *= block.dropout
            span_out[..., block.rows, :] = _product(weights, v[..., block.columns, :]) / total.clamp(min=1)
            span_lse[..., block.rows, :] = peak + total.log()
    return out, lse


def backward(a: Attention, outputs: Sequence[Tensor], gradient: Tensor, wanted: Collection[str]) -> dict[str, Tensor]:
    check_backward(a)
    out, lse = outputs
    names = ["q", "k", "v", "bias"] if "bias" in wanted else ["q", "k", "v"]
    sums = {name: torch.zeros_like(getattr(a, name), dtype=accumulator(a.q.dtype)) for name in names}
    for span in _batched_spans(a):
        q, k, v, dout = (_widened(a, t) for t in (a.q[span.q], a.k[span.k], a.v[span.k], gradient[span.q]))
        dq, dk, dv = (_grouped(a, t) for t in (sums["q"][span.q], sums["k"][span.k], sums["v"][span.k]))
        span_lse = _grouped_lse(a, lse, span).nan_to_num(neginf=0)
        row_mean = (dout * _grouped(a, out[span.q])).sum(-1, keepdim=True)
        for block in _blocks(a, span, q, k):
            rows, columns = (..., block.rows, slice(None)), (..., block.columns, slice(None))
            weights = block.scores.sub_(span_lse[rows]).exp_()
            dweights = _product(dout[rows], v[columns].mT)
            if block.dropout is not None:
                dweights *= block.dropout
            dv[columns] += _over_rows(weights if block.dropout is None else weights * block.dropout, dout[rows])
            dscores = dweights.sub_(row_mean[rows]).mul_(weights)
            if "bias" in sums:
                part = _bias_block(sums["bias"], block.rows, block.columns)
                part += dscores.flatten(1, 2).sum_to_size(part.shape)
            dscores *= a.scale if block.softcap_slope is None else a.scale * block.softcap_slope
            dq[rows] = _product(dscores, k[columns])
            dk[columns] += _over_rows(dscores, q[rows])
    return {name: total.to(getattr(a, name).dtype) for name, total in sums.items()}


def _batched_spans(a: Attention) -> list[Span]:
    batch = slice(0, len(a.q))
    return [Span(batch, (batch, slice(None)), (batch, slice(None)))] if a.is_dense() else list(spans(a))


def _blocks(a: Attention, span: Span, q: Tensor, k: Tensor) -> Iterator[Block]:
    batch, key_heads, group, queries, _ = q.shape
    keys, heads = k.shape[3], key_heads * group
    shift = 0 if a.top_left else keys - queries
    height = max(BLOCK_SCORES // max(batch * heads * keys, 1), FEWEST_ROWS)
    for first in range(0, queries if batch else 0, height):
        rows = slice(first, min(first + height, queries))
        columns = slice(
            0 if a.left < 0 else max(rows.start + shift - a.left, 0),
            keys if a.right < 0 else min(rows.stop + shift + a.right, keys),
        )
        if columns.start >= columns.stop:
            continue
        i = torch.arange(rows.start, rows.stop, device=q.device)[:, None]
        j = torch.arange(columns.start, columns.stop, device=q.device)
        scores = _product(q[..., rows, :] * a.scale, k[..., columns, :].mT)
        by_head = scores.view(batch, heads, len(i), len(j))
        softcap_slope = dropout = None
        if a.softcap > 0:
            softcap_slope = 1 - scores.div_(a.softcap).tanh_().square()
            scores *= a.softcap
        if a.bias is not None:
            by_head += _bias_block(a.bias, rows, columns)
        if a.alibi is not None:
            slopes = a.alibi if len(a.alibi) == 1 else a.alibi[span.sequences]
            by_head -= slopes[..., None, None].to(scores.dtype) * (j - i - shift).abs()
        if a.left >= 0:
            scores.masked_fill_(j < i + (shift - a.left), -torch.inf)
        if a.right >= 0:
            scores.masked_fill_(j > i + (shift + a.right), -torch.inf)
        if a.dropout and a.seed is not None:
            head = torch.arange(span.sequences.start * heads, span.sequences.stop * heads, device=q.device)
            mask = kept(a.seed, head.view(batch, key_heads, group, 1, 1), i, j, a.dropout)
            dropout = mask.to(scores.dtype) / (1 - a.dropout)
        yield Block(rows, columns, scores, softcap_slope, dropout)


def _grouped(a: Attention, tensor: Tensor) -> Tensor:
    key_heads = a.k.shape[2]
    return torch.unflatten(tensor.transpose(1, 2), 1, (key_heads, tensor.shape[2] // key_heads))


def _grouped_lse(a: Attention, lse: Tensor, span: Span) -> Tensor:
    return _grouped(a, lse.mT[span.q][..., None])


def _widened(a: Attention, tensor: Tensor) -> Tensor:
    return _grouped(a, tensor).to(accumulator(tensor.dtype), memory_format=torch.contiguous_format)


def _product(per_query: Tensor, shared: Tensor) -> Tensor:
    """A matrix product that does not copy `shared` for each head of the group."""
    return torch.unflatten(per_query.flatten(2, 3) @ shared[:, :, 0], 2, per_query.shape[2:4])


def _over_rows(left: Tensor, right: Tensor) -> Tensor:
    return (left.flatten(2, 3).mT @ right.flatten(2, 3))[:, :, None]


def _bias_block(bias: Tensor, rows: slice, columns: slice) -> Tensor:
    return bias[:, :, rows if bias.shape[2] > 1 else slice(None), columns if bias.shape[3] > 1 else slice(None)]

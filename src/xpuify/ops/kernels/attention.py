"""Launches the attention kernels."""

from collections.abc import Collection, Sequence
from typing import Any

import torch
from torch import Tensor

from xpuify.ops.attention.contract import Attention, allocate, check_backward
from xpuify.ops.kernels import tiles
from xpuify.ops.kernels.device import attention as kernels
from xpuify.ops.kernels.launching import ceil_div, dense, launch, power_of_two

UNLIMITED = 1 << 30


def _view(tensor: Tensor | None) -> tuple[Any, ...] | None:
    """An axis of one element gets a stride of zero, which both broadcasts it and lets sequences share one row."""
    if tensor is None:
        return None
    return tensor, *[stride if size > 1 else 0 for size, stride in zip(tensor.shape, tensor.stride(), strict=True)]


def _inputs(a: Attention, out: Tensor, lse: Tensor) -> tuple[Any, ...]:
    _, queries, heads, _ = a.q.shape
    _, keys, key_heads, _ = a.k.shape
    return (
        *map(_view, a[:5]),
        float(a.softcap) if a.softcap > 0 else None,
        (a.seed, int(a.dropout * (1 << 24)), 1 / (1 - a.dropout)) if a.dropout else None,
        tuple(map(dense, a[5:9])),
        (queries, keys if a.pages is None else keys * a.pages.shape[1], heads, heads // key_heads),
        (float(a.scale), *(limit if 0 <= limit < UNLIMITED else UNLIMITED for limit in (a.left, a.right))),
        _view(out),
        _view(lse),
    )


def _constants(a: Attention, tile: tiles.AttentionTile) -> dict[str, Any]:
    size, value_size = a.q.shape[3], a.v.shape[3]
    padded = {"D_PADDED": max(power_of_two(size), 16), "DV_PADDED": max(power_of_two(value_size), 16)}
    shape = {"QUERIES": tile.queries, "KEYS": tile.keys, "num_warps": tile.warps, "num_stages": tile.stages}
    return {"TOP_LEFT": a.top_left, "D": size, "DV": value_size, **padded, **shape}


def _tiles(a: Attention) -> tiles.AttentionTiles:
    sizes, size = tiles.of(a.q.device), max(a.q.shape[3], a.v.shape[3])
    if size > 128 or a.q.element_size() > 2 or a.bias is not None:
        return sizes.attention_other
    return sizes.attention_64 if size <= 64 else sizes.attention_128


def _longest(hint: int, tensor: Tensor) -> int:
    return min(hint, tensor.shape[1]) if hint > 0 else tensor.shape[1]


def forward(a: Attention) -> tuple[Tensor, Tensor]:
    out, lse = allocate(a)
    if a.q_begin is not None or a.q_end is not None:  # Some queries may belong to no sequence.
        out.zero_()
        if a.with_lse:
            lse.fill_(-torch.inf)
    queries, tile = _longest(a.longest_q, a.q), _tiles(a).forward
    if queries <= 16:
        tile = tile._replace(queries=16, warps=4)
    programs = ceil_div(queries, tile.queries)
    pages = None if a.pages is None else (a.pages.contiguous(), a.pages.shape[1], a.k.shape[1])
    grid = programs * a.q.shape[2] * a.sequences()
    launch(kernels.forward, grid, a.q.device, *_inputs(a, out, lse), programs, pages, **_constants(a, tile))
    return out, lse


def backward(a: Attention, outputs: Sequence[Tensor], gradient: Tensor, wanted: Collection[str]) -> dict[str, Tensor]:
    check_backward(a)
    out, lse = outputs[0], outputs[1].contiguous()
    dq, dk, dv = map(torch.empty_like if a.is_dense() else torch.zeros_like, a[:3])
    inputs, shared = _inputs(a, out, lse), (_view(gradient), torch.empty_like(lse))
    _, over_queries, over_keys = _tiles(a)

    programs = ceil_div(_longest(a.longest_q, a.q), over_queries.queries)
    grid = programs * a.q.shape[2] * a.sequences()
    launch(
        kernels.backward_queries, grid, a.q.device, *inputs, programs, *shared, _view(dq), **_constants(a, over_queries)
    )

    programs = ceil_div(_longest(a.longest_k, a.k), over_keys.keys)
    grid = programs * a.k.shape[2] * a.sequences()
    results = _view(dk), _view(dv)
    launch(kernels.backward_keys, grid, a.q.device, *inputs, programs, *shared, *results, **_constants(a, over_keys))
    return {"q": dq, "k": dk, "v": dv}

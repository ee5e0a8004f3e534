"""Launches the attention kernels."""

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor
from triton import cdiv

from xpuify.ops.attention import packed
from xpuify.ops.attention.contract import Attention, allocate, check, check_backward
from xpuify.ops.kernels.device import attention as kernels
from xpuify.ops.kernels.launching import Launch, dense, planned, power_of_two, processors
from xpuify.ops.kernels.tiles import AttentionTile, AttentionTiles, Tiles

UNLIMITED = 1 << 30
FEW_QUERIES = 16  # The smallest tile.
SHORTEST_SPLIT = 256


class _Pass(NamedTuple):
    launch: Launch
    programs: int  # For each head of each sequence.


class _Plan(NamedTuple):
    passes: list[_Pass]
    strides: list[tuple[int, ...]]  # Of the five inputs, then of the tensors that the passes add.
    sizes: tuple[int, ...]
    rules: tuple[float, ...]


def _strides(tensor: Tensor | None) -> tuple[int, ...]:
    """An axis of one element gets a stride of zero, which both broadcasts it and lets sequences share one row."""
    if tensor is None:
        return ()
    return tuple(stride if size > 1 else 0 for size, stride in zip(tensor.shape, tensor.stride(), strict=True))


def _tiles(tiles: Tiles, a: Attention) -> AttentionTiles:
    size = max(a.q.shape[3], a.v.shape[3])
    if size > 128 or a.q.element_size() > 2 or a.bias is not None:
        return tiles.attention_other
    return tiles.attention_64 if size <= 64 else tiles.attention_128


def _longest(hint: int, tensor: Tensor) -> int:
    return min(hint, tensor.shape[1]) if hint > 0 else tensor.shape[1]


def _constants(a: Attention, tile: AttentionTile, is_packed: bool) -> dict[str, Any]:
    size, value_size = a.q.shape[3], a.v.shape[3]
    padded = {"D_PADDED": max(power_of_two(size), 16), "DV_PADDED": max(power_of_two(value_size), 16)}
    shape = {"QUERIES": tile.queries, "KEYS": tile.keys, "num_warps": tile.warps, "num_stages": tile.stages}
    return {"TOP_LEFT": a.top_left, "PACKED": is_packed, "D": size, "DV": value_size, **padded, **shape}


def _pass(kernel: Any, a: Attention, programs: int, heads: int, constants: dict[str, Any]) -> _Pass:
    return _Pass(Launch(kernel, programs * heads * a.sequences(), a.q.device, constants), programs)


def _capacity(a: Attention) -> int:
    return a.k.shape[1] * (1 if a.pages is None else a.pages.shape[1])


def _splits(a: Attention) -> int:
    """In decoding there are too few queries to fill the device, so several programs share each one's keys."""
    batch, queries, heads, _ = a.q.shape
    if queries > FEW_QUERIES or a.dropout or not (a.q_begin is a.q_end is a.bias is None):
        return 1
    splits = min(4 * processors(a.q.device) // (batch * heads), _capacity(a) // SHORTEST_SPLIT, 64)
    return splits if splits > 2 else 1


def _plan(a: Attention, passes: list[_Pass], *more: Tensor) -> _Plan:
    _, queries, heads, _ = a.q.shape
    sizes = queries, _capacity(a), heads, heads // a.k.shape[2]
    limits = (int(limit) if 0 <= limit < UNLIMITED else UNLIMITED for limit in (a.left, a.right))
    return _Plan(passes, [_strides(tensor) for tensor in (*a[:5], *more)], sizes, (float(a.scale), *limits))


def _arguments(a: Attention, plan: _Plan, *more: Tensor) -> tuple[tuple[Any, ...], list[Any]]:
    """What every kernel takes first, ending in the first two of `more`; and the views of the rest."""
    tensors = zip(a[:5] + more, plan.strides, strict=True)
    views = [None if tensor is None else (tensor, *strides) for tensor, strides in tensors]
    softcap = float(a.softcap) if a.softcap > 0 else None
    dropout = (a.seed, int(a.dropout * (1 << 24)), 1 / (1 - a.dropout)) if a.dropout else None
    places = tuple(map(dense, a[5:9]))
    return (*views[:5], softcap, dropout, places, plan.sizes, plan.rules, *views[5:7]), views[7:]


def _forward_plan(tiles: Tiles, a: Attention, *, is_packed: bool = False) -> _Plan:
    (_, queries, heads, _), longest, tile = a.q.shape, _longest(a.longest_q, a.q), _tiles(tiles, a).forward
    if longest <= FEW_QUERIES:
        tile = tile._replace(queries=FEW_QUERIES, warps=4)
    constants, splits, shapes = _constants(a, tile, is_packed), _splits(a), a._replace(q=a.q.to("meta"))
    if splits == 1:
        whole = _pass(kernels.forward, a, cdiv(longest, tile.queries), heads, constants | {"SPLIT": False})
        return _plan(a, [whole], *allocate(shapes))
    merging = {"SPLITS": power_of_two(splits), "DV": constants["DV"], "DV_PADDED": constants["DV_PADDED"]}
    passes = [
        _pass(kernels.forward, a, splits, heads, constants | {"SPLIT": True}),
        _pass(kernels.merge, a, queries, heads, merging),
    ]
    return _plan(a, passes, *_allocate_parts(shapes, splits))


_plan_forward = planned(_forward_plan)


def _allocate_parts(a: Attention, splits: int) -> tuple[Tensor, Tensor]:
    batch, queries, heads, _ = a.q.shape
    parts = a.q.new_empty((batch, queries, heads * splits, a.v.shape[3]), dtype=torch.float32)
    return parts, parts.new_empty((batch, heads * splits, queries))


def forward(a: Attention) -> tuple[Tensor, Tensor]:
    plan = _plan_forward(a)
    out, lse = allocate(a)
    if a.q_begin is not None or a.q_end is not None:  # Some queries may belong to no sequence.
        out.zero_()
        if a.with_lse:
            lse.fill_(-torch.inf)
    pages = None if a.pages is None else (a.pages.contiguous(), a.pages.shape[1], a.k.shape[1])
    (launch, programs), *merging = plan.passes
    results = _allocate_parts(a, programs) if merging else (out, lse)
    launch(*_arguments(a, plan, *results)[0], programs, pages)
    if merging:
        merging[0].launch(*results, out, lse, *a.q.shape[1:3], programs)
    return out, lse


def _backward_plan(tiles: Tiles, a: Attention, *outputs_and_gradient: Tensor, is_packed: bool = False) -> _Plan:
    _, over_queries, over_keys = _tiles(tiles, a)
    query_tiles = cdiv(_longest(a.longest_q, a.q), over_queries.queries)
    key_tiles = cdiv(_longest(a.longest_k, a.k), over_keys.keys)
    passes = [
        _pass(kernels.backward_queries, a, query_tiles, a.q.shape[2], _constants(a, over_queries, is_packed)),
        _pass(kernels.backward_keys, a, key_tiles, a.k.shape[2], _constants(a, over_keys, is_packed)),
    ]
    return _plan(a, passes, *outputs_and_gradient, *(torch.empty_like(tensor, device="meta") for tensor in a[:3]))


_plan_backward = planned(_backward_plan)


def backward(a: Attention, outputs: Sequence[Tensor], gradient: Tensor, wanted: Collection[str]) -> dict[str, Tensor]:
    check_backward(a)
    out, lse = outputs[0], outputs[1].contiguous()
    plan = _plan_backward(a, out, lse, gradient)
    over_queries, over_keys = plan.passes
    dq, dk, dv = map(torch.empty_like if a.is_dense() else torch.zeros_like, a[:3])
    inputs, (dout, *results) = _arguments(a, plan, out, lse, gradient, dq, dk, dv)
    row_means = torch.empty_like(lse)
    over_queries.launch(*inputs, over_queries.programs, dout, row_means, results[0])
    over_keys.launch(*inputs, over_keys.programs, dout, row_means, *results[1:])
    return {"q": dq, "k": dk, "v": dv}


def _packed_arguments(p: packed.Packed, plan: _Plan, out: Tensor, lse: Tensor) -> tuple[Any, ...]:
    """As `_arguments` would give for `p.widened()`, without making its views."""
    strides = plan.strides
    views = (p.q, *strides[0]), (p.k, *strides[1]), (p.v, *strides[2]), None, None
    softcap = float(p.softcap) if p.softcap > 0 else None
    places = p.q_edges.contiguous(), p.k_edges.contiguous()
    return *views, softcap, None, places, plan.sizes, plan.rules, (out, *strides[5]), (lse, *strides[6])


@planned
def _plan_packed_forward(tiles: Tiles, p: packed.Packed) -> _Plan:
    a = p.widened()
    check(a)
    return _forward_plan(tiles, a, is_packed=True)


def packed_forward(p: packed.Packed) -> tuple[Tensor, Tensor]:
    plan = _plan_packed_forward(p)
    out, lse = packed.allocate(p)
    [(launch, programs)] = plan.passes
    launch(*_packed_arguments(p, plan, out, lse), programs, None)
    return out, lse


@planned
def _plan_packed_backward(tiles: Tiles, p: packed.Packed, *outputs_and_gradient: Tensor) -> _Plan:
    return _backward_plan(tiles, p.widened(), *(tensor[None] for tensor in outputs_and_gradient), is_packed=True)


def packed_backward(p: packed.Packed, outputs: Sequence[Tensor], gradient: Tensor, _: object) -> dict[str, Tensor]:
    out, lse = outputs
    plan = _plan_packed_backward(p, out, lse, gradient)
    over_queries, over_keys = plan.passes
    dq, dk, dv, row_means = map(torch.empty_like, (*p[:3], lse))
    inputs, strides = _packed_arguments(p, plan, out, lse), plan.strides
    shared = (gradient, *strides[7]), row_means
    over_queries.launch(*inputs, over_queries.programs, *shared, (dq, *strides[8]))
    over_keys.launch(*inputs, over_keys.programs, *shared, (dk, *strides[9]), (dv, *strides[10]))
    return {"q": dq, "k": dk, "v": dv}

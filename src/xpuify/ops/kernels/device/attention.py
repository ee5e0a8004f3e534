# mypy: ignore-errors
"""Flash attention in Triton, for what torch's fused kernels do not take: varying lengths, windows, ALiBi, soft caps,
paged caches, and on XPU any training with a mask, dropout or float32.

The backward pass is two kernels, one over queries and one over keys, so it needs no atomics and is deterministic.
"""

import triton
import triton.language as tl

from xpuify.ops.kernels.device.attention_parts import (
    bounds,
    clear_unclaimed,
    dot,
    drop,
    load,
    load_paged,
    partner,
    partner_range,
    partners,
    score,
    store,
)
from xpuify.ops.kernels.device.common import LN_2, LOG2_E


@triton.jit
def _locate(places, sizes, programs, heads, TOP_LEFT: tl.constexpr, PACKED: tl.constexpr):
    """This program's sequence, head and first tile; where the sequence begins in q and k; and its lengths.

    `places` is the beginnings and ends in q and then in k, of which any may be None; if PACKED, the edges in each.
    """
    program = tl.program_id(0)
    sequence, head = (program // programs // heads).to(tl.int64), (program // programs % heads).to(tl.int64)
    if PACKED:
        q_begin, queries = bounds(places[0], places[0] + 1, sequence, sizes[0])
        k_begin, keys = bounds(places[1], places[1] + 1, sequence, sizes[1])
    else:
        q_begin, queries = bounds(places[0], places[1], sequence, sizes[0])
        k_begin, keys = bounds(places[2], places[3], sequence, sizes[1])
    return sequence, head, program % programs, q_begin, k_begin, (queries, keys, 0 if TOP_LEFT else keys - queries)


@triton.jit
def _key_tiles(first, lengths, rules, QUERIES: tl.constexpr, KEYS: tl.constexpr):
    queries, keys, shift = lengths
    return partners(first + shift, tl.minimum(first + QUERIES, queries) - 1 + shift, rules[1], rules[2], keys, KEYS)


@triton.jit
def forward(
    q, k, v, bias, alibi, softcap, dropout, places, sizes, rules, out, lse, programs, pages,
    TOP_LEFT: tl.constexpr, D: tl.constexpr, DV: tl.constexpr, D_PADDED: tl.constexpr, DV_PADDED: tl.constexpr,
    QUERIES: tl.constexpr, KEYS: tl.constexpr, PACKED: tl.constexpr, SPLIT: tl.constexpr,
):  # fmt: skip
    heads, group = sizes[2], sizes[3]
    sequence, head, own, q_begin, k_begin, lengths = _locate(places, sizes, programs, heads, TOP_LEFT, PACKED)
    slot = head
    if SPLIT:  # One tile of queries, whose keys the programs share out. Each writes a head of its own, for `merge`.
        share = tl.cdiv(lengths[1], programs * KEYS) * KEYS
        skipped = own * share
        k_begin += skipped
        lengths = lengths[0], tl.minimum(tl.maximum(lengths[1] - skipped, 0), share), lengths[2] - skipped
        slot, own = head * programs + own, 0
    queries, keys = lengths[0], lengths[1]
    tile_count = tl.cdiv(queries, QUERIES)
    for countdown in range(own, tile_count, programs):
        first = (tile_count - 1 - countdown) * QUERIES  # Under a causal mask the last tiles take longest.
        i = first + tl.arange(0, QUERIES)
        query = load(q, sequence, head, q_begin, first, queries, QUERIES, D, D_PADDED)
        peak = tl.full((QUERIES,), -3e38, tl.float32)
        total = tl.zeros((QUERIES,), tl.float32)
        result = tl.zeros((QUERIES, DV_PADDED), tl.float32)
        reach = _key_tiles(first, lengths, rules, QUERIES, KEYS)
        for EDGE in tl.static_range(2):
            start, stop = partner_range(reach, EDGE)
            for index in range(start, stop):
                near = partner(reach, index, EDGE) * KEYS
                j = near + tl.arange(0, KEYS)[None, :]
                key = load_paged(k, pages, sequence, head // group, k_begin, near, keys, KEYS, D, D_PADDED)
                products = dot(query, tl.trans(key), None)
                scores = score(products, i[:, None], j, sequence, head, lengths, rules, bias, alibi, softcap, EDGE)[0]
                new_peak = tl.maximum(peak, tl.max(scores, 1))
                weights, rescale = tl.exp2(scores - new_peak[:, None]), tl.exp2(peak - new_peak)
                peak, total = new_peak, total * rescale + tl.sum(weights, 1)
                weights = drop(weights, dropout, sequence * heads + head, i[:, None], j)
                value = load_paged(v, pages, sequence, head // group, k_begin, near, keys, KEYS, DV, DV_PADDED)
                result = dot(weights, value, result * rescale[:, None])
        blind = total == 0
        total = tl.where(blind, 1.0, total)
        store(out, sequence, slot, q_begin, first, queries, result * (1.0 / total)[:, None], DV)
        row_lse = tl.where(blind, -float("inf"), (peak + tl.log2(total)) * LN_2)
        tl.store(lse[0] + sequence * lse[1] + slot * lse[2] + q_begin + i, row_lse, i < queries)
    if PACKED:
        clear_unclaimed(out, places[0], sizes[0], programs, heads, DV, DV_PADDED)


@triton.jit
def merge(
    parts, parts_lse, out, lse, queries, heads, splits,
    SPLITS: tl.constexpr, DV: tl.constexpr, DV_PADDED: tl.constexpr,
):  # fmt: skip
    """Joins the results for shares of the keys, each weighted by its part of the softmax. All are contiguous."""
    row = tl.program_id(0).to(tl.int64)
    query, head = row // heads % queries, row // heads // queries * heads + row % heads
    split, column = tl.arange(0, SPLITS), tl.arange(0, DV_PADDED)
    logs = tl.load(parts_lse + (head * splits + split) * queries + query, split < splits, other=-float("inf"))
    peak = tl.maximum(tl.max(logs), -3e38)
    weights = tl.exp(logs - peak)
    total = tl.sum(weights)  # At least 1, unless the row sees nothing.
    mask = (split < splits)[:, None] & (column < DV)[None, :]
    values = tl.load(parts + (row * splits + split[:, None]) * DV + column[None, :], mask, other=0.0)
    tl.store(out + row * DV + column, tl.sum(values * weights[:, None], 0) / tl.maximum(total, 1.0), column < DV)
    row_lse = tl.where(total == 0, -float("inf"), peak + tl.log(tl.maximum(total, 1.0)))
    tl.store(lse + head * queries + query, row_lse)


@triton.jit
def _load_lse(pointers, mask):
    """Rows that saw no key, or do not exist, get a value that makes all their weights zero."""
    row_lse = tl.load(pointers, mask, other=-float("inf"))
    return tl.where(row_lse == -float("inf"), float("inf"), row_lse * LOG2_E)


@triton.jit
def backward_queries(
    q, k, v, bias, alibi, softcap, dropout, places, sizes, rules, out, lse, programs, dout, row_means, dq,
    TOP_LEFT: tl.constexpr, D: tl.constexpr, DV: tl.constexpr, D_PADDED: tl.constexpr, DV_PADDED: tl.constexpr,
    QUERIES: tl.constexpr, KEYS: tl.constexpr, PACKED: tl.constexpr,
):  # fmt: skip
    heads, group = sizes[2], sizes[3]
    sequence, head, own, q_begin, k_begin, lengths = _locate(places, sizes, programs, heads, TOP_LEFT, PACKED)
    queries, keys = lengths[0], lengths[1]
    tile_count = tl.cdiv(queries, QUERIES)
    for countdown in range(own, tile_count, programs):
        first = (tile_count - 1 - countdown) * QUERIES
        i = first + tl.arange(0, QUERIES)
        query = load(q, sequence, head, q_begin, first, queries, QUERIES, D, D_PADDED)
        dresult = load(dout, sequence, head, q_begin, first, queries, QUERIES, DV, DV_PADDED)
        result = load(out, sequence, head, q_begin, first, queries, QUERIES, DV, DV_PADDED)
        row = sequence * lse[1] + head * lse[2] + q_begin + i
        row_lse = _load_lse(lse[0] + row, i < queries)
        row_mean = tl.sum(result.to(tl.float32) * dresult.to(tl.float32), 1)
        tl.store(row_means + row, row_mean, i < queries)
        dquery = tl.zeros((QUERIES, D_PADDED), tl.float32)
        reach = _key_tiles(first, lengths, rules, QUERIES, KEYS)
        for EDGE in tl.static_range(2):
            start, stop = partner_range(reach, EDGE)
            for index in range(start, stop):
                near = partner(reach, index, EDGE) * KEYS
                j = near + tl.arange(0, KEYS)[None, :]
                key = load(k, sequence, head // group, k_begin, near, keys, KEYS, D, D_PADDED)
                value = load(v, sequence, head // group, k_begin, near, keys, KEYS, DV, DV_PADDED)
                products = dot(query, tl.trans(key), None)
                scores, slope = score(
                    products, i[:, None], j, sequence, head, lengths, rules, bias, alibi, softcap, EDGE
                )
                dweights = drop(dot(dresult, tl.trans(value), None), dropout, sequence * heads + head, i[:, None], j)
                dscores = tl.exp2(scores - row_lse[:, None]) * (dweights - row_mean[:, None]) * slope
                dquery = dot(dscores, key, dquery)
        store(dq, sequence, head, q_begin, first, queries, dquery * rules[0], D)
    if PACKED:
        clear_unclaimed(dq, places[0], sizes[0], programs, heads, D, D_PADDED)


@triton.jit
def backward_keys(
    q, k, v, bias, alibi, softcap, dropout, places, sizes, rules, out, lse, programs, dout, row_means, dk, dv,
    TOP_LEFT: tl.constexpr, D: tl.constexpr, DV: tl.constexpr, D_PADDED: tl.constexpr, DV_PADDED: tl.constexpr,
    QUERIES: tl.constexpr, KEYS: tl.constexpr, PACKED: tl.constexpr,
):  # fmt: skip
    heads, group = sizes[2], sizes[3]
    sequence, key_head, own, q_begin, k_begin, lengths = _locate(
        places, sizes, programs, heads // group, TOP_LEFT, PACKED
    )
    queries, keys, shift = lengths
    for first in range(own * KEYS, keys, programs * KEYS):
        j = first + tl.arange(0, KEYS)[:, None]
        key = load(k, sequence, key_head, k_begin, first, keys, KEYS, D, D_PADDED)
        value = load(v, sequence, key_head, k_begin, first, keys, KEYS, DV, DV_PADDED)
        dkey = tl.zeros((KEYS, D_PADDED), tl.float32)
        dvalue = tl.zeros((KEYS, DV_PADDED), tl.float32)
        reach = partners(
            first - shift, tl.minimum(first + KEYS, keys) - 1 - shift, rules[2], rules[1], queries, QUERIES
        )
        for member in range(group):
            head = key_head * group + member
            for EDGE in tl.static_range(2):
                start, stop = partner_range(reach, EDGE)
                for index in range(start, stop):
                    near = partner(reach, index, EDGE) * QUERIES
                    i = near + tl.arange(0, QUERIES)
                    query = load(q, sequence, head, q_begin, near, queries, QUERIES, D, D_PADDED)
                    dresult = load(dout, sequence, head, q_begin, near, queries, QUERIES, DV, DV_PADDED)
                    row = sequence * lse[1] + head * lse[2] + q_begin + i
                    row_lse = _load_lse(lse[0] + row, i < queries)[None, :]
                    row_mean = tl.load(row_means + row, i < queries, other=0.0)[None, :]
                    products = dot(key, tl.trans(query), None)
                    scores, slope = score(
                        products, i[None, :], j, sequence, head, lengths, rules, bias, alibi, softcap, EDGE
                    )
                    weights = tl.exp2(scores - row_lse)
                    dvalue = dot(drop(weights, dropout, sequence * heads + head, i[None, :], j), dresult, dvalue)
                    dweights = drop(
                        dot(value, tl.trans(dresult), None), dropout, sequence * heads + head, i[None, :], j
                    )
                    dkey = dot(weights * (dweights - row_mean) * slope, query, dkey)
        store(dk, sequence, key_head, k_begin, first, keys, dkey * rules[0], D)
        store(dv, sequence, key_head, k_begin, first, keys, dvalue, DV)
    if PACKED:
        clear_unclaimed(dk, places[1], sizes[1], programs, heads // group, D, D_PADDED)
        clear_unclaimed(dv, places[1], sizes[1], programs, heads // group, DV, DV_PADDED)

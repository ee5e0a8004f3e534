# mypy: ignore-errors
"""The steps that the three attention kernels share. Scores are in base-2 units throughout."""

import triton
import triton.language as tl

from xpuify.ops.kernels.device.common import LOG2_E, sigmoid


@triton.jit
def bounds(begins, ends, sequence, capacity):
    """A sequence's first token and length, held inside the tensor whatever the caller passed."""
    begin, end = 0, capacity
    if begins is not None:
        begin = tl.maximum(tl.load(begins + sequence).to(tl.int32), 0)
    if ends is not None:
        end = tl.minimum(tl.load(ends + sequence).to(tl.int32), capacity)
    return begin, tl.maximum(end - begin, 0)


@triton.jit
def tile(view, sequence, head, begin, first, length, ROWS: tl.constexpr, SIZE: tl.constexpr, PADDED: tl.constexpr):
    """Pointers to ROWS tokens of one head, and which of them exist."""
    row, column = tl.arange(0, ROWS)[:, None], tl.arange(0, PADDED)[None, :]
    corner = view[0] + sequence * view[1] + tl.cast(begin + first, tl.int64) * view[2] + head * view[3]
    mask = first + row < length
    if SIZE < PADDED:
        mask &= column < SIZE
    return corner + (row * view[2] + column * view[4]), mask


@triton.jit
def load(view, sequence, head, begin, first, length, ROWS: tl.constexpr, SIZE: tl.constexpr, PADDED: tl.constexpr):
    pointers, mask = tile(view, sequence, head, begin, first, length, ROWS, SIZE, PADDED)
    return tl.load(pointers, mask, other=0.0)


@triton.jit
def store(view, sequence, head, begin, first, length, values, SIZE: tl.constexpr):
    pointers, mask = tile(view, sequence, head, begin, first, length, values.shape[0], SIZE, values.shape[1])
    tl.store(pointers, values, mask)


@triton.jit
def clear_unclaimed(view, edges, capacity, programs, heads, SIZE: tl.constexpr, PADDED: tl.constexpr):
    """Zeros for the tokens before and after all packed sequences. The programs of a head share the work."""
    program, sequences = tl.program_id(0), tl.num_programs(0) // programs // heads
    head = (program // programs % heads).to(tl.int64)
    share = program // programs // heads * programs + program % programs
    before = tl.minimum(tl.load(edges).to(tl.int32), capacity)
    after = tl.maximum(tl.load(edges + sequences).to(tl.int32), 0)
    zeros = tl.zeros((16, PADDED), tl.float32)
    for first in range(share * 16, before, sequences * programs * 16):
        store(view, 0, head, 0, first, before, zeros, SIZE)
    for first in range(after + share * 16, capacity, sequences * programs * 16):
        store(view, 0, head, 0, first, capacity, zeros, SIZE)


@triton.jit
def load_paged(
    view, pages, sequence, head, begin, first, length, ROWS: tl.constexpr, SIZE: tl.constexpr, PADDED: tl.constexpr
):
    if pages is None:
        values = load(view, sequence, head, begin, first, length, ROWS, SIZE, PADDED)
    else:
        table, pages_per_sequence, page_size = pages
        row, column = first + tl.arange(0, ROWS)[:, None], tl.arange(0, PADDED)[None, :]
        token = begin + row
        page = tl.load(table + sequence * pages_per_sequence + token // page_size, row < length, other=0)
        pointers = view[0] + page.to(tl.int64) * view[1] + (token % page_size).to(tl.int64) * view[2] + head * view[3]
        values = tl.load(pointers + column * view[4], (row < length) & (column < SIZE), other=0.0)
    return values


@triton.jit
def partners(first, last, before, after, length, STEP: tl.constexpr):
    """The tiles that positions first..last can reach: from `low` to `high`, with no masking needed in between."""
    low = tl.minimum(tl.maximum(first - before, 0), length) // STEP
    high = tl.maximum(tl.cdiv(tl.maximum(tl.minimum(last + after + 1, length), 0), STEP), low)
    whole_low = tl.minimum(tl.maximum(tl.cdiv(tl.maximum(last - before, 0), STEP), low), high)
    whole_high = tl.maximum(tl.maximum(tl.minimum(first + after + 1, length), 0) // STEP, whole_low)
    return low, whole_low, whole_high - whole_low, high


@triton.jit
def partner_range(reach, EDGE: tl.constexpr):
    low, whole_low, whole_count, high = reach
    return (low, high - whole_count) if EDGE else (whole_low, whole_low + whole_count)


@triton.jit
def partner(reach, index, EDGE: tl.constexpr):
    """The edge tiles on both sides make one loop, which skips the whole ones."""
    return tl.where(index < reach[1], index, index + reach[2]) if EDGE else index


@triton.jit
def score(products, i, j, sequence, head, lengths, rules, bias, alibi, softcap, EDGE: tl.constexpr):
    """The scores of queries i and keys j, which broadcast either way round, and the soft cap's derivative."""
    queries, keys, shift = lengths
    scale, left, right = rules
    slope = 1.0
    if softcap is None:
        scores = products * (scale * LOG2_E)
    else:
        capped = 2.0 * sigmoid(products * (2.0 * scale / softcap)) - 1.0
        scores, slope = capped * softcap * LOG2_E, 1.0 - capped * capped
    if bias is not None:
        pointers = bias[0] + sequence * bias[1] + head * bias[2] + i.to(tl.int64) * bias[3] + j * bias[4]
        added = tl.load(pointers, (i < queries) & (j < keys), other=0.0).to(tl.float32)
        scores += tl.where(added == -float("inf"), added, tl.maximum(added, -1e30) * LOG2_E)  # Finite stays finite.
    if alibi is not None:
        steepness = tl.load(alibi[0] + sequence * alibi[1] + head * alibi[2]).to(tl.float32) * LOG2_E
        scores -= steepness * tl.abs(j - i - shift).to(tl.float32)
    if EDGE:
        visible = (j >= i + (shift - left)) & (j <= tl.minimum(i + (shift + right), keys - 1))
        scores = tl.where(visible, scores, -float("inf"))
    return scores, slope


@triton.jit
def _mix(x):
    x = (x ^ x >> 16) * 0x21F0AAAD
    x = (x ^ x >> 15) * 0x735A2D97
    return x ^ x >> 15


@triton.jit
def drop(values, dropout, head, i, j):
    """Apply the mask that `xpuify.ops.attention.contract.kept` defines."""
    if dropout is not None:
        seed, threshold, gain = dropout
        row = _mix(_mix(_mix(tl.load(seed).to(tl.uint32)) ^ head.to(tl.uint32)) ^ i.to(tl.uint32))
        values = tl.where((_mix(row ^ _mix(j.to(tl.uint32))) >> 8).to(tl.int32) >= threshold, values * gain, 0.0)
    return values


@triton.jit
def dot(left, right, total):
    return tl.dot(left.to(right.dtype), right, total, input_precision="ieee")

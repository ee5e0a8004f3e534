# mypy: ignore-errors
"""The causal convolution in Triton.

Work is cut into strips: a few consecutive steps of one channel, held by one thread. A kernel sees its strips as a
tuple of columns, one per step, so that shifting in time is only a choice of column and costs nothing. Where time is
contiguous and aligned (`PACKED`), a strip is one 16-byte load; otherwise each column is loaded by itself.
"""

import triton
import triton.language as tl

from xpuify.ops.kernels.device.common import address, pick, sigmoid


@triton.jit
def _locate(channels, spans, CHANNELS: tl.constexpr, ROWS: tl.constexpr):
    """This program's batch and span of time, and each strip's channel and place in a tile."""
    program, strip = tl.program_id(0), tl.arange(0, CHANNELS * ROWS)
    blocks = tl.cdiv(channels, CHANNELS)
    if ROWS == 1:  # Neighbouring programs touch neighbouring memory.
        block, span = program % blocks, program // blocks % spans
    else:
        block, span = program // spans % blocks, program % spans
    batch = (program // blocks // spans).to(tl.int64)
    return batch, span, block, (block * CHANNELS + strip // ROWS).to(tl.int64), strip % ROWS


@triton.jit
def _packed(view, place, offset: tl.constexpr, time, STEPS: tl.constexpr):
    """Pointers to whole strips, and which exist. Rounding changes no value: it shows the compiler the alignment."""
    batch, channel, exists, start = place
    t = start[:, None] + offset + tl.arange(0, STEPS)[None, :]
    row = batch * (view[1] // STEPS * STEPS) + channel[:, None] * (view[2] // STEPS * STEPS)
    return view[0] + row + t, exists[:, None] & (t >= 0) & (t < time // STEPS * STEPS)


@triton.jit
def _load(view, place, time, FIRST: tl.constexpr, STOP: tl.constexpr, STEPS: tl.constexpr, PACKED: tl.constexpr):
    """The columns from FIRST to STOP, counted from each strip's start. Zero outside the tensor."""
    batch, channel, exists, start = place
    columns = ()
    if PACKED:
        step = tl.arange(0, STEPS)[None, :]
        for offset in tl.static_range(-STEPS if FIRST < 0 else 0, STOP, STEPS):
            pointers, mask = _packed(view, place, offset, time, STEPS)
            strips = tl.load(pointers, mask, other=0.0).to(tl.float32)
            for i in tl.static_range(STEPS):
                if offset + i >= FIRST and offset + i < STOP:
                    columns += (pick(strips, step == i, 1, False),)
    else:
        for i in tl.static_range(FIRST, STOP):
            mask = exists & (start + i >= 0) & (start + i < time)
            columns += (tl.load(address(view, batch, channel, start + i), mask, other=0.0).to(tl.float32),)
    return columns


@triton.jit
def _store(view, place, time, columns, STEPS: tl.constexpr, PACKED: tl.constexpr):
    batch, channel, exists, start = place
    if PACKED:
        step = tl.arange(0, STEPS)[None, :]
        strips = columns[0][:, None]
        for i in tl.static_range(1, STEPS):
            strips = tl.where(step == i, columns[i][:, None], strips)
        pointers, mask = _packed(view, place, 0, time, STEPS)
        tl.store(pointers, strips, mask)
    else:
        for i in tl.static_range(STEPS):
            tl.store(address(view, batch, channel, start + i), columns[i], exists & (start + i < time))


@triton.jit
def _load_input(
    x, history, sequence, place, time,
    STOP: tl.constexpr, WIDTH: tl.constexpr, STEPS: tl.constexpr, PACKED: tl.constexpr,
):  # fmt: skip
    """The columns of x from 1 - WIDTH to STOP, reaching into the history, and the sequence number of each."""
    batch, channel, exists, start = place
    loaded = _load(x, place, time, 1 - WIDTH, STOP, STEPS, PACKED)
    columns, numbers = (), ()
    for i in tl.static_range(WIDTH - 1 + STOP):
        column = loaded[i]
        if history is not None and i < WIDTH - 1:
            column += tl.load(address(history, batch, channel, i), exists & (start == 0), other=0.0).to(tl.float32)
        columns += (column,)
        if sequence is not None:
            t = tl.maximum(start + i - (WIDTH - 1), 0)
            numbers += (tl.load(sequence + batch * time + t, t < time, other=-1),)
    return columns, numbers


@triton.jit
def _load_parameters(weight, bias, channel, exists, WIDTH: tl.constexpr):
    taps = ()
    for tap in tl.static_range(WIDTH):
        taps += (tl.load(weight + channel * WIDTH + tap, exists, other=0.0).to(tl.float32),)
    offset = tl.zeros_like(taps[0])
    if bias is not None:
        offset = tl.load(bias + channel, exists, other=0.0).to(tl.float32)
    return taps, offset


@triton.jit
def _seen(value, numbers, source: tl.constexpr, target: tl.constexpr):
    """`value`, unless the two columns belong to different sequences."""
    if len(numbers) > 0:
        value = tl.where(numbers[source] == numbers[target], value, 0.0)
    return value


@triton.jit
def _convolve(columns, numbers, taps, total, i: tl.constexpr, WIDTH: tl.constexpr):
    for tap in tl.static_range(WIDTH):
        total += _seen(columns[i + tap], numbers, i + tap, i + WIDTH - 1) * taps[tap]
    return total


@triton.jit
def forward(
    x, weight, bias, history, sequence, channels, time, spans, out,
    SILU: tl.constexpr, WIDTH: tl.constexpr, PACKED: tl.constexpr,
    CHANNELS: tl.constexpr, ROWS: tl.constexpr, STEPS: tl.constexpr,
):  # fmt: skip
    batch, span, _, channel, row = _locate(channels, spans, CHANNELS, ROWS)
    place = batch, channel, channel < channels, ((span * ROWS + row) * STEPS).to(tl.int64)
    columns, numbers = _load_input(x, history, sequence, place, time, STEPS, WIDTH, STEPS, PACKED)
    taps, offset = _load_parameters(weight, bias, channel, channel < channels, WIDTH)
    results = ()
    for i in tl.static_range(STEPS):
        total = _convolve(columns, numbers, taps, offset, i, WIDTH)
        if sequence is not None:
            total = tl.where(numbers[i + WIDTH - 1] >= 0, total, 0.0)
        if SILU:
            total *= sigmoid(total)
        results += (total,)
    _store(out, place, time, results, STEPS, PACKED)


@triton.jit
def backward(
    x, weight, bias, history, sequence, channels, time, spans, tiles_per_span, dout, dx, dhistory, partial_sums,
    SILU: tl.constexpr, WIDTH: tl.constexpr, PACKED: tl.constexpr,
    CHANNELS: tl.constexpr, ROWS: tl.constexpr, STEPS: tl.constexpr,
):  # fmt: skip
    batch, span, block, channel, row = _locate(channels, spans, CHANNELS, ROWS)
    exists = channel < channels
    taps, offset = _load_parameters(weight, bias, channel, exists, WIDTH)
    sums = (tl.zeros_like(offset),) * (WIDTH + 1)  # For each tap, and then the bias.
    for tile in range(span * tiles_per_span, tl.minimum((span + 1) * tiles_per_span, tl.cdiv(time, ROWS * STEPS))):
        start = ((tile * ROWS + row) * STEPS).to(tl.int64)
        place = batch, channel, exists, start
        # A step's gradient comes from the WIDTH - 1 outputs after it too.
        columns, numbers = _load_input(x, history, sequence, place, time, STEPS + WIDTH - 1, WIDTH, STEPS, PACKED)
        douts = _load(dout, place, time, 0, STEPS + WIDTH - 1, STEPS, PACKED)
        dtotals = ()
        for i in tl.static_range(STEPS + WIDTH - 1):
            dtotal = douts[i]
            if SILU:
                total = _convolve(columns, numbers, taps, offset, i, WIDTH)
                opening = sigmoid(total)
                dtotal *= opening * (1.0 + total * (1.0 - opening))
            if sequence is not None:
                dtotal = tl.where(numbers[i + WIDTH - 1] >= 0, dtotal, 0.0)
            dtotals += (dtotal,)

        dcolumns = ()
        for column in tl.static_range(WIDTH - 1 + STEPS):
            dcolumn = tl.zeros_like(offset)
            for tap in tl.static_range(min(WIDTH, column + 1)):
                dcolumn += _seen(dtotals[column - tap], numbers, column, column - tap + WIDTH - 1) * taps[tap]
            if column >= WIDTH - 1:
                dcolumns += (dcolumn,)
            elif dhistory is not None:
                tl.store(address(dhistory, batch, channel, column), dcolumn, exists & (start == 0))
        _store(dx, place, time, dcolumns, STEPS, PACKED)

        updated = ()
        for tap in tl.static_range(WIDTH + 1):
            running = sums[tap]
            for i in tl.static_range(STEPS):
                if tap < WIDTH:
                    running += dtotals[i] * _seen(columns[i + tap], numbers, i + tap, i + WIDTH - 1)
                else:
                    running += dtotals[i]
            updated += (running,)
        sums = updated

    owned = block * CHANNELS + tl.arange(0, CHANNELS)
    partial_sums += (batch * spans + span) * channels * (WIDTH + 1)
    for tap in tl.static_range(WIDTH + 1):
        index = owned * WIDTH + tap if tap < WIDTH else channels * WIDTH + owned
        tl.store(partial_sums + index, tl.sum(tl.reshape(sums[tap], (CHANNELS, ROWS)), 1), owned < channels)

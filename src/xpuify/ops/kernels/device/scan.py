# mypy: ignore-errors
"""The selective scan in Triton.

A program owns a few channels and all their states, and walks through time in tiles of (steps, channels, states).
The steps of a tile stay within a thread, so the recurrence needs no exchange between threads. When batch and
channels are too few to fill the device, time is cut into segments: a first pass summarises each from a zero state,
and the second begins by folding the summaries before (or, going backward, after) its own.

Kernels take `series`, the views of u, delta, the output's gradient and z (those that they need and that exist, in this
order), and `maps`, those of B and C. The backward pass needs only the inputs: its first pass leaves the state before
each tile in scratch memory.
"""

import triton
import triton.language as tl

from xpuify.ops.kernels.device.common import LN_2, LOG2_E, address, pick, sigmoid


@triton.jit
def _locate(sizes, CHANNELS: tl.constexpr):
    """This program's batch, group, channels (and which of them exist), segment and span of time."""
    channels, groups, time, segments, segment_length = sizes
    per_group = channels // groups
    blocks = tl.cdiv(per_group, CHANNELS)
    program = tl.program_id(0)
    within_group = program % blocks * CHANNELS + tl.arange(0, CHANNELS)
    group = (program // blocks % groups).to(tl.int64)
    segment = program // blocks // groups % segments
    batch = (program // blocks // groups // segments).to(tl.int64)
    begin = segment * segment_length
    end = tl.minimum(begin + segment_length, time)
    return batch, group, group * per_group + within_group, within_group < per_group, segment, begin, end


@triton.jit
def _parameters(A, delta_bias, channel, exists, N: tl.constexpr, STATES: tl.constexpr):
    """Where this program's states lie and which exist, their rates of decay in base 2, and each channel's bias."""
    state = tl.arange(0, STATES)[None, None, :]
    offsets, mask = channel[None, :, None] * N + state, exists[None, :, None] & (state < N)
    return offsets, mask, tl.load(A + offsets, mask, other=0.0) * LOG2_E, _per_channel(delta_bias, channel, exists)


@triton.jit
def _steps(tile, exists, time, STEPS: tl.constexpr):
    """A tile's times, as a column, and which of its (steps, channels) exist."""
    t = (tile * STEPS + tl.arange(0, STEPS)).to(tl.int64)[:, None]
    return t, (t < time) & exists[None, :]


@triton.jit
def _fetch(series, maps, place, tile, N: tl.constexpr, STATES: tl.constexpr, STEPS: tl.constexpr):
    """A tile of each per-channel series, then of each map (B, C). Kernels fetch one tile ahead, to hide the wait."""
    batch, group, channel, exists, time = place
    t, mask = _steps(tile, exists, time, STEPS)
    state = tl.arange(0, STATES).to(tl.int64)[None, :]
    fetched = ()
    for i in tl.static_range(len(series)):
        fetched += (tl.load(address(series[i], batch, channel[None, :], t), mask, other=0.0),)
    for i in tl.static_range(len(maps)):
        pointers = address(maps[i], batch, group, state) + t * maps[i][4]
        fetched += (tl.load(pointers, (t < time) & (state < N), other=0.0),)
    return fetched


@triton.jit
def _widen(fetched):
    widened = ()
    for i in tl.static_range(len(fetched)):
        widened += (fetched[i].to(tl.float32),)
    return widened


@triton.jit
def _per_channel(vector, channel, exists):
    if vector is None:
        value = tl.zeros((1, channel.shape[0]), tl.float32)
    else:
        value = tl.load(vector + channel, exists, other=0.0).to(tl.float32)[None, :]
    return value


@triton.jit
def _step_size(raw, x, mask, SOFTPLUS: tl.constexpr):
    """Zero past the end, which leaves the state as it is."""
    if SOFTPLUS:
        # log(1 + small) = 2 atanh(ratio), whose series is quick, and keeps the digits that 1 + small would lose.
        small = tl.exp2(tl.abs(raw) * -LOG2_E)
        ratio = small / (2.0 + small)
        square = ratio * ratio
        series = 2 / 3 + square * (2 / 5 + square * (2 / 7 + square * (2 / 9 + square * (2 / 11))))
        raw = tl.maximum(raw, 0.0) + ratio * (2.0 + square * series)
    # x is zero there. Depending on two loads stops Triton from redoing all this in each thread that shares a channel.
    return tl.where(mask, raw, x)


@triton.jit
def _recur(decay, drive, state, STEPS: tl.constexpr):
    """The state after each step of a tile, and after its last."""
    step = tl.arange(0, STEPS)[:, None, None]
    states = drive
    for i in tl.static_range(STEPS):
        state = pick(decay, step == i, 0, True) * state + pick(drive, step == i, 0, True)
        states = tl.where(step == i, state, states)
    return states, state


@triton.jit
def _recur_backward(decay, source, carried, STEPS: tl.constexpr):
    """The gradient of each state of a tile, and what passes on to the tile before."""
    step = tl.arange(0, STEPS)[:, None, None]
    adjoints = source
    for i in tl.static_range(STEPS - 1, -1, -1):
        carried += pick(source, step == i, 0, True)
        adjoints = tl.where(step == i, carried, adjoints)
        carried *= pick(decay, step == i, 0, True)
    return adjoints, carried


@triton.jit
def _fold(summaries, first, count, direction: tl.constexpr, which: tl.constexpr, plane, offsets, mask):
    """Chain `count` summaries. Each is three planes: its decay, its last state, and its first adjoint."""
    total = tl.zeros(offsets.shape, tl.float32)
    for i in range(count):
        summary = summaries + (first + direction * i) * 3 * plane + offsets
        total = tl.load(summary, mask, other=0.0) * total + tl.load(summary + which * plane, mask, other=0.0)
    return total


@triton.jit
def summarise(
    series, maps, A, delta_bias, sizes, summaries, checkpoints, elapsed_times,
    SOFTPLUS: tl.constexpr, N: tl.constexpr, STATES: tl.constexpr, CHANNELS: tl.constexpr, STEPS: tl.constexpr,
):  # fmt: skip
    batch, group, channel, exists, segment, begin, end = _locate(sizes, CHANNELS)
    channels, _, time, segments, _ = sizes
    offsets, state_mask, rate, bias = _parameters(A, delta_bias, channel, exists, N, STATES)
    step = tl.arange(0, STEPS)[:, None, None]
    state = tl.zeros_like(rate)
    adjoint = tl.zeros_like(rate)
    decayed = tl.zeros_like(rate) + 1.0
    elapsed = tl.zeros((CHANNELS,), tl.float32)
    place = batch, group, channel, exists, time
    ahead = _fetch(series, maps, place, begin // STEPS, N, STATES, STEPS)
    for index in range(begin // STEPS, tl.cdiv(end, STEPS)):
        now, ahead = _widen(ahead), _fetch(series, maps, place, index + 1, N, STATES, STEPS)
        mask = _steps(index, exists, time, STEPS)[1]
        tile = batch * tl.cdiv(time, STEPS) + index
        if checkpoints is not None:
            tl.store(checkpoints + tile * channels * N + offsets, state, state_mask)
        if elapsed_times is not None:
            tl.store(elapsed_times + tile * channels + channel, elapsed, exists)
        x = now[0]
        dt = _step_size(now[1] + bias, x, mask, SOFTPLUS)
        drive = (dt * x)[:, :, None] * now[len(series)][:, None, :]
        decay = tl.exp2(dt[:, :, None] * rate)
        state = _recur(decay, drive, state, STEPS)[1]
        elapsed += tl.sum(dt, 0)
        if len(maps) == 2:
            dy = now[2]
            if len(series) == 4:
                dy *= now[3] * sigmoid(now[3])
            source = dy[:, :, None] * now[len(series) + 1][:, None, :]
            for i in tl.static_range(STEPS):
                decayed *= pick(decay, step == i, 0, True)
                adjoint += decayed * pick(source, step == i, 0, True)
    if summaries is not None:
        summary = summaries + (batch * segments + segment) * 3 * channels * N + offsets
        tl.store(summary, tl.exp2(elapsed[None, :, None] * rate), state_mask)
        tl.store(summary + channels * N, state, state_mask)
        if len(maps) == 2:
            tl.store(summary + 2 * channels * N, adjoint, state_mask)


@triton.jit
def forward(
    series, maps, A, delta_bias, sizes, summaries, D, out, last_state,
    SOFTPLUS: tl.constexpr, N: tl.constexpr, STATES: tl.constexpr, CHANNELS: tl.constexpr, STEPS: tl.constexpr,
):  # fmt: skip
    batch, group, channel, exists, segment, begin, end = _locate(sizes, CHANNELS)
    channels, _, time, segments, _ = sizes
    offsets, state_mask, rate, bias = _parameters(A, delta_bias, channel, exists, N, STATES)
    skip = _per_channel(D, channel, exists)
    state = tl.zeros_like(rate)
    if summaries is not None:
        state = _fold(summaries, batch * segments, segment, 1, 1, channels * N, offsets, state_mask)
    place = batch, group, channel, exists, time
    ahead = _fetch(series, maps, place, begin // STEPS, N, STATES, STEPS)
    for index in range(begin // STEPS, tl.cdiv(end, STEPS)):
        now, ahead = _widen(ahead), _fetch(series, maps, place, index + 1, N, STATES, STEPS)
        t, mask = _steps(index, exists, time, STEPS)
        x, raw = now[0], now[1] + bias
        input_map, output_map = now[len(series)][:, None, :], now[len(series) + 1][:, None, :]
        dt = _step_size(raw, x, mask, SOFTPLUS)
        states, state = _recur(tl.exp2(dt[:, :, None] * rate), (dt * x)[:, :, None] * input_map, state, STEPS)
        y = skip * x + tl.sum(states * output_map, 2)
        if len(series) == 3:
            y = now[2] * sigmoid(now[2]) * y
        tl.store(address(out, batch, channel[None, :], t), y, mask)
    if end == time:
        tl.store(last_state + batch * channels * N + offsets, state, state_mask)


@triton.jit
def backward(
    series, maps, A, delta_bias, sizes, summaries, checkpoints, elapsed_times, D,
    du, ddelta, dz, dmaps, dparameters,
    SOFTPLUS: tl.constexpr, N: tl.constexpr, STATES: tl.constexpr, CHANNELS: tl.constexpr, STEPS: tl.constexpr,
):  # fmt: skip
    batch, group, channel, exists, segment, begin, end = _locate(sizes, CHANNELS)
    channels, groups, time, segments, _ = sizes
    offsets, state_mask, rate, bias = _parameters(A, delta_bias, channel, exists, N, STATES)
    skip = _per_channel(D, channel, exists)
    carried = tl.zeros_like(rate)
    if summaries is not None:
        entering = _fold(summaries, batch * segments, segment, 1, 1, channels * N, offsets, state_mask)
        later = segments - 1 - segment
        carried = _fold(summaries, (batch + 1) * segments - 1, later, -1, 2, channels * N, offsets, state_mask)
    dA = tl.zeros_like(rate)
    dskip = tl.zeros((CHANNELS,), tl.float32)
    dbias = tl.zeros((CHANNELS,), tl.float32)
    place = batch, group, channel, exists, time
    last = tl.cdiv(end, STEPS) - 1
    checkpoints += batch * tl.cdiv(time, STEPS) * channels * N
    state_ahead = tl.load(checkpoints + last.to(tl.int64) * channels * N + offsets, state_mask, other=0.0)
    if summaries is not None:
        elapsed_times += batch * tl.cdiv(time, STEPS) * channels
        elapsed_ahead = tl.load(elapsed_times + last.to(tl.int64) * channels + channel, exists, other=0.0)
    ahead = _fetch(series, maps, place, last, N, STATES, STEPS)
    for back in range(tl.cdiv(end - begin, STEPS)):
        earlier = tl.maximum(last - back - 1, 0)
        state = state_ahead
        state_ahead = tl.load(checkpoints + earlier.to(tl.int64) * channels * N + offsets, state_mask, other=0.0)
        if summaries is not None:
            state += tl.exp2(elapsed_ahead[None, :, None] * rate) * entering
            elapsed_ahead = tl.load(elapsed_times + earlier.to(tl.int64) * channels + channel, exists, other=0.0)
        # Loaded after the state, so that Triton keeps the work on single channels in their layout.
        now, ahead = _widen(ahead), _fetch(series, maps, place, earlier, N, STATES, STEPS)
        t, mask = _steps(last - back, exists, time, STEPS)
        x, raw, dy = now[0], now[1] + bias, now[2]
        input_map, output_map = now[len(series)][:, None, :], now[len(series) + 1][:, None, :]
        if dz is not None:
            gate = now[3]
            opening = sigmoid(gate)
            dgate = dy * opening * (1.0 + gate * (1.0 - opening))
            dy *= gate * opening
        dt = _step_size(raw, x, mask, SOFTPLUS)
        decay = tl.exp2(dt[:, :, None] * rate)
        dt_x = (dt * x)[:, :, None]
        states = _recur(decay, dt_x * input_map, state, STEPS)[0]
        if dz is not None:
            y = skip * x + tl.sum(states * output_map, 2)
            tl.store(address(dz, batch, channel[None, :], t), dgate * y, mask)

        n = tl.arange(0, STATES)[None, :]
        map_mask = (t < time) & (n < N)
        dmap = dmaps + ((batch * groups + group) * time + t) * 2 * N + n
        tl.atomic_add(dmap + N, tl.sum(states * dy[:, :, None], 1), map_mask, sem="relaxed")
        adjoints, carried = _recur_backward(decay, dy[:, :, None] * output_map, carried, STEPS)
        dlog_decay = adjoints * (states - dt_x * input_map)
        dA += tl.sum(dlog_decay * dt[:, :, None], 0, keep_dims=True)
        ddt = tl.sum(dlog_decay * rate, 2)
        ddrive = tl.sum(adjoints * input_map, 2)
        tl.atomic_add(dmap, tl.sum(adjoints * dt_x, 1), map_mask, sem="relaxed")

        ddt = x * ddrive + ddt * LN_2
        if SOFTPLUS:
            ddt = sigmoid(raw) * ddt
        tl.store(address(du, batch, channel[None, :], t), skip * dy + dt * ddrive, mask)
        tl.store(address(ddelta, batch, channel[None, :], t), ddt, mask)
        dskip += tl.sum(dy * x, 0)
        dbias += tl.sum(tl.where(mask, ddt, 0.0), 0)
    # The gradients of A, D and the bias lie one after another.
    tl.atomic_add(dparameters + offsets, dA, state_mask, sem="relaxed")
    tl.atomic_add(dparameters + channels * N + channel, dskip, exists, sem="relaxed")
    tl.atomic_add(dparameters + channels * (N + 1) + channel, dbias, exists, sem="relaxed")

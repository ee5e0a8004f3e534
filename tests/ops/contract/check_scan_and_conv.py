import pytest
import torch

from xpuify.ops import selective_scan as scan_module
from xpuify.ops.causal_conv1d import CAUSAL_CONV1D, Conv, advance, causal_conv1d, final_history
from xpuify.ops.errors import ContractError, UnsupportedError
from xpuify.ops.selective_scan import SELECTIVE_SCAN, Scan, selective_scan

SCAN_INPUTS = Scan._fields[:8]
CONV_INPUTS = ("x", "weight", "bias", "history")


def make_scan(draw, batch=2, channels=6, states=4, time=11, groups=1, dtype=torch.float32, extras=True, **layout):
    u, delta, z = (draw(batch, channels, time, dtype=dtype, **layout) for _ in range(3))
    B, C = (draw(batch, groups, states, time, dtype=dtype) for _ in range(2))
    A = -draw(channels, states).abs()
    if not extras:
        return Scan(u, delta.abs() * 0.3, A, B, C)
    return Scan(u, delta, A, B, C, draw(channels), z, draw(channels) - 2, softplus=True)


SCANS = {
    "ordinary": {"states": 16, "time": 16},
    "bare": {"extras": False},
    "one step": {"time": 1},
    "odd sizes": {"batch": 1, "channels": 35, "states": 5, "time": 9},
    "groups": {"batch": 1, "groups": 2},
    "channels last": {"batch": 1, "order": (0, 2, 1), "gap": 3},
    "float16": {"batch": 1, "dtype": torch.float16},
    "bfloat16": {"batch": 1, "dtype": torch.bfloat16},
}


@pytest.mark.parametrize("implementation", ["chunked", "triton"])
@pytest.mark.parametrize("case", SCANS)
def test_scan(conforms, draw, implementation, case, monkeypatch):
    monkeypatch.setattr(scan_module, "CHUNK_ELEMENTS", 1)
    conforms(SELECTIVE_SCAN, implementation, make_scan(draw, **SCANS[case]), SCAN_INPUTS, side_stream=case == "bare")


def test_scan_cut_into_segments(conforms, draw, device, monkeypatch):
    from xpuify.ops.kernels import scan, tiles

    short = tiles.of(device).scan_backward._replace(shortest_segment=12)
    sizes = tiles.of(device)._replace(scan_forward=short, scan_backward=short)
    monkeypatch.setattr(tiles, "of", lambda *_: sizes)
    arguments = make_scan(draw, time=37)
    assert scan._plan_forward(arguments).summaries[:2] == (2, 3)
    conforms(SELECTIVE_SCAN, "triton", arguments, SCAN_INPUTS)


def test_scan_too_large_for_its_scratch_goes_by_halves(conforms, draw, monkeypatch):
    monkeypatch.setattr("xpuify.ops.kernels.scan.SCRATCH_BYTES", 1)
    conforms(SELECTIVE_SCAN, "triton", make_scan(draw, batch=3, time=4), SCAN_INPUTS)


@pytest.mark.parametrize("implementation", ["chunked", "triton"])
@pytest.mark.parametrize("shift", [-14, 30])
def test_scan_keeps_its_digits_at_extreme_step_sizes(conforms, draw, implementation, shift):
    scan = make_scan(draw, batch=1, time=5)
    scan = scan._replace(u=scan.u * 1e6, delta=scan.delta + shift, D=None, A=scan.A - 0.1)
    conforms(SELECTIVE_SCAN, implementation, scan, ("u", "B"))


@pytest.mark.parametrize("empty", ["batch", "channels", "states", "time"])
def test_empty_scan(conforms, draw, empty):
    conforms(SELECTIVE_SCAN, None, make_scan(draw, **{empty: 0}), SCAN_INPUTS)


@pytest.mark.parametrize("dtype", [torch.float32, torch.complex64])
def test_scan_with_a_constant_or_complex_map(conforms, draw, dtype):
    A = draw(6, 4, dtype=dtype) - 3
    scan = make_scan(draw)._replace(A=A, B=draw(1, 6, 4, 1, dtype=dtype), C=draw(2, 3, 4, 11, dtype=dtype))
    conforms(SELECTIVE_SCAN, None, scan, SCAN_INPUTS)
    with SELECTIVE_SCAN.using("triton"), pytest.raises(UnsupportedError, match="triton"):
        selective_scan(scan)


def make_conv(draw, batch=2, channels=5, time=19, width=4, dtype=torch.float32, extras=(), silu=True, **layout):
    x = draw(batch, channels, time, dtype=dtype, **layout)
    history = draw(batch, channels, width - 1, dtype=dtype) if "history" in extras else None
    sequence = None
    if "sequence" in extras:
        sequence = (draw(batch, time) > 0.5).cumsum(1).int()
        sequence[0, -2:] = -1
    return Conv(x, draw(channels, width), None if "no bias" in extras else draw(channels), history, sequence, silu)


CONVS = {
    "ordinary": {},
    "aligned": {"time": 44},
    "aligned float16": {"time": 24, "dtype": torch.float16, "extras": ["history", "sequence"]},
    "bfloat16": {"time": 16, "dtype": torch.bfloat16},
    "several tiles": {"batch": 1, "channels": 1, "time": 1101},
    "bare": {"width": 2, "silu": False, "extras": ["no bias"]},
    "one step": {"time": 1, "extras": ["history"]},
    "shorter than the filter": {"time": 2, "extras": ["history"], "order": (0, 2, 1)},
    "channels last": {"width": 3, "order": (0, 2, 1), "gap": 3},
    "sequences": {"batch": 1, "extras": ["history", "sequence"], "order": (0, 2, 1)},
    "batch last": {"order": (2, 1, 0)},
}


@pytest.mark.parametrize("implementation", ["shifted", "triton"])
@pytest.mark.parametrize("case", CONVS)
def test_conv(conforms, draw, implementation, case):
    conforms(CAUSAL_CONV1D, implementation, make_conv(draw, **CONVS[case]), CONV_INPUTS, side_stream=case == "bare")


@pytest.mark.parametrize("sizes", [{"batch": 0}, {"channels": 0}, {"time": 0}, {"width": 1}, {"width": 7}], ids=str)
def test_conv_of_unusual_size(conforms, draw, sizes):
    conforms(CAUSAL_CONV1D, None, make_conv(draw, extras=["history"], **sizes), CONV_INPUTS)


@pytest.mark.parametrize("cut", [1, 2, 9])
def test_conv_goes_on_from_its_final_history(draw, close, cut):
    conv = make_conv(draw)
    rest = conv._replace(x=conv.x[..., cut:], history=final_history(conv._replace(x=conv.x[..., :cut])))
    close(causal_conv1d(rest), CAUSAL_CONV1D.reference(conv)[0][..., cut:])


@pytest.mark.parametrize("ring", [False, True])
@pytest.mark.parametrize("length", [3, 4, 7])
@pytest.mark.parametrize("rows", [None, [2, -1, 0], [-1, -1, -1]], ids=str)
def test_conv_step_by_step(draw, close, device, ring, length, rows):
    conv = make_conv(draw, batch=3, time=12)
    state = torch.zeros(4 if rows else 3, 5, length, device=device)
    indices = rows and torch.tensor(rows, dtype=torch.int32, device=device)
    outputs, position = [], 5
    for x in conv.x.split([1, 1, 8, 1, 1], 2):
        positions = torch.full((3,), position, dtype=torch.int32, device=device) if ring else None
        outputs.append(advance(conv._replace(x=x), state, positions, indices))
        position += x.shape[2]

    expected, expected_state = CAUSAL_CONV1D.reference(conv)[0], torch.zeros_like(state)
    for entry, row in enumerate(rows or range(3)):
        if row < 0:
            expected[entry] = 0
        else:
            expected_state[row] = conv.x[entry, :, -length:].roll(position if ring else 0, 1)
    close(torch.cat(outputs, 2), expected)
    assert torch.equal(state, expected_state)


def test_wrong_arguments_are_named(draw):
    with pytest.raises(ContractError, match=r"`D` must have shape \(6,\)"):
        selective_scan(make_scan(draw)._replace(D=draw(5)))
    with pytest.raises(ContractError, match="`B` must be"):
        selective_scan(make_scan(draw, groups=4))
    with pytest.raises(ContractError, match="one device"):
        causal_conv1d(make_conv(draw)._replace(bias=torch.zeros(5)))

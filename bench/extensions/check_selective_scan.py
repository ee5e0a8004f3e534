"""mamba-ssm's kernels against its own `selective_scan_ref`, forward and backward. Its sdist ships no such test."""

import pytest
import torch
from causal_conv1d import causal_conv1d_fn, causal_conv1d_update
from causal_conv1d.causal_conv1d_interface import causal_conv1d_ref
from mamba_ssm.ops.selective_scan_interface import selective_scan_fn, selective_scan_ref
from mamba_ssm.ops.triton.selective_state_update import selective_state_update

TOLERANCE = {"float32": 1e-4, "float16": 4e-3, "bfloat16": 3e-2}  # Of the largest element.
BATCH, WIDTH, STATES = 2, 8, 8

# Each case compiles two kernels of its own. These have every dtype with real and with complex weights, each of the five
# block shapes, whole and partial chunks, and every choice of which of B and C vary with time. None is complex with
# groups: the backward kernel then counts a stride of floats in complex numbers, and writes past its gradients.
CASES = [
    "float32 512 B C gated",
    "float32 37 complex channel-last",
    "float16 128 B C groups gated channel-last",
    "float16 100 complex C gated",
    "bfloat16 200 B channel-last",
    "bfloat16 128 complex B C gated",
    "bfloat16 1024 gated",
    "float32 2100 C",
]


def inputs_of(dtype, length, options):
    torch.manual_seed(0)
    dtype, weights = getattr(torch, dtype), torch.complex64 if "complex" in options else torch.float32

    def sequence(draw):
        values = draw(BATCH, WIDTH, length).to(dtype)
        return values.mT.contiguous().mT if "channel-last" in options else values

    def matrix(name):
        if name not in options:
            return torch.randn(WIDTH, STATES, dtype=weights)
        groups = [2] * ("groups" in options)
        return torch.randn(BATCH, *groups, STATES, length * (1 + weights.is_complex), dtype=dtype)

    A = -0.1 - 0.5 * torch.rand(WIDTH, STATES, dtype=weights)
    inputs = {
        "u": sequence(torch.randn),
        "delta": 0.5 * sequence(torch.rand),
        "A": A,
        "B": matrix("B"),
        "C": matrix("C"),
    }
    if "gated" in options:
        inputs |= {"D": torch.randn(WIDTH), "z": sequence(torch.randn), "delta_bias": torch.rand(WIDTH)}
    return inputs


def assert_match(ours, theirs, dtype):
    errors = {name: ((ours[name].cpu() - each).abs().max() / each.abs().max()).item() for name, each in theirs.items()}
    print(f"largest error in {dtype}: {max(errors.values()):.1e}")
    assert all(error <= TOLERANCE[dtype] for error in errors.values()), errors


@pytest.mark.parametrize("case", CASES)
def test_forward_and_backward(case):
    dtype, length, *options = case.split()
    inputs = inputs_of(dtype, int(length), options)
    seed = torch.randn_like(inputs["u"])

    def results(scan, device):
        leaves = {name: tensor.to(device).requires_grad_() for name, tensor in inputs.items()}
        out, last = scan(**leaves, delta_softplus="gated" in options, return_last_state=True)
        gradients = dict(zip(leaves, torch.autograd.grad(out, [*leaves.values()], seed.to(device)), strict=True))
        # The kernel folds a constant B into C, so by design its state lacks that factor.
        return {"out": out.detach()} | gradients | ({"last state": last.detach()} if "B" in options else {})

    assert_match(results(selective_scan_fn, "cuda"), results(selective_scan_ref, "cpu"), dtype)


@pytest.mark.parametrize("dtype", TOLERANCE)
def test_updates_carry_on_from_a_prefill(dtype):
    """As in a layer: a channel-last convolution feeds the scan, and then both take a token at a time."""
    prompt, inputs = 128, inputs_of(dtype, 131, ["B", "C", "gated", "channel-last"])
    taps = torch.randn(WIDTH, 4)
    convolved = inputs | {"u": causal_conv1d_ref(inputs["u"], taps, activation="silu")}
    wanted, wanted_state = selective_scan_ref(**convolved, delta_softplus=True, return_last_state=True)

    def at(time):
        return [each.cuda()[..., time] if each.dim() == 3 else each.cuda() for each in inputs.values()]

    x, *others = at(slice(prompt))
    window, taps = x[..., -4:].contiguous(), taps.cuda()
    out, state = selective_scan_fn(causal_conv1d_fn(x, taps, activation="silu"), *others, True, True)
    for time in range(prompt, wanted.shape[-1]):
        x, *others = at(time)
        x = causal_conv1d_update(x, window, taps, activation="silu")
        out = torch.cat([out, selective_state_update(state, x, *others, dt_softplus=True)[..., None]], -1)
    assert_match(
        {"out": out, "updates": out[..., prompt:], "state": state},
        {"out": wanted, "updates": wanted[..., prompt:], "state": wanted_state},
        dtype,
    )

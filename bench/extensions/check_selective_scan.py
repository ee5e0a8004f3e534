"""mamba-ssm's kernels against its own `selective_scan_ref`, forward and backward. Its sdist ships no such test."""

import pytest
import torch
from mamba_ssm.ops.selective_scan_interface import selective_scan_fn, selective_scan_ref

TOLERANCE = {torch.float32: 1e-4, torch.float16: 4e-3, torch.bfloat16: 3e-2}


@pytest.mark.parametrize("dtype", TOLERANCE)
@pytest.mark.parametrize("weights", [torch.float32, torch.complex64])
@pytest.mark.parametrize("length", [37, 128, 256, 500, 1024, 2100])
@pytest.mark.parametrize("varying", ["", "B", "C", "BC"])
@pytest.mark.parametrize("gated", [False, True])
def test_selective_scan(dtype, weights, length, varying, gated):
    torch.manual_seed(0)
    batch, width, state = 2, 4, 8

    def matrix(name):
        if name in varying:
            return torch.randn(batch, state, length * (1 + weights.is_complex), dtype=dtype)
        return torch.randn(width, state, dtype=weights)

    inputs = {
        "u": torch.randn(batch, width, length, dtype=dtype),
        "delta": 0.5 * torch.rand(batch, width, length, dtype=dtype),
        "A": -0.1 - 0.5 * torch.rand(width, state, dtype=weights),
        "B": matrix("B"),
        "C": matrix("C"),
    }
    if gated:
        inputs |= {"D": torch.randn(width), "z": torch.randn_like(inputs["u"]), "delta_bias": torch.rand(width)}
    seed = torch.randn_like(inputs["u"])

    def results(scan, device):
        leaves = {name: tensor.to(device).requires_grad_() for name, tensor in inputs.items()}
        out, last = scan(**leaves, delta_softplus=gated, return_last_state=True)
        return [
            each.detach().cpu() for each in (out, last, *torch.autograd.grad(out, [*leaves.values()], seed.to(device)))
        ]

    names = ["out", "last state", *inputs]
    for name, ours, theirs in zip(
        names, results(selective_scan_fn, "cuda"), results(selective_scan_ref, "cpu"), strict=True
    ):
        if name == "last state" and "B" not in varying:
            continue  # The kernel folds a constant B into C, so by design its state lacks that factor.
        assert (ours - theirs).abs().max() <= TOLERANCE[dtype] * theirs.abs().max(), name

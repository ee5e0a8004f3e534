"""Computes on each XPU device and on the CPU, and prints a line of JSON a device. It runs in a process of its own."""

import json
import sys
from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn import functional


def _gradient(x: Tensor) -> Tensor:
    x = x.clone().requires_grad_()
    return torch.autograd.grad(functional.layer_norm(x @ x.T, x.shape[:1]).sin().sum(), x)[0]


# Beside the basics, these are operations that users have seen a driver or a card get wrong. Each has its tolerance.
COMPUTATIONS: dict[str, tuple[Callable[[Tensor], Tensor], float]] = {
    "matrix product": (lambda x: x @ x.T, 1e-4),
    "fp16 linear": (lambda x: functional.linear(x.half(), x.half()), 1e-2),
    "bf16 linear": (lambda x: functional.linear(x.bfloat16(), x.bfloat16()), 5e-2),
    "convolution": (lambda x: functional.conv1d(x[None], x[:8, :192].reshape(8, 64, 3)), 1e-4),
    "softmax": (lambda x: torch.cat([x[:, :width].softmax(1) for width in (257, 513, 1025)], 1), 1e-4),
    "nonzero": (lambda x: (x > 0).nonzero(), 0),
    "gradient": (_gradient, 1e-3),
}


def wrong_results(device: str) -> list[str]:
    sample = torch.randn(64, 1025, generator=torch.Generator().manual_seed(0))
    wrong = []
    for name, (compute, tolerance) in COMPUTATIONS.items():
        expected, actual = compute(sample).float(), compute(sample.to(device)).cpu().float()
        if actual.shape != expected.shape or not (actual - expected).abs().max() <= tolerance * expected.abs().max():
            wrong.append(name)
    return wrong


if __name__ == "__main__":
    if sys.argv[1] == "rehearsal":
        from xpuify import rehearsal

        rehearsal.enable()
    for index in range(torch.xpu.device_count()):
        device = f"xpu:{index}"
        print(json.dumps({"device": device, "name": torch.xpu.get_device_name(index), "wrong": wrong_results(device)}))

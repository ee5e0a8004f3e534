"""A launch is planned once, and the plan must never serve arguments for which Triton would compile another kernel."""

import pytest
import torch
from triton._C.libtriton import native_specialize_impl
from triton.backends.compiler import BaseBackend

from xpuify.ops.attention import ATTENTION, Attention
from xpuify.ops.causal_conv1d import CAUSAL_CONV1D, Conv
from xpuify.ops.kernels import launching
from xpuify.ops.selective_scan import SELECTIVE_SCAN, Scan


@pytest.fixture
def reused(device, monkeypatch):
    """Holds every launch to the types, constants and alignments of its first call, and lists those called again."""
    call, again = launching.Launch.__call__, []

    def checked(launch, *arguments):
        kind = native_specialize_impl(BaseBackend, arguments, False, True, True)
        if hasattr(launch, "kind"):
            again.append(launch)
        assert vars(launch).setdefault("kind", kind) == kind
        assert len(arguments) + len(launch._last_arguments) == len(launch._kernel.arg_names)
        call(launch, *arguments)

    monkeypatch.setattr(launching.Launch, "__call__", checked)
    return again


@pytest.fixture
def variants(draw):
    """Tensors of one shape: two alike, then at an odd address, with other strides, and of another dtype."""

    def tensors(*shape):
        shifted = draw(1 + torch.Size(shape).numel())[1:].view(shape)
        return draw(*shape), draw(*shape), shifted, draw(*shape, gap=4), draw(*shape, dtype=torch.float16)

    return tensors


def test_conv(conforms, draw, variants, reused):
    for x in variants(1, 2, 8):
        conforms(CAUSAL_CONV1D, "triton", Conv(x, draw(2, 4), history=draw(1, 2, 3)), ("x", "weight"))
    conforms(CAUSAL_CONV1D, "triton", Conv(draw(1, 2, 8), draw(2, 4), history=draw(1, 2, 3)), ("history",))
    assert reused


def test_scan(conforms, draw, variants, reused):
    for u in variants(1, 2, 4):
        conforms(SELECTIVE_SCAN, "triton", Scan(u, u.abs(), -draw(2, 2).abs(), *draw(2, 1, 1, 2, 4)), ("u", "C"))
    assert reused


def test_attention(conforms, draw, variants, reused):
    for q in variants(1, 3, 1, 16):
        conforms(ATTENTION, "triton", Attention(q, *draw(2, 1, 3, 1, 16, dtype=q.dtype), scale=0.3), ("q", "v"))
    conforms(ATTENTION, "triton", Attention(q, *draw(2, 1, 3, 1, 16, dtype=q.dtype), scale=0.1, right=0), ("q", "v"))
    assert reused


def test_plans_are_kept_but_not_without_bound(draw, monkeypatch):
    monkeypatch.setattr(launching, "MOST_PLANS", 2)
    plan = launching.planned(lambda tiles, arguments: object())
    first = plan((draw(1),))
    assert plan((draw(1),)) is first
    assert first not in (plan((draw(2),)), plan((draw(3),)), plan((draw(1),)))


def test_gradients_keep_the_precision_of_each_argument(draw, close):
    conv = Conv(draw(2, 3, 8), draw(3, 4, dtype=torch.bfloat16), draw(3))
    scan = Scan(draw(1, 2, 4), draw(1, 2, 4).abs(), -draw(2, 2).abs(), draw(1, 1, 2, 4).bfloat16(), draw(1, 1, 2, 4))
    for operation, arguments, name in (CAUSAL_CONV1D, conv, "bias"), (SELECTIVE_SCAN, scan, "C"):
        leaf = getattr(arguments, name).requires_grad_()
        with operation.using("triton"):
            [actual] = torch.autograd.grad(operation(arguments)[0].square().sum(), leaf)
        close(actual, *torch.autograd.grad(operation.reference(arguments)[0].square().sum(), leaf))

"""The substitutes against the CUDA kernels themselves. Needs an NVIDIA GPU, with causal-conv1d and mamba-ssm built.

OPS_DEVICE=cuda pytest tests/ops/contract/against_originals.py
"""

import importlib

import pytest
import torch

from xpuify.ops.packages import causal_conv1d, flash_attn, selective_scan_cuda

DTYPES = [torch.float32, torch.bfloat16]


def with_gradients(function, tensors, gradient):
    leaves = [tensor.detach().requires_grad_() for tensor in tensors]
    outputs = function(*leaves)
    outputs = outputs if isinstance(outputs, tuple) else (outputs,)
    return *outputs, *torch.autograd.grad(outputs[0], leaves, gradient)


def agree(close, ours, theirs, dtype):
    for index, (mine, original) in enumerate(zip(ours, theirs, strict=True)):
        assert mine.dtype == original.dtype
        close(mine, original, str(index), dtype)


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
@pytest.mark.parametrize("time", [2, 1001, 4096])
@pytest.mark.parametrize("kind", ["time last", "states", "seq_idx"])
def test_conv(draw, close, dtype, time, kind):
    x, dout = (draw(3, 264, time, dtype=dtype, order=None if kind == "time last" else (0, 2, 1)) for _ in range(2))
    tensors, options = [x, draw(264, 4), draw(264)], {"activation": "silu"}
    if kind == "states":
        tensors.append(draw(3, 264, 3, dtype=dtype, order=(0, 2, 1)))
        options["return_final_states"] = True
    seq_idx = (draw(3, time) > 1).cumsum(1).int() if kind == "seq_idx" else None

    def results(package):
        def convolve(x, weight, bias, *states):
            return package.causal_conv1d_fn(x, weight, bias, seq_idx, *states, **options)

        return with_gradients(convolve, tensors, dout)

    agree(close, results(causal_conv1d), results(importlib.import_module("causal_conv1d")), dtype)


@pytest.mark.parametrize("time", [1, 3])
@pytest.mark.parametrize("ring", [False, True])
def test_conv_update(draw, close, device, time, ring):
    x, state, weight, bias = draw(3, 264, time), draw(5, 264, 4), draw(264, 4), draw(264)
    positions, rows = torch.tensor([[0, 9, 2], [4, -1, 0]], dtype=torch.int32, device=device)

    def results(package):
        own = state.clone()
        return package.causal_conv1d_update(x, own, weight, bias, "silu", positions if ring else None, rows), own

    agree(close, results(causal_conv1d), results(importlib.import_module("causal_conv1d")), x.dtype)


@pytest.mark.parametrize("dtype", DTYPES, ids=str)
@pytest.mark.parametrize(("batch", "time", "groups", "states"), [(2, 1, 1, 16), (1, 4099, 2, 64), (48, 512, 1, 16)])
def test_scan(draw, close, dtype, batch, time, groups, states):
    u, delta, z, dout = (draw(batch, 384, time, dtype=dtype) for _ in range(4))
    B, C = (draw(batch, groups, states, time, dtype=dtype) for _ in range(2))
    inputs = u, delta, -draw(384, states).abs() - 0.05, B, C, draw(384), z, draw(384) - 2

    def results(module):
        ungated, scratch, out = module.fwd(*inputs, True)
        return out, scratch[:, :, -1, 1::2], *module.bwd(*inputs, dout, scratch, ungated, None, True, True)

    agree(close, results(selective_scan_cuda), results(importlib.import_module("selective_scan_cuda")), dtype)


@pytest.mark.parametrize("size", [64, 128, 160])
@pytest.mark.parametrize(("causal", "window"), [(False, (-1, -1)), (True, (-1, -1)), (False, (100, 17))])
def test_attention_against_the_flash_attn_inside_torch(draw, close, device, size, causal, window):
    cu_q, cu_k = torch.tensor([[0, 1, 300, 1000], [0, 77, 200, 1500]], dtype=torch.int32, device=device)
    q, dout = (draw(1000, 4, size, dtype=torch.bfloat16) for _ in range(2))
    k, v = (draw(1500, 2, size, dtype=torch.bfloat16) for _ in range(2))
    bounds = cu_q, cu_k, 700, 1300

    def ours(*qkv):
        options = {"causal": causal, "window_size": window, "return_attn_probs": True}
        return flash_attn.flash_attn_varlen_func(*qkv, *bounds, **options)[:2]

    def theirs(*qkv):
        options = {"window_size_left": window[0], "window_size_right": window[1]}
        return tuple(torch.ops.aten._flash_attention_forward(*qkv, *bounds, 0.0, causal, False, **options)[:2])

    def shortcut(*qkv):
        return flash_attn.flash_attn_varlen_func(*qkv, *bounds, causal=causal, window_size=window)

    out, lse, *gradients = with_gradients(theirs, (q, k, v), dout)
    agree(close, with_gradients(ours, (q, k, v), dout), (out, lse, *gradients), q.dtype)
    agree(close, with_gradients(shortcut, (q, k, v), dout), (out, *gradients), q.dtype)


@pytest.mark.parametrize("queries", [1, 3])
def test_decoding_against_the_flash_attn_inside_torch(draw, close, device, queries):
    q, cache = draw(1, queries, 8, 128, dtype=torch.bfloat16), draw(2, 1, 9000, 2, 128, dtype=torch.bfloat16)
    for length in 5, 8191:
        filled = torch.tensor([length], dtype=torch.int32, device=device)
        ours = flash_attn.flash_attn_with_kvcache(q, *cache, cache_seqlens=filled, causal=True, return_softmax_lse=True)
        bounds = None, None, queries, length
        theirs = torch.ops.aten._flash_attention_forward(q, *cache[:, :, :length], *bounds, 0.0, True, False)
        agree(close, ours, theirs[:2], q.dtype)

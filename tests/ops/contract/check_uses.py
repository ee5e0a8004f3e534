"""The substitutes among torch's other features, as programs combine them."""

import copy
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from torch._subclasses import FakeTensorMode
from torch.utils.checkpoint import checkpoint

from xpuify.ops.attention import ATTENTION
from xpuify.ops.packages import causal_conv1d as conv
from xpuify.ops.packages import flash_attn as flash
from xpuify.ops.packages.flash_attn.layers.rotary import RotaryEmbedding
from xpuify.ops.packages.flash_attn.losses.cross_entropy import CrossEntropyLoss
from xpuify.ops.packages.flash_attn.modules.mha import MHA
from xpuify.ops.packages.flash_attn.ops.triton.layer_norm import rms_norm_fn
from xpuify.ops.packages.xformers import ops as xformers


@pytest.fixture
def integers(device):
    return lambda values: torch.tensor(values, dtype=torch.int32, device=device)


def compiled(function):
    torch.compiler.reset()
    return torch.compile(function, fullgraph=True)


def with_gradient(function, x):
    leaf = x.detach().clone().requires_grad_()
    out = function(leaf)
    return torch.cat([out.flatten(), torch.autograd.grad(out.float().square().sum(), leaf)[0].flatten()])


def test_compiled_decoding_from_a_paged_cache_with_rotary(draw, close, integers):
    (q, k, v), angles, table = draw(3, 2, 1, 2, 16), draw(8, 4), integers([[2, 0], [1, 3]])

    def step(k_cache, v_cache, lengths):
        out = flash.flash_attn_with_kvcache(
            q, k_cache, v_cache, k, v, angles.cos(), angles.sin(), lengths, None, None, table
        )
        lengths += 1
        return out

    results, cache = [], draw(2, 4, 4, 2, 16)
    for function in step, compiled(step):
        state = cache[0].clone(), cache[1].clone(), integers([3, 0])
        results.append(torch.cat([*(function(*state).flatten() for _ in range(2)), state[0].flatten()]))
    close(*results)


def test_compiled_rotary_in_place(draw, close, device):
    rotate, qkv = RotaryEmbedding(8, device=device), draw(2, 5, 3, 2, 8)

    def attend(qkv):
        return flash.flash_attn_qkvpacked_func(rotate(qkv * 2), causal=True, window_size=(2, 0))

    expected = with_gradient(attend, qkv)
    close(with_gradient(compiled(attend), qkv), expected)


def test_compiled_xformers_mask(draw, close):
    mask, x = xformers.fmha.BlockDiagonalMask.from_seqlens([2, 3]).make_causal(), draw(1, 5, 2, 8)

    def attend(x):
        return xformers.memory_efficient_attention(x, x, x, mask)

    close(with_gradient(compiled(attend), x), with_gradient(attend, x))


def test_compiled_steps_of_the_convolution(draw, close, integers):
    x, weight, state, rows = draw(2, 6), draw(6, 4), draw(3, 6, 4), integers([2, -1])

    def step(state):
        return conv.causal_conv1d_update(x, state, weight, None, "silu", conv_state_indices=rows)

    other = state.clone()
    close(compiled(step)(other), step(state))
    close(other, state)


def test_a_block_trains_under_autocast(draw, close, device):
    layer = MHA(32, 2, 1, causal=True, rotary_emb_dim=8, use_flash_attn=True, checkpointing=True, device=device)
    gain, labels = draw(32), torch.arange(12, device=device)

    def loss(x):
        normed, total = rms_norm_fn(x, gain, None, x, prenorm=True, residual_in_fp32=True)
        return CrossEntropyLoss()((layer(normed) + total).flatten(0, 1), labels)

    x = draw(2, 6, 32)
    close(
        with_gradient(torch.autocast(device.type, torch.bfloat16)(loss), x), with_gradient(loss, x), "", torch.bfloat16
    )


@pytest.mark.parametrize("reentrant", [False, True])
def test_checkpointing_replays_dropout(draw, close, integers, reentrant):
    edges, qkv, gradients = integers([0, 2, 7]), draw(7, 3, 2, 8), []

    def attend(qkv):
        return flash.flash_attn_varlen_qkvpacked_func(qkv, edges, 5, 0.5)

    for function in attend, lambda qkv: checkpoint(attend, qkv, use_reentrant=reentrant):
        torch.manual_seed(0)
        leaf = qkv.clone().requires_grad_()
        function(leaf).sum().backward()
        gradients.append(leaf.grad)
    close(*gradients)


def test_offloaded_activations_and_a_second_backward_pass(draw, close, integers):
    edges, qkv = integers([0, 2, 7]), draw(7, 3, 2, 16).requires_grad_()
    expected = torch.autograd.grad(flash.flash_attn_varlen_qkvpacked_func(qkv, edges, 5).sum(), qkv)[0]
    with torch.autograd.graph.save_on_cpu(), ATTENTION.using("triton"):
        loss = flash.flash_attn_varlen_qkvpacked_func(qkv, edges, 5).sum()
    for _ in range(2):
        close(torch.autograd.grad(loss, qkv, retain_graph=True)[0], expected)


def test_training_after_inference_mode_and_a_copy(draw, close, device):
    layer, x = MHA(16, 2, rotary_emb_dim=8, use_flash_attn=True, device=device), draw(2, 4, 16)
    expected = with_gradient(copy.deepcopy(layer), x)
    with torch.inference_mode():
        layer(x)
    close(with_gradient(layer, x), expected)


@pytest.mark.parametrize("implementation", ["blockwise", "triton"])
def test_numbers_that_are_not_pythons(draw, close, integers, implementation):
    (q, k, v), edges = draw(3, 7, 2, 16), integers([0, 2, 7])
    expected = flash.flash_attn_varlen_func(q, k, v, edges, edges, 5, 5, 0.0, 0.5, True, (2, -1))
    given = edges.long(), edges.long(), edges.diff().max(), np.int64(5), 0, torch.tensor(0.5), np.True_
    with ATTENTION.using(implementation):
        close(flash.flash_attn_varlen_func(q, k, v, *given, np.array([2, -1])), expected)
        flash.flash_attn_varlen_func(q, k, v, *given, integers([0, -1]))
        close(flash.flash_attn_varlen_func(q, k, v, *given, integers([2, -1])), expected)
    cached = [
        flash.flash_attn_with_kvcache(q[None, :1], k[None], v[None], cache_seqlens=each) for each in (np.int32(5), 5)
    ]
    close(*cached)


@pytest.mark.parametrize("mode", [torch.device("meta"), FakeTensorMode()], ids=["meta", "fake"])
def test_shapes_can_be_worked_out_without_data(mode):
    with mode:
        q, edges = torch.empty(7, 2, 16, requires_grad=True), torch.empty(3, dtype=torch.int32)
        out = flash.flash_attn_varlen_func(q, q, q, edges, edges, 5, 5)
        out.sum().backward()
        assert out.shape == q.grad.shape == q.shape
        assert conv.causal_conv1d_fn(q, torch.empty(2, 4)).shape == q.shape


def test_export(draw, close, device):
    layer, x = MHA(16, 2, use_flash_attn=True, use_alibi=True, device=device), draw(2, 4, 16)
    close(torch.export.export(layer, (x,)).module()(x), layer(x))


def test_the_output_can_be_changed_in_place(draw, close, integers):
    q, edges = draw(4, 2, 8), integers([0, 4])
    for attend in (
        lambda q: flash.flash_attn_func(q[None], q[None], q[None]),
        lambda q: flash.flash_attn_varlen_func(q, q, q, edges, edges, 4, 4),
        lambda q: conv.causal_conv1d_fn(q, q[0, :, :3]),
    ):
        with torch.no_grad():
            close(attend(q).add_(1), attend(q) + 1)


def test_a_second_derivative_is_refused(draw):
    x = draw(1, 2, 6).requires_grad_()
    [slope] = torch.autograd.grad(conv.causal_conv1d_fn(x, draw(2, 4)).square().sum(), x, create_graph=True)
    with pytest.raises(RuntimeError, match="differentiate twice"):
        slope.sum().backward()


def test_threads(draw, close, integers):
    edges, inputs = integers([0, 2, 7]), draw(4, 7, 3, 2, 16)

    def attend(qkv):
        return with_gradient(lambda qkv: flash.flash_attn_varlen_qkvpacked_func(qkv, edges, 5, causal=True), qkv)

    with ThreadPoolExecutor(4) as pool:
        close(torch.stack(list(pool.map(attend, inputs))), torch.stack(list(map(attend, inputs))))


def test_a_cache_is_not_read_past_its_length(draw, close, integers):
    q, cache = draw(2, 1, 4, 16), draw(2, 2, 40, 2, 16)
    expected = flash.flash_attn_func(q, *cache[:, :, :3])
    cache[:, :, 3:] = torch.nan  # As torch.empty may leave it.
    for implementation in "blockwise", "triton":
        with ATTENTION.using(implementation):
            close(flash.flash_attn_with_kvcache(q, *cache, cache_seqlens=integers([3, 3])), expected)

"""The packages, imported under their own names, against statements of their contracts in other terms."""

import itertools

import pytest
import torch
from torch.nn import functional

from xpuify.ops import listen
from xpuify.ops.attention import ATTENTION, Attention, attention
from xpuify.ops.causal_conv1d import Conv, causal_conv1d
from xpuify.ops.cross_entropy import CROSS_ENTROPY, CrossEntropy, cross_entropy
from xpuify.ops.errors import ContractError, UnsupportedError
from xpuify.ops.norm import NORM, Norm
from xpuify.ops.packages import install
from xpuify.ops.rotary import ROTARY, Rotary
from xpuify.ops.selective_scan import SELECTIVE_SCAN, Scan, selective_scan


@pytest.fixture(scope="module", autouse=True)
def substitutes(device):
    install()


def exact(q, k, v, mask=0, scale=None):
    q, k, v = (tensor.cpu().double().transpose(-3, -2) for tensor in (q, k, v))
    k, v = (tensor.repeat_interleave(q.shape[-3] // k.shape[-3], -3) for tensor in (k, v))
    scores = q @ k.mT * (scale or q.shape[-1] ** -0.5) + mask
    return (scores.softmax(-1).nan_to_num() @ v).transpose(-3, -2)


def mask_of(picture):
    return torch.tensor([[float(digit) for digit in row] for row in picture.split()]).log()


def integers(values, device):
    return torch.tensor(values, dtype=torch.int32, device=device)


@pytest.mark.parametrize("module", ["flash_attn", "flash_attn_interface"])
@pytest.mark.parametrize(
    ("options", "picture"),
    [
        ({"causal": True}, "11110 11111"),
        ({"causal": True}, "00 00 00 10 11"),
        ({"window_size": (1, 1)}, "01110 00111 00011"),
        ({"window_size": (1, 1), "causal": True}, "01100 00110 00011"),
    ],
)
def test_flash_masks_align_to_the_bottom_right(draw, close, module, options, picture):
    mask = mask_of(picture)
    q, (k, v) = draw(2, mask.shape[0], 4, 8), draw(2, 2, mask.shape[1], 2, 8)
    close(__import__(module).flash_attn_func(q, k, v, **options), exact(q, k, v, mask))


def test_flash_packed_and_padded_forms_agree(draw, close, device):
    import flash_attn
    import flash_attn_interface
    from flash_attn.bert_padding import pad_input, unpad_input, unpad_input_for_concatenated_sequences

    qkv = draw(2, 5, 3, 2, 8)
    present = integers([[1, 1, 1, 0, 0], [0, 1, 1, 1, 1]], device)
    expected = exact(*qkv.unbind(2), present.cpu().log()[:, None, None], 0.5) * present.cpu()[..., None, None]
    tokens, indices, cu, longest, used = unpad_input(qkv, present)
    assert (cu.tolist(), cu.dtype, longest, used.tolist()) == ([0, 3, 7], torch.int32, 4, [3, 4])
    bounds = cu, cu, longest, longest
    for out in (
        flash_attn.flash_attn_varlen_qkvpacked_func(tokens, cu, longest, 0.0, 0.5),
        flash_attn.flash_attn_varlen_kvpacked_func(tokens[:, 0], tokens[:, 1:], *bounds, 0.0, 0.5),
        flash_attn_interface.flash_attn_varlen_func(*tokens.unbind(1), *bounds, used, used, 0.5),
    ):
        close(pad_input(out, indices, 2, 5), expected)
    for out in (
        flash_attn.flash_attn_qkvpacked_func(qkv),
        flash_attn.flash_attn_kvpacked_func(qkv[:, :, 0], qkv[:, :, 1:]),
        flash_attn_interface.flash_attn_qkvpacked_func(qkv.flatten(2, 3), num_heads_q=2),
    ):
        close(out, exact(*qkv.unbind(2)))
    lengths = integers([[2, 1, 0, 0, 0], [5, 0, 0, 0, 0]], device)
    assert unpad_input_for_concatenated_sequences(qkv, lengths)[2].tolist() == [0, 2, 3, 8]


def test_flash_lse_marks_blind_rows_as_each_version_does(draw):
    import flash_attn
    import flash_attn_interface

    q, k = draw(1, 2, 1, 8), draw(1, 1, 1, 8)
    score = pytest.approx(float(q[0, 1, 0] @ k[0, 0, 0]) / 8**0.5, rel=1e-5)
    options = {"causal": True, "return_attn_probs": True}
    assert flash_attn.flash_attn_func(q, k, k, **options)[1].flatten().tolist() == [torch.inf, score]
    assert flash_attn_interface.flash_attn_func(q, k, k, **options)[1].flatten().tolist() == [-torch.inf, score]


def test_flash_passes_by_themselves_give_what_autograd_does(draw, close, device):
    from flash_attn import flash_attn_interface as flash

    qkv, dout = draw(3, 7, 2, 8).requires_grad_(), draw(7, 2, 8)
    bounds, rules = (integers([0, 3, 7], device),) * 2 + (4, 4), (0.25, 0.3, True, -1, -1, 0.0, None)
    torch.manual_seed(0)
    flash.flash_attn_varlen_func(*qkv, *bounds, *rules[:3]).backward(dout)
    torch.manual_seed(0)
    out, lse, _, rng_state = flash._flash_attn_varlen_forward(*qkv, *bounds, *rules)
    gradients = torch.empty_like(qkv)
    flash._flash_attn_varlen_backward(dout, *qkv, out, lse, *gradients.unbind(), *bounds, *rules, False, rng_state)
    close(gradients, qkv.grad)


@pytest.mark.parametrize("layout", ["plain", "int", "rows", "paged", "leftpad"])
@pytest.mark.parametrize(("new", "causal"), [(1, True), (3, True), (3, False)])
def test_flash_kv_cache(draw, close, device, layout, new, causal):
    from flash_attn import flash_attn_with_kvcache
    from flash_attn.layers.rotary import apply_rotary_emb_torch as turn

    q, (k, v), angles = draw(2, new, 4, 8), draw(2, 2, new, 2, 8), draw(12, 2)
    cos, sin, rows = angles.cos(), angles.sin(), draw(2, 2, 12, 2, 8)
    lengths, pads = [5, 5] if layout == "int" else [7, 2], [3, 1] if layout == "leftpad" else [0, 0]
    cache, options = rows.clone(), {"cache_seqlens": 5 if layout == "int" else integers(lengths, device)}
    if layout == "rows":
        cache, options["cache_batch_idx"] = rows.flip(1), integers([1, 0], device)
    if layout == "paged":
        cache, options["block_table"] = rows.view(2, 6, 4, 2, 8).flip(1), integers([[5, 4, 3], [2, 1, 0]], device)
    if layout == "leftpad":
        options["cache_leftpad"] = integers(pads, device)
    out = flash_attn_with_kvcache(q, *cache, k, v, cos, sin, causal=causal, **options)

    for s, (pad, length) in enumerate(zip(pads, lengths, strict=True)):
        fresh = slice(length, length + new)
        asking = fresh if causal else slice(length, length + 1)
        rows[0, s, fresh], rows[1, s, fresh] = turn(k[s], cos[fresh], sin[fresh], True), v[s]
        mask = torch.ones(new, length + new - pad).tril(length - pad).log() if causal else 0
        close(out[s], exact(turn(q[s], cos[asking], sin[asking], True), *rows[:, s, pad : fresh.stop], mask))
    close((cache.flip(1) if layout in ("rows", "paged") else cache).reshape(rows.shape), rows)


def test_what_cannot_be_honoured_raises(draw):
    import flash_attn
    import flash_attn_interface
    import sageattention
    from flash_attn.ops.triton.cross_entropy import cross_entropy_loss

    q = draw(1, 4, 2, 8)
    for name, call in {
        "return_attn_probs": lambda: flash_attn.flash_attn_func(q, q, q, 0.1, return_attn_probs=True),
        "k_descale": lambda: flash_attn_interface.flash_attn_func(q, q, q, k_descale=q),
        "attention_chunk": lambda: flash_attn_interface.flash_attn_with_kvcache(q, q, q, attention_chunk=2),
        "window_size": lambda: sageattention.sageattn(q, q, q, window_size=(1, 1)),
        "precomputed_lse": lambda: cross_entropy_loss(q, q, q),
    }.items():
        with pytest.raises(UnsupportedError, match=name):
            call()
    with pytest.raises(ContractError, match="holds 4 tokens"):
        flash_attn.flash_attn_with_kvcache(q, q.clone(), q.clone(), q, q, cache_seqlens=1)


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16], ids=str)
@pytest.mark.parametrize(("first", "second"), list(itertools.product([False, True], repeat=2)))
def test_small_operations(conforms, draw, device, dtype, first, second, monkeypatch):
    tokens = 5 if second else 0
    x, angles = draw(2, 5, 3, 9, dtype=dtype, gap=1), draw(5, 4 if second else 2)
    conforms(ROTARY, None, Rotary(x, angles.cos(), angles.sin(), first), ["x"])
    parameters = (draw(9), draw(9)) if second else (draw(9, dtype=dtype), None)
    conforms(NORM, None, Norm(x, *parameters, 0.01, first), ["x", "weight", "bias"])
    monkeypatch.setattr("xpuify.ops.cross_entropy.BLOCK_ELEMENTS", 18)
    labels = torch.tensor([3, -100, 8, 0, 3], device=device)[:tokens]
    loss = CrossEntropy(x[0, :tokens, 0], labels, *((0.1, 0.7, 0.01) if first else ()))
    conforms(CROSS_ENTROPY, None, loss, ["logits"], call=lambda c: [each.to(dtype) for each in cross_entropy(c)])


def test_flash_rotary(draw, close, device):
    from flash_attn.layers.rotary import RotaryEmbedding, apply_rotary_emb, rotate_half

    qkv = draw(2, 5, 3, 2, 8)
    angles = (torch.arange(3, 8)[:, None] / 100 ** (torch.arange(4) / 4)).to(device)
    cos, sin = (table.repeat(1, 2)[:, None, None] for table in (angles.cos(), angles.sin()))
    expected = torch.cat([(qkv * cos + rotate_half(qkv) * sin)[:, :, :2], qkv[:, :, 2:]], 2)
    embedding, leaf = RotaryEmbedding(8, 100, device=device), qkv.clone().requires_grad_()
    embedding(leaf, seqlen_offset=integers([3, 3], device), max_seqlen=8).backward(expected)
    close(leaf, expected)
    close(leaf.grad, qkv)
    q, kv = embedding(qkv[:, :, 0].clone(), qkv[:, :, 1:].clone(), 3)
    close(torch.cat([q[:, :, None], kv], 2), expected)
    packed = apply_rotary_emb(
        qkv[:, :, 0].flatten(0, 1), angles.cos(), angles.sin(), cu_seqlens=integers([0, 5, 10], device)
    )
    close(packed, expected[:, :, 0].flatten(0, 1))


def test_flash_norms_and_loss(draw, close, device):
    from flash_attn.losses.cross_entropy import CrossEntropyLoss
    from flash_attn.ops.layer_norm import dropout_add_layer_norm
    from flash_attn.ops.rms_norm import RMSNorm

    x, (weight, bias, layerscale), rowscale = draw(6, 32, dtype=torch.float16), draw(3, 32), draw(6)
    options = {"prenorm": True, "return_dropout_mask": True}
    residual = draw(6, 32)
    out, total, mask = dropout_add_layer_norm(x, residual, weight, bias, 0.5, 1e-5, rowscale, layerscale, **options)
    close(total, x * layerscale * rowscale[:, None] * mask * 2 + residual)
    close(out, functional.layer_norm(total, [32], weight, bias))
    assert (out.dtype, total.dtype) == (torch.float16, torch.float32)
    assert 0.3 < mask.float().mean() < 0.7
    close(RMSNorm(32, device=device)(x), functional.rms_norm(x.float(), [32], eps=1e-5))
    labels = torch.tensor([1, 2, -100, 4, 5, 6], device=device)
    close(
        CrossEntropyLoss(label_smoothing=0.1)(x, labels),
        functional.cross_entropy(x.float(), labels, label_smoothing=0.1),
    )


XFORMERS_MASKS = {
    "LowerTriangularMask()": "10000 11000 11100",
    "LowerTriangularFromBottomRightMask()": "11100 11110 11111",
    "LowerTriangularFromBottomRightMask().make_local_attention(2)": "01100 00110 00011",
    "LocalAttentionFromBottomRightMask(0, 1)": "00110 00011 00001",
    "BlockDiagonalMask.from_seqlens([1, 2], [2, 3])": "11000 00111 00111",
    "BlockDiagonalCausalMask.from_seqlens([1, 2], [2, 3])": "10000 00100 00110",
    "BlockDiagonalMask.from_seqlens([1, 2], [2, 3]).make_causal_from_bottomright()": "11000 00110 00111",
    "BlockDiagonalMask.from_seqlens([1, 2], [2, 3]).make_local_attention(1)": "10000 00100 00010",
    "BlockDiagonalMask.from_seqlens([1, 2], [2, 3]).make_local_attention_from_bottomright(2)": "11000 00110 00011",
    "BlockDiagonalCausalWithOffsetPaddedKeysMask.from_seqlens([1, 2], 3, [2, 2])": "110000 000100 000110",
}


@pytest.mark.parametrize("expression", XFORMERS_MASKS)
def test_xformers_masks(draw, close, expression):
    from xformers.ops import fmha

    bias, mask = eval(expression, vars(fmha.attn_bias)), mask_of(XFORMERS_MASKS[expression])
    q, (k, v) = draw(1, 3, 2, 8), draw(2, 1, mask.shape[1], 2, 8)
    assert torch.equal(bias.materialize(mask.shape), mask)
    close(fmha.memory_efficient_attention(q, k, v, bias), exact(q, k, v, mask))


def test_xformers_layouts(draw, close):
    from xformers import ops

    (q, k, v), bias = draw(3, 2, 5, 4, 8), draw(2, 4, 5, 5)
    causal = ops.LowerTriangularMask().add_bias(bias[:, 0])
    expected = exact(q, k, v, bias.cpu() + torch.ones(5, 5).tril().log())[:, :, 0]
    close(ops.memory_efficient_attention(q[:, :, 0], k[:, :, 0], v[:, :, 0], causal), expected)
    shared = [tensor[:, :, :2, None].expand(-1, -1, -1, 2, -1) for tensor in (k, v)]
    out = ops.memory_efficient_attention(q.unflatten(2, (2, 2)), *shared, bias.unflatten(1, (2, 2)))
    close(out.flatten(2, 3), exact(q, k[:, :, :2], v[:, :, :2], bias.cpu()))

    batches = [q, k[:1, :3]]
    mask, joined = ops.fmha.BlockDiagonalMask.from_tensor_list(batches)
    for out, x in zip(mask.split(ops.memory_efficient_attention(joined, joined, joined, mask)), batches, strict=True):
        close(out, exact(x, x, x))


def test_sageattention(draw, close, device):
    from sageattention import sageattn, sageattn_qk_int8_pv_fp8_cuda, sageattn_varlen

    q, k, v = draw(3, 1, 4, 2, 8)
    seen, cu = torch.ones(4, 4).tril(), integers([0, 4], device)
    expected = exact(q, k, v, seen.log())
    close(sageattn(*(t.transpose(1, 2) for t in (q, k, v)), attn_mask=seen.bool().to(device)).transpose(1, 2), expected)
    close(sageattn_qk_int8_pv_fp8_cuda(q, k, v, "NHD", is_causal=True, pv_accum_dtype="fp32"), expected)
    close(sageattn_varlen(q[0], k[0], v[0], cu, cu, 4, 4, is_causal=True), expected[0])


@pytest.mark.parametrize("time", [2, 9])
def test_conv_passes_by_themselves_give_what_autograd_does(draw, close, time):
    from causal_conv1d import causal_conv1d_fn
    from causal_conv1d.cpp_functions import causal_conv1d_bwd_function

    x, weight, bias, states = leaves = [
        draw(*shape).requires_grad_() for shape in ((2, 5, time), (5, 4), (5,), (2, 5, 3))
    ]
    dout, dfinal, dx = draw(2, 5, time), draw(2, 5, 3), draw(2, 5, time)
    outputs = causal_conv1d_fn(x, weight, bias, None, states, True, activation="swish")
    _, *rest = causal_conv1d_bwd_function(x, weight, bias, dout, None, states, dfinal, dx, True, True)
    for actual, expected in zip((dx, *rest), torch.autograd.grad(outputs, leaves, (dout, dfinal)), strict=True):
        close(actual, expected)


@pytest.mark.parametrize(("before", "after"), [(0, ()), (1, ()), (3, (False,))], ids=["first", "seq_idx", "states"])
def test_conv_extension_takes_each_of_its_older_forms(draw, close, before, after):
    import causal_conv1d_cuda

    x, weight, bias = leaves = [draw(*shape).requires_grad_() for shape in ((2, 5, 6), (5, 4), (5,))]
    expected, dout, absent = causal_conv1d(Conv(x, weight, bias, silu=True)), draw(2, 5, 6), [None] * before
    close(causal_conv1d_cuda.causal_conv1d_fwd(x, weight, bias, *absent, True), expected)
    gradients = causal_conv1d_cuda.causal_conv1d_bwd(x, weight, bias, dout, *absent, None, *after, True)
    assert len(gradients) == 3 + len(after)
    for actual, right in zip(gradients, torch.autograd.grad(expected, leaves, dout), strict=False):
        close(actual, right)


def test_conv_states_of_packed_sequences(device):
    from causal_conv1d.causal_conv1d_varlen import causal_conv1d_varlen_states

    states = causal_conv1d_varlen_states(
        torch.arange(1.0, 7, device=device)[:, None], integers([0, 2, 2, 6], device), 3
    )
    assert states[:, 0].tolist() == [[0, 1, 2], [0, 0, 0], [4, 5, 6]]


@pytest.mark.parametrize("dtype", [torch.float32, torch.complex64], ids=str)
def test_mambas_extension(draw, close, dtype):
    import selective_scan_cuda

    (u, delta, z, dout), (D, bias) = draw(4, 2, 6, 5), draw(2, 6)
    A, B, C = draw(6, 4, dtype=dtype) - 3, draw(6, 4, dtype=dtype), draw(2, 1, 4, 10 if dtype.is_complex else 5)
    inputs = [tensor.clone().requires_grad_() for tensor in (u, delta, A, B, C, D, z, bias)]
    scan = Scan(*inputs, softplus=True)
    output_map = torch.complex(scan.C[..., ::2], scan.C[..., 1::2]) if dtype.is_complex else scan.C
    expected, last = SELECTIVE_SCAN.reference(scan._replace(B=scan.B[None, :, :, None], C=output_map))
    expected.backward(dout.cpu())

    ungated, states, out = selective_scan_cuda.fwd(*inputs, True)
    *gradients, dbias, dz, out_again = selective_scan_cuda.bwd(*inputs, dout, states, ungated, None, True, True)
    actual = out, out_again, states[:, :, -1, 1::2], *gradients, dz, dbias
    for mine, right in zip(actual, (expected, expected, last, *(tensor.grad for tensor in inputs)), strict=True):
        close(mine, right)


def test_a_cache_with_no_sequences_or_too_many_tokens(draw):
    from flash_attn import flash_attn_with_kvcache

    cache = draw(2, 4, 1, 8)
    assert flash_attn_with_kvcache(draw(0, 1, 2, 8), cache, cache, cache_seqlens=2).shape == (0, 1, 2, 8)
    with pytest.raises(ContractError, match="holds 4 tokens"):
        flash_attn_with_kvcache(draw(2, 1, 2, 8), cache, cache, cache_seqlens=5)


def test_nvml_and_nvtx(device):
    import nvidia_smi
    import nvtx
    import pynvml

    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CPU]) as profile, nvtx.annotate("outer"):
        nvtx.annotate(color="red")(abs)(1)
        nvtx.mark("here", domain="app")
    assert {"outer", "abs", "app: here"} <= {event.name for event in profile.events()}

    if device.type == "xpu":
        pynvml.nvmlInit()
        handle = pynvml.nvmlDeviceGetHandleByIndex(0)
        held = torch.empty(1 << 24, device=device)
        memory = pynvml.nvmlDeviceGetMemoryInfo(handle)
        assert held.nbytes <= memory.used == torch.xpu.get_device_properties(0).total_memory - memory.free
        assert pynvml.nvmlDeviceGetName(handle) == nvidia_smi.nvmlDeviceGetName(handle) == torch.xpu.get_device_name(0)
        with pytest.raises(pynvml.NVMLError):
            pynvml.nvmlDeviceGetHandleByIndex(99)


def test_a_registered_implementation_comes_first_and_is_announced(draw, close, monkeypatch):
    monkeypatch.setattr(ATTENTION, "implementations", ATTENTION.implementations)
    ATTENTION.register("one key", lambda a: (a.v.expand_as(a.q),), when=lambda a: a.k.shape[1] == 1, caveat="mine")
    q, calls = draw(1, 3, 2, 8), []
    stop = listen(calls.append)
    attention(Attention(q, q[:, :1], q[:, :1]))
    attention(Attention(q, q, q))
    stop()
    assert [call[:3] for call in calls] == [("attention", "one key", "mine"), ("attention", "sdpa", "")]
    for call in calls:
        close(call.outputs[0], call.reference(call.inputs)[0])


def test_everything_compiles_into_one_graph(draw, close, device):
    from flash_attn import flash_attn_func, flash_attn_varlen_func
    from flash_attn.layers.rotary import apply_rotary_emb

    def model(x, weight, cu):
        y = causal_conv1d(Conv(x, weight, silu=True))
        y = selective_scan(Scan(y, x, -weight.exp(), x[:, None, :4], y[:, None, :4], z=x, softplus=True))[0]
        q = apply_rotary_emb(y.mT[:, :, None], weight[:6].cos(), weight[:6].sin())
        q = flash_attn_func(*[q.bfloat16()] * 3, causal=True).flatten(0, 1).float()
        q = flash_attn_varlen_func(q, q, q, cu, cu, 8, 8, window_size=(2, 0))
        return cross_entropy(CrossEntropy(q[:, 0], torch.arange(12, device=q.device)))[0].sum()

    leaves, cu = (draw(2, 64, 6).requires_grad_(), draw(64, 4).requires_grad_()), integers([0, 4, 12], device)
    results, choices = [], []
    for function in (model, torch.compile(model, fullgraph=True, dynamic=True)):
        calls = []
        stop = listen(calls.append)
        loss = function(*leaves, cu)
        stop()
        results.append((loss, *torch.autograd.grad(loss, leaves)))
        choices.append([call.implementation for call in calls])
    assert choices[0] == choices[1][: len(choices[0])]  # The compiler may trace more than once.
    for compiled, eager in zip(*results, strict=True):
        close(compiled, eager, dtype=torch.bfloat16)

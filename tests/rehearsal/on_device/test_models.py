import copy
import sys

import pytest
import torch
from torch import nn
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.nn.functional import scaled_dot_product_attention
from torch.profiler import ProfilerActivity
from torch.testing import assert_close
from torch.utils.checkpoint import checkpoint

from xpuify.rehearsal import Site


def encoder(dropout=0.0):
    return nn.TransformerEncoder(nn.TransformerEncoderLayer(8, 2, 16, dropout, batch_first=True), 2)


def train(model, batch, device, optimizer=torch.optim.SGD, **options):
    model = copy.deepcopy(model).to(device)
    optimizer = optimizer(model.parameters(), lr=0.01, **options)
    losses = []
    for _ in range(3):
        optimizer.zero_grad()
        output = model(batch.to(device))
        loss = (output[0] if isinstance(output, tuple) else output).sin().mean()
        loss.backward()
        optimizer.step()
        losses.append(loss.item())
    return losses


@pytest.mark.parametrize(
    ("make", "shape"),
    [
        (encoder, (2, 5, 8)),
        (lambda: nn.Sequential(nn.Conv2d(2, 3, 2), nn.BatchNorm2d(3), nn.ConvTranspose2d(3, 1, 2)), (2, 2, 5, 5)),
        (lambda: nn.LSTM(3, 4, 2, bidirectional=True), (4, 2, 3)),
        (lambda: nn.GRU(3, 4, 2), (4, 2, 3)),
        (lambda: nn.GRUCell(3, 4, bias=False), (2, 3)),
    ],
)
def test_training_matches_the_cpu(make, shape):
    model, batch = make(), torch.randn(shape)
    assert train(model, batch, "xpu") == pytest.approx(train(model, batch, "cpu"), abs=1e-6)


@pytest.mark.parametrize("mode", [torch.no_grad, torch.inference_mode])
@pytest.mark.parametrize("kind", [nn.LSTM, nn.GRU, nn.RNN])
def test_recurrent_inference_matches_the_cpu(kind, mode):
    model, batch = kind(3, 4), torch.randn(5, 2, 3)
    expected = model(batch)[0]
    model.to("xpu")
    with mode():
        torch.testing.assert_close(model(batch.to("xpu"))[0].cpu(), expected)


@pytest.mark.parametrize("options", [{"fused": True}, {"foreach": True}])
def test_optimizers(options):
    model, batch = nn.Linear(3, 3), torch.randn(2, 3)
    expected = train(model, batch, "cpu", torch.optim.AdamW)
    assert train(model, batch, "xpu", torch.optim.AdamW, **options) == pytest.approx(expected)


def test_sparse_gradients():
    model, batch = nn.Embedding(5, 3, sparse=True), torch.tensor([1, 1, 4])
    assert train(model, batch, "xpu", torch.optim.SparseAdam) == train(model, batch, "cpu", torch.optim.SparseAdam)


def test_the_encoders_fast_path_with_nested_tensors():
    model, batch, padding = encoder().eval(), torch.randn(2, 3, 8), torch.tensor([[0, 0, 1], [0, 0, 0]]).bool()
    with torch.no_grad():
        expected = model(batch, src_key_padding_mask=padding)
        assert_close(model.xpu()(batch.xpu(), src_key_padding_mask=padding.xpu()).cpu(), expected)


def test_attention_on_jagged_tensors():
    rows = [torch.randn(2, 2, 4), torch.randn(3, 2, 4)]
    results = []
    for device in "cpu", "xpu":
        query = torch.nested.nested_tensor(rows, layout=torch.jagged, device=device).transpose(1, 2)
        results.append([row.cpu() for row in scaled_dot_product_attention(query, query, query).unbind()])
    assert_close(*results)


def test_autocast_and_the_scaler():
    layer, scaler = nn.Linear(3, 3).xpu(), torch.amp.GradScaler("xpu", init_scale=2.0**17)
    optimizer, start = torch.optim.SGD(layer.parameters(), lr=1), layer.bias.clone()
    changed = []
    for _ in range(3):
        optimizer.zero_grad()
        with torch.autocast("xpu"):
            output = layer(torch.ones(1, 3, device="xpu"))
            assert (output.dtype, output.softmax(1).dtype) == (torch.float16, torch.float32)
            loss = output.sum() + 0 * output.log_softmax(1).sum()
        scaler.scale(loss).backward()
        scaler.step(optimizer)
        scaler.update()
        changed.append(not torch.equal(layer.bias, start))
    assert changed == [False, False, True]  # float16 overflows until the scale has halved twice.
    assert_close(layer.bias, start - 1)


@pytest.mark.parametrize("softmax", [torch._softmax, torch._log_softmax])
def test_softmax_from_half_to_float(softmax):
    values = torch.randn(2, 3, device="xpu", dtype=torch.float16, requires_grad=True)
    results = softmax(values, 1, True), softmax(values.float(), 1, False)
    assert_close(*results)
    assert_close(*(torch.autograd.grad(result[0, 0], values) for result in results))


def test_cpu_autocast_does_not_reach_the_device():
    with torch.autocast("cpu"):
        assert torch.conv1d(*torch.ones(2, 1, 1, 1, device="xpu")).dtype == torch.float32


def test_a_product_with_a_result_dtype():
    values = torch.full((1, 1), 300.0, dtype=torch.float16, device="xpu")
    assert torch.mm(values, values, torch.float32).item() == 90_000


def test_checkpointing_repeats_dropout():
    model, batch = encoder(dropout=0.5).xpu(), torch.randn(2, 5, 8, device="xpu", requires_grad=True)
    gradients = []
    for run in model, lambda batch: checkpoint(model, batch, use_reentrant=False):
        torch.manual_seed(1)
        gradients += torch.autograd.grad(run(batch).sin().sum(), batch)
    assert_close(*gradients)


def test_data_loader_workers():
    torch.ones(1, device="xpu")
    loader = torch.utils.data.DataLoader(range(4), batch_size=2, num_workers=1, pin_memory=True)
    assert [(batch.is_pinned(), batch.xpu(non_blocking=True).sum().item()) for batch in loader] == [
        (True, 1),
        (True, 5),
    ]
    on_device = torch.utils.data.DataLoader(range(4), num_workers=1, collate_fn=lambda _: torch.ones(1, device="xpu"))
    with pytest.raises(RuntimeError, match="Cannot re-initialize XPU in forked subprocess"):
        list(on_device)


def test_fallbacks_name_the_operator_and_the_line(heard):
    matrices = torch.eye(3, device="xpu").expand(2, 3, 3)
    line = sys._getframe().f_lineno
    assert torch.linalg.pinv(matrices).is_xpu
    torch.linalg.inv(matrices)
    torch.linalg.inv(matrices[0])
    assert [(notice.kind, notice.operation, notice.site) for notice in heard] == [
        ("cpu-fallback", "aten::_linalg_svd", Site(__file__, line + 1)),
        ("cpu-fallback", "aten::linalg_inv_ex", Site(__file__, line + 3)),
    ]


def test_a_fallback_in_the_backward_pass_names_its_line(heard):
    total = torch.eye(2, device="xpu", requires_grad=True).matrix_exp().sum()
    heard.clear()
    total.backward()
    assert [notice.site.line for notice in heard] == [sys._getframe().f_lineno - 1]


@pytest.mark.parametrize(
    ("dtype", "training", "masked", "quadratic"),
    [
        (torch.float32, False, True, False),
        (torch.bfloat16, True, False, False),
        (torch.bfloat16, True, True, True),
        (torch.float32, True, False, True),
    ],
)
def test_quadratic_attention_is_noticed_and_takes_its_memory(heard, dtype, training, masked, quadratic):
    query = torch.randn(1, 1, 256, 8, dtype=dtype, device="xpu", requires_grad=training)
    mask = torch.ones(1, 256, dtype=torch.bool, device="xpu") if masked else None
    assert (torch._fused_sdp_choice(query, query, query, mask) == SDPBackend.MATH.value) == quadratic
    before = torch.xpu.memory_allocated()
    result = scaled_dot_product_attention(query, query, query, mask)
    assert [notice.kind for notice in heard] == ["quadratic-attention"] * quadratic
    assert (torch.xpu.memory_allocated() - before >= 256 * 256 * 4) == quadratic
    assert torch.equal(result.cpu(), scaled_dot_product_attention(*[query.cpu()] * 3, mask.cpu() if masked else None))


def test_demanding_flash_attention_fails_where_a_card_would():
    query = torch.ones(1, 1, 4, 8, device="xpu")
    with sdpa_kernel(SDPBackend.FLASH_ATTENTION), pytest.raises(RuntimeError, match="No available kernel"):
        scaled_dot_product_attention(query, query, query)


def test_torch_compile_says_which_back_end_ran(heard):
    layer, batch = nn.Linear(3, 3).xpu(), torch.ones(2, 3, device="xpu")
    result = torch.compile(layer, fullgraph=True, mode="reduce-overhead")(batch)
    result.sum().backward()
    assert_close(result, layer(batch))
    assert layer.bias.grad.tolist() == [2, 2, 2]
    assert [(notice.kind, "aot_eager" in notice.detail) for notice in heard] == [("compile-backend", True)]


def test_torchscript(tmp_path):
    model, batch = nn.Sequential(nn.Linear(3, 3), nn.ReLU(), nn.Tanh()).xpu(), torch.ones(2, 3, device="xpu")
    torch.jit.script(model).save(tmp_path / "model.pt")
    for scripted in torch.jit.load(tmp_path / "model.pt"), torch.jit.trace(model, batch):
        for _ in range(3):  # It optimises on the later calls.
            assert_close(scripted(batch), model(batch))


def test_torchscript_indexes_with_tensors():
    script = torch.jit.CompilationUnit("def moved(x, i):\n  x[:, i] = x[:, i + 1]\n  return x[i]\n")
    values, places = torch.arange(9.0).view(3, 3), torch.tensor([1, 0])
    assert_close(script.moved(values.xpu(), places.xpu()).cpu(), script.moved(values, places))


def test_the_profiler_has_an_xpu_activity():
    values = torch.ones(64, 64, device="xpu")
    with torch.profiler.profile(
        activities=[ProfilerActivity.CPU, ProfilerActivity.XPU], profile_memory=True
    ) as profile:
        values @ values
        torch.ones(2).exp()
    rows = {row.key: row for row in profile.key_averages()}
    assert rows["aten::mm"].device_time_total > 0 == rows["aten::exp"].device_time_total
    assert (rows["aten::mm"].device_memory_usage, rows["aten::mm"].cpu_memory_usage) == (64 * 64 * 4, 0)
    assert "aten::mm [rehearsal]" in profile.key_averages().table(sort_by="xpu_time_total")

"""CUDA-only code, run by `xpuify run -m pytest`: what is under `torch.cuda`, and the compilers."""

import copy
import importlib

import pytest
import torch
import torch.cuda.comm as comm
import torch.cuda.nvtx as nvtx
from helpers import GPU, GradScaler, autocast, placed
from torch import cuda, nn
from torch.cuda import Event


def test_the_card():
    card = torch.cuda.get_device_properties(0)
    assert (card.major, card.minor) == torch.cuda.get_device_capability() == (8, 0)
    assert card.multi_processor_count == 32 and card.total_memory == 32 << 30 and card.warp_size == 32
    assert copy.copy(card).name == torch.cuda.get_device_name()
    assert torch.version.cuda.split(".")[0] == "12" and torch.backends.cudnn.version() > 8000
    assert cuda.is_available() and getattr(torch, GPU).device_count() == 1
    assert hasattr(torch.cuda, "empty_cache") and not hasattr(torch.cuda, "nothing_of_the_kind")


def test_torch_under_another_name():
    assert importlib.import_module("torch").cuda.is_available()


def test_a_flag_reads_back():
    torch.backends.cudnn.deterministic = True
    assert torch.backends.cudnn.deterministic and torch._C._get_mkldnn_deterministic()


def test_libraries_see_the_truth():
    assert not vars(torch)["cu" + "da"].is_available()
    assert torch.zeros is torch._C._VariableFunctions.zeros and torch.Tensor.to is torch._C.TensorBase.to


def test_training_with_autocast_and_a_scaler_matches_the_cpu():
    def train(device, mixed, scaler):
        torch.manual_seed(0)
        model = nn.Sequential(nn.Linear(8, 8), nn.ReLU(), nn.Linear(8, 1)).to(device)
        optimizer, x = torch.optim.SGD(model.parameters(), lr=0.1), torch.randn(4, 8).to(device)
        for _ in range(8):
            optimizer.zero_grad()
            with mixed():
                y = model(x)
            scaler.scale(y.float().square().mean()).backward()
            scaler.step(optimizer)
            scaler.update()
        return y.dtype, y.tolist(), scaler.get_scale()

    expected = train("cpu", lambda: torch.autocast("cpu", torch.half), torch.amp.GradScaler("cpu", 1024.0))
    assert train(GPU, autocast, GradScaler(1024.0)) == expected
    assert train(GPU, lambda: torch.autocast(GPU), torch.amp.GradScaler(GPU, 1024.0)) == expected


def test_an_fp32_island():
    x = torch.ones(2, 2).cuda()
    with autocast():
        assert torch.is_autocast_enabled() and torch.is_autocast_enabled("cuda")
        with torch.cuda.amp.autocast(False):
            assert (x @ x).dtype == torch.float32


def test_mixed_precision_reached_indirectly():
    class Scaler(torch.amp.GradScaler):
        pass

    @torch.jit.script
    def scripted(x):
        with torch.autocast("cpu", enabled=False):
            return x + 1

    scopes, x = [torch.autocast], torch.ones(2, 2).cuda()
    with scopes[0](GPU):
        assert (x @ x).dtype == torch.half
        with scopes[0](GPU, enabled=False):
            assert (x @ x).dtype == torch.float32
    assert Scaler().is_enabled() and scripted(torch.ones(1)).item() == 2


def test_legacy_types():
    kinds = {"long": torch.cuda.LongTensor}
    assert kinds["long"](2, 3).shape == (2, 3) and kinds["long"]([2, 3]).tolist() == [2, 3]
    x = torch.ones(1).type(kinds["long"])
    assert placed(x) and isinstance(x, torch.cuda.LongTensor) and not isinstance(x.cpu(), torch.cuda.LongTensor)
    assert placed(torch.ones(1).type("torch.cuda.HalfTensor"))
    torch.set_default_tensor_type("torch.cuda.DoubleTensor")
    made = torch.ones(1)
    torch.set_default_tensor_type(torch.FloatTensor)
    assert placed(made) and made.dtype == torch.float64 and torch.ones(1).is_cpu


def test_streams_events_and_ranges():
    default, side = torch.cuda.current_stream(), torch.cuda.Stream()
    with torch.cuda.stream(side), nvtx.range("work"):
        assert torch.cuda.default_stream() == default != torch.cuda.current_stream()
    start, end = Event(enable_timing=True, blocking=True), torch.cuda.Event(enable_timing=True)
    start.record(), end.record(), end.synchronize()
    assert isinstance(end, Event) and start.elapsed_time(end) >= 0
    assert "allocated" in torch.cuda.memory_summary()
    torch.cuda.ipc_collect()


def test_data_parallel():
    model = nn.DataParallel(nn.Linear(2, 1).cuda())
    assert placed(model(torch.ones(3, 2)))


def test_a_call_with_no_meaning_names_the_line_and_the_alternative():
    with pytest.raises(RuntimeError, match=r"test_stand_in.py:\d+: torch.cuda.nccl.version .* `xccl`"):
        torch.cuda.nccl.version()
    with pytest.raises(RuntimeError, match=r"torch.cuda.comm.broadcast .* `xccl`"):
        comm.broadcast(torch.ones(1), [0])
    with pytest.raises(AttributeError, match="sycl_queue"):
        print(torch.cuda.current_stream().cuda_stream)


def test_an_operator_registered_for_cuda():
    library = torch.library.Library("cuda_suite", "DEF")
    library.define("twice(Tensor x) -> Tensor")
    library.impl("twice", lambda x: x * 2, "CUDA")
    assert torch.ops.cuda_suite.twice(torch.ones(1).cuda()).item() == 2


def test_a_move_through_the_whole_compiler():
    assert placed(torch.compile(lambda x: x.cuda() + 1, fullgraph=True, backend="aot_eager")(torch.ones(2)))


def test_torchscript():
    @torch.jit.script
    def scripted(x):
        if x.is_cuda:
            return x + torch.ones(1, device="cuda") + torch.ones(1).cuda()
        return x

    assert scripted(torch.ones(1).cuda()).item() == 3


@pytest.mark.parametrize("device", [GPU, torch.device("cuda")])
def test_compile_traces_one_graph_once(device):
    graphs, scales = [], {"cuda": 2.0, "cpu": 1.0}

    def function(x, **options):
        y = torch.ones(1, device=device) + torch.ones(1).cuda() + torch.zeros(1, device=x.device, **options)
        if x.is_cuda and x.device.type == "cuda" and "cuda" in str(device) and torch.version.cuda:
            y = y * scales[x.device.type]
        if (
            x.data.is_cuda
            and torch.cuda.get_device_capability()[0] >= 8
            and torch.cuda.get_device_properties(0).major == 8
        ):
            y = y + 1
        with autocast():
            return y + x.to(device)

    torch.compiler.reset()
    compiled = torch.compile(function, fullgraph=True, backend=lambda graph, _: graphs.append(graph) or graph)
    x = torch.ones(1).cuda()
    assert [compiled(x, dtype=torch.float).item() for _ in range(3)] == [6, 6, 6] and len(graphs) == 1

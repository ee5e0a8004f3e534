import copy

import pytest
import torch
from torch.testing import assert_close


def test_a_capture_computes_nothing_and_a_replay_reads_the_same_memory():
    source, count = torch.ones(2, device="xpu"), torch.zeros((), device="xpu")
    graph = torch.xpu.XPUGraph()
    with torch.xpu.graph(graph):
        assert torch.xpu.is_current_stream_capturing()
        result = (source * 2).cumsum(0)
        count += 1
    assert count.item() == 0
    assert result.isnan().all()

    source.fill_(3)
    graph.replay()
    graph.replay()
    assert (result.tolist(), count.item()) == ([6, 12], 2)


def test_a_replay_keeps_cpu_scalars_and_draws_new_numbers():
    scale, graph = torch.tensor(2.0), torch.xpu.XPUGraph()
    with torch.xpu.graph(graph):
        scaled, noise = torch.ones(1, device="xpu") * scale, torch.rand(4, device="xpu")
    scale.fill_(5)
    graph.replay()
    first = noise.clone()
    graph.replay()
    assert scaled.item() == 2
    assert not torch.equal(first, noise)


@pytest.mark.parametrize(
    "wait", [torch.Tensor.item, torch.Tensor.cpu, torch.nonzero, lambda _: torch.xpu.synchronize()]
)
def test_waiting_cannot_be_captured(wait):
    values = torch.ones(1, device="xpu")
    with pytest.raises(RuntimeError, match="an XPU graph cannot capture"), torch.xpu.graph(torch.xpu.XPUGraph()):
        wait(values)
    assert not torch.xpu.is_current_stream_capturing()


def test_a_graph_outlives_a_failed_operator_and_a_moved_tensor():
    source, graph = torch.ones(2, device="xpu"), torch.xpu.XPUGraph()
    with torch.xpu.graph(graph):
        with pytest.raises(RuntimeError, match="must match the size"):
            source + source.new_ones(3)
        result = source + 1
    source.resize_(1 << 20).zero_()
    graph.replay()
    assert result.tolist() == [2, 2]


def test_a_replay_needs_a_capture():
    with pytest.raises(RuntimeError, match="without a preceding successful capture"):
        torch.xpu.XPUGraph().replay()


def test_a_whole_training_step():
    eager = torch.nn.Sequential(torch.nn.Linear(3, 4), torch.nn.BatchNorm1d(4), torch.nn.Tanh()).xpu()
    graphed, batch, graph = copy.deepcopy(eager), torch.empty(5, 3, device="xpu"), torch.xpu.XPUGraph()

    def step(model):
        model.zero_grad()
        model(batch).pow(3).sum().backward()
        torch.optim.SGD(model.parameters(), lr=0.1).step()

    with torch.xpu.graph(graph):
        step(graphed)
    for _ in range(3):
        batch.normal_()
        graph.replay()
        step(eager)
    assert_close(graphed.state_dict(), eager.state_dict())

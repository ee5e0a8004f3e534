import sys

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from xpuify import rehearsal
from xpuify.rehearsal import Site, notices


def this_line():
    return Site(__file__, sys._getframe(1).f_lineno)


def test_a_missing_wait_is_reported_with_both_lines(heard):
    values, written = torch.ones(4, device="xpu"), this_line()
    with torch.xpu.stream(torch.xpu.Stream()):
        doubled, read = values * 2, this_line()
        assert doubled.tolist() == [2] * 4
    [fault] = heard
    assert (fault.kind, fault.operation, fault.site, fault.earlier) == ("stream-order", "aten::mul", read, written)
    assert str(written) in fault.detail


@pytest.mark.parametrize(
    "wait",
    [
        lambda side, values: side.wait_stream(torch.xpu.current_stream()),
        lambda side, values: side.wait_event(torch.xpu.current_stream().record_event()),
        lambda side, values: side.wait_event(torch.accelerator.current_stream().record_event()),
        lambda side, values: torch.xpu.current_stream().record_event().synchronize(),
        lambda side, values: torch.xpu.current_stream().synchronize(),
        lambda side, values: torch.xpu.synchronize(),
        lambda side, values: values.sum().item(),
        lambda side, values: values.cpu(),
        lambda side, values: values[values > 0],
    ],
)
def test_each_way_of_waiting_counts(heard, wait):
    side, values = torch.xpu.Stream(), torch.ones(4, device="xpu")
    wait(side, values)
    with side:
        values.add_(1)
    assert heard == []


@pytest.mark.parametrize(
    "not_a_wait",
    [
        lambda side, values: torch.xpu.current_stream().wait_stream(side),
        lambda side, values: torch.xpu.synchronize(1),
        lambda side, values: values.record_stream(side),
        lambda side, values: values.to("cpu", non_blocking=True),
    ],
)
def test_what_only_looks_like_a_wait(heard, not_a_wait):
    side, values = torch.xpu.Stream(), torch.ones(4, device="xpu")
    not_a_wait(side, values)
    with side:
        values + 1
    assert len(heard) == 1


@pytest.mark.parametrize("axis", [0, 1])
def test_streams_may_fill_different_parts_of_a_tensor(heard, axis):
    result = torch.empty(4, 4, device="xpu")
    for part in result.chunk(2, axis):
        with torch.xpu.Stream():
            part.fill_(1)
    assert heard == []
    result.sum()
    assert len(heard) == 1


STEPS = st.lists(
    st.tuples(st.sampled_from(["read", "write", "wait"]), st.integers(0, 2), st.integers(0, 2)), max_size=12
)


@settings(max_examples=150)
@given(STEPS)
def test_the_first_fault_is_the_one_that_a_search_of_the_order_finds(steps):
    streams = [torch.xpu.Stream() for _ in range(3)]
    tensors = [torch.empty(2, device="xpu") for _ in range(3)]
    finished_before = [set(), set(), set()]
    accesses, heard = [], []
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(notices, "_listeners", [heard.append])
        for number, (action, stream, target) in enumerate(steps):
            if action == "wait":
                streams[stream].wait_stream(streams[target])
                finished_before[stream] |= finished_before[target]
                continue
            with streams[stream]:
                tensors[target].zero_() if action == "write" else tensors[target].neg()
            races = any(
                tensor == target and "write" in (action, kind) and earlier not in finished_before[stream]
                for earlier, kind, tensor in accesses
            )
            assert bool(heard) == races
            if races:
                break
            accesses.append((number, action, target))
            finished_before[stream].add(number)


def test_autograd_orders_its_own_streams(heard):
    layer, side = torch.nn.Linear(3, 3).xpu(), torch.xpu.Stream()
    with side:
        hidden = layer(torch.ones(2, 3, device="xpu"))
    torch.xpu.current_stream().wait_stream(side)
    hidden.sum().backward()
    assert layer.bias.grad.tolist() == [2, 2, 2]
    assert heard == []


def test_a_listener_may_stop_the_program(heard):
    def stop(notice):
        raise KeyError(notice.kind)

    rehearsal.listen(stop)
    values = torch.ones(4, device="xpu")
    with torch.xpu.Stream(), pytest.raises(KeyError, match="stream-order"):
        values + 1


def test_streams_and_events():
    stream = torch.xpu.Stream(1, priority=-1)
    with torch.xpu.stream(stream):
        assert torch.xpu.current_stream() == stream != torch.xpu.current_stream(0)
    assert (stream.device.index, stream.priority, torch.xpu.current_device()) == (1, -1, 0)

    start, end, untimed = torch.xpu.Event(enable_timing=True), torch.xpu.Event(enable_timing=True), torch.xpu.Event()
    for event in start, end, untimed:
        event.record()
    assert end.query()
    assert start.elapsed_time(end) >= 0
    with pytest.raises((RuntimeError, ValueError), match="enable_timing"):
        start.elapsed_time(untimed)
    with pytest.raises(TypeError):
        torch.xpu.Event(blocking=True)

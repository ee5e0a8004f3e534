import pytest
import torch
import triton
import triton.language as tl
from torch.testing import assert_close
from triton.language.extra import libdevice


@triton.autotune([triton.Config({"block": 4}), triton.Config({"block": 8})], key=["size"], restore_value=["target"])
@triton.jit
def add_tanh_kernel(target, source, size, block: tl.constexpr):
    offsets = tl.program_id(0) * block + tl.arange(0, block)
    inside = offsets < size
    addend = libdevice.tanh(tl.load(source + offsets, inside).to(tl.float32))
    tl.store(target + offsets, tl.load(target + offsets, inside) + addend, inside)


def add_tanh(target, source):
    add_tanh_kernel[lambda meta: (triton.cdiv(len(target), meta["block"]),)](target, source, len(target))
    return target


@triton.jit
def mixed_kernel(source, elementwise, product, totals):
    offsets = tl.arange(0, 16)[:, None] * 16 + tl.arange(0, 16)
    values = tl.load(source + offsets)
    tl.store(elementwise + offsets, tl.where(values > -0.5, values * values, values - 2))
    tl.store(product + offsets, tl.dot(values, values, input_precision="ieee"))
    tl.store(totals + tl.arange(0, 16), tl.sum(values, 1))


@triton.jit
def total_kernel(total, source):
    tl.atomic_add(total, tl.load(source + tl.program_id(0)))


def test_an_autotuned_kernel_works_in_place():
    source = torch.randn(10, device="xpu")
    assert_close(add_tanh(torch.ones(10, device="xpu"), source), 1 + source.tanh())


@triton.jit
def count_kernel(total, step: tl.constexpr):
    tl.store(total, tl.load(total) + step)


def test_autotuning_runs_once_for_configurations_that_the_interpreter_cannot_tell_apart():
    configs = [triton.Config({"step": step}, num_warps=warps) for step in (1, 10) for warps in (2, 4, 8)]
    total = torch.zeros(1, device="xpu")
    triton.autotune(configs, key=[])(count_kernel)[(1,)](total)
    assert total.item() == 1 + 10 + 1


def test_an_option_that_intel_lacks_fails_as_on_a_card():
    total = torch.zeros(1, device="xpu")
    count_kernel[(1,)](total, 1, grf_mode="256")
    with pytest.raises(KeyError, match="maxnreg"):
        count_kernel[(1,)](total, 1, maxnreg=128)


def test_a_compiled_kernel_can_be_launched():
    total = torch.zeros(1, device="xpu")
    count_kernel.warmup(total, 2, grid=(1,))[(3, 1, 1)](total, 2)
    assert total.item() == 6


@triton.jit
def logarithm_kernel(values, limit):
    x = tl.load(values + tl.arange(0, 2))
    tl.store(values + tl.arange(0, 2), tl.where((x > 0) & (tl.load(limit) > 0), tl.log(x), 7))


@pytest.mark.filterwarnings("error")
def test_a_compared_scalar_is_a_mask_and_a_discarded_nan_is_no_news():
    values = torch.tensor([-1.0, 1.0], device="xpu")
    logarithm_kernel[(1,)](values, torch.ones(1, device="xpu"))
    assert values.tolist() == [7, 0]


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
def test_arithmetic(dtype):
    source = torch.randn(16, 16, device="xpu", dtype=dtype)
    results = torch.empty_like(source), torch.empty_like(source), source.new_empty(16)
    mixed_kernel[[1]](source, *results)
    assert_close(results, (torch.where(source > -0.5, source * source, source - 2), source @ source, source.sum(1)))


@pytest.mark.parametrize(("device", "message"), [("cpu", "XPU device memory"), ("xpu:1", "the current device")])
def test_a_tensor_on_another_device_is_refused(device, message):
    with pytest.raises(ValueError, match=message):
        add_tanh(torch.ones(4, device="xpu"), torch.ones(4, device=device))


def test_a_store_out_of_bounds_is_stopped():
    source = torch.ones(16, 16, device="xpu")
    with pytest.raises(triton.TritonError, match="a store runs past the memory of its tensor"):
        mixed_kernel[(1,)](source, source.clone(), source.clone(), source.new_empty(15))


def test_stream_order_knows_what_a_kernel_writes(heard):
    target, source = torch.ones(2, 4, device="xpu")
    torch.xpu.synchronize()
    with torch.xpu.Stream():
        add_tanh(target, source)
    source + 1
    assert heard == []
    target + 1
    assert "add_tanh_kernel may still be writing" in heard[0].detail
    assert heard[0].earlier.file == __file__


@pytest.mark.parametrize("dtype", [torch.float32, torch.float16])
def test_an_atomic_is_a_write(heard, dtype):
    with torch.xpu.Stream():
        total, source = torch.empty(1, dtype=dtype, device="xpu"), torch.full((3,), 1.5, dtype=dtype, device="xpu")
        assert total.zero_().item() == 0
        total_kernel[(3,)](total, source)
    assert total.item() == 4.5
    assert "total_kernel may still be writing" in heard[0].detail


def test_a_graph_captures_a_kernel():
    target, source = torch.zeros(4, device="xpu"), torch.ones(4, device="xpu")
    add_tanh(target.clone(), source)
    graph = torch.xpu.XPUGraph()
    with torch.xpu.graph(graph):
        add_tanh(target, source)
    graph.replay()
    graph.replay()
    assert_close(target, 2 * source.tanh())


def test_torch_compile_takes_a_kernel():
    source = torch.randn(4, device="xpu")
    assert_close(torch.compile(add_tanh, fullgraph=True)(torch.zeros(4, device="xpu"), source), source.tanh())


def test_the_driver_names_the_device():
    active = triton.runtime.driver.active
    assert (active.get_active_torch_device(), active.get_current_target().backend) == (torch.device("xpu:0"), "xpu")

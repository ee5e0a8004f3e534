import copy
import io
import pickle
import threading

import pytest
import torch
from torch.testing import assert_close

from xpuify import rehearsal


def ones(*shape, device="xpu"):
    return torch.ones(*shape, device=device)


@pytest.mark.parametrize("other", ["cpu", "xpu:1"])
@pytest.mark.parametrize(
    "mix",
    [
        lambda a, b: a + b,
        lambda a, b: b + a,
        lambda a, b: a @ b,
        lambda a, b: b.add_(a),
        lambda a, b: torch.cat([a, b]),
        lambda a, b: torch.add(a, a, out=b),
        lambda a, b: torch.nn.functional.embedding(b.long(), a),
        lambda a, b: torch.conv1d(a[None], b[..., None]),
        lambda a, b: a.masked_fill(b.bool(), 0),
        lambda a, b: b[a.long()],
        lambda a, b: a.to_sparse() @ b,
        lambda a, b: torch.nn.functional.scaled_dot_product_attention(a[None, None], b[None, None], a[None, None]),
    ],
)
def test_mixing_devices_fails(mix, other):
    with pytest.raises(RuntimeError, match="Expected all tensors to be on the same device"):
        mix(ones(2, 2), ones(2, 2, device=other))


def test_what_a_card_takes_from_the_cpu():
    values = torch.arange(4.0, device="xpu")
    assert (values * torch.tensor(2.0)).tolist() == [0, 2, 4, 6]
    assert values[torch.tensor([3, 0])].tolist() == [3, 0]
    assert values.copy_(torch.ones(4)).tolist() == [1, 1, 1, 1]
    with pytest.raises(RuntimeError, match="same device"):
        torch.tensor(1.0).add_(values[0])


@pytest.mark.parametrize(
    "call",
    [
        lambda: torch.ones(1).cuda(),
        lambda: ones(1).to("cuda"),
        lambda: torch.ones(1, device="cuda"),
        lambda: torch.cuda.synchronize(),
        lambda: torch.cuda.get_device_name(),
    ],
)
def test_a_leftover_cuda_call_fails(call):
    assert not torch.cuda.is_available()
    with pytest.raises(AssertionError, match="not compiled with CUDA"):
        call()


def test_device_memory_is_not_the_hosts():
    values = ones(2)
    values.cpu().zero_()
    assert values.tolist() == [1, 1]
    with pytest.raises(TypeError, match="can't convert xpu:0 device type tensor to numpy"):
        values.numpy()
    rehearsal.host(values).zero_()
    assert values.tolist() == [0, 0]


def test_an_operator_that_cards_lack_fails():
    with pytest.raises(NotImplementedError):
        torch.histogramdd(ones(4, 2), [2, 2])


def test_the_current_device_belongs_to_the_thread():
    seen = []
    with torch.xpu.device(1):
        assert ones(1).device == torch.device("xpu", torch.accelerator.current_device_index()) == torch.device("xpu:1")
        thread = threading.Thread(target=lambda: seen.append(ones(1).device.index))
        thread.start()
        thread.join()
    assert seen == [0]
    assert torch.xpu.current_device() == 0


@pytest.mark.parametrize(
    "call", [lambda: ones(1, device="xpu:2"), lambda: torch.xpu.set_device(2), lambda: torch.xpu.get_device_name(2)]
)
def test_a_device_that_is_not_there(call):
    with pytest.raises(RuntimeError, match="out of range"):
        call()


def test_gradients_cross_devices():
    start = torch.ones(3, requires_grad=True)
    (start.to("xpu:0") * 2).to("xpu:1").square().sum().backward()
    assert start.grad.tolist() == [8, 8, 8]


def test_resizing_keeps_views_and_device():
    result = torch.empty(0, device="xpu:1")
    storage = result.untyped_storage()
    assert torch.add(ones(5, device="xpu:1"), 1, out=result) is result
    assert (result.tolist(), storage.nbytes(), storage.device.index) == ([2] * 5, 20, 1)
    assert result.resize_(1000)[:5].tolist() == [2] * 5
    assert result.untyped_storage().device == result.set_().untyped_storage().device == torch.device("xpu:1")


def test_overlapping_arguments_are_still_caught():
    values = ones(4)
    with pytest.raises(RuntimeError, match="refer to a single memory location"):
        values[1:].add_(values[:-1])


def test_serialization():
    values = torch.arange(6.0, device="xpu:1")
    file = io.BytesIO()
    torch.save([values, values[2:]], file)
    whole, part = torch.load(io.BytesIO(file.getvalue()))
    assert_close(whole, values)
    assert part.data_ptr() == whole[2:].data_ptr()
    assert torch.load(io.BytesIO(file.getvalue()), map_location="cpu")[0].is_cpu
    for clone in copy.deepcopy(values), pickle.loads(pickle.dumps(values)), torch.from_dlpack(values):
        assert_close(clone, values)


def test_sparse_tensors():
    dense = torch.tensor([[0.0, 2], [3, 0]], device="xpu")
    for sparse in dense.to_sparse(), dense.to_sparse_csr(), dense.cpu().to_sparse().xpu():
        assert_close(sparse @ dense, dense @ dense)
        assert_close(sparse.mul_(2).to_dense(), dense * 2)


def test_generators_repeat_the_cpus_numbers_and_leave_its_state_alone():
    state = torch.get_rng_state()
    drawn = torch.randn(5, device="xpu")
    torch.nn.functional.dropout(ones(9))
    assert torch.equal(torch.get_rng_state(), state)
    assert_close(drawn.cpu(), torch.randn(5))
    assert_close(drawn.cpu(), torch.randn(5, device="xpu:1").cpu())
    assert_close(drawn, torch.randn(5, device="xpu", generator=torch.Generator("xpu").manual_seed(0)))


def test_a_generator_belongs_to_its_device_type():
    with pytest.raises(RuntimeError, match="Expected a 'xpu' device type for generator"):
        torch.rand(1, device="xpu", generator=torch.Generator())
    with pytest.raises(RuntimeError, match="same device"):
        torch.rand(1, generator=torch.Generator("xpu"))


def test_generator_states_and_offsets():
    generator = torch.xpu.default_generators[0]
    for read, restore in (
        (torch.xpu.get_rng_state, torch.xpu.set_rng_state),
        (generator.get_offset, generator.set_offset),
    ):
        mark = read()
        first = torch.rand(3, device="xpu")
        assert not torch.equal(first, torch.rand(3, device="xpu"))
        restore(mark)
        assert torch.equal(first, torch.rand(3, device="xpu"))

    saved_on_a_gpu = torch.tensor([42, 8]).view(torch.uint8)
    torch.xpu.set_rng_state(saved_on_a_gpu)
    assert (torch.xpu.initial_seed(), generator.get_offset()) == (42, 8)


def test_memory_statistics():
    torch.xpu.empty_cache()
    torch.xpu.reset_peak_memory_stats(1)
    before, elsewhere = torch.xpu.memory_allocated(1), torch.xpu.memory_allocated(0)
    values = ones(1_000_000, device="xpu:1")
    assert (values + 1).sum() == 2_000_000
    assert torch.xpu.memory_allocated(1) == torch.accelerator.memory_allocated(1) == before + 4_000_256
    assert torch.xpu.max_memory_allocated(1) >= before + 8_000_000
    assert torch.xpu.memory_allocated(0) == elsewhere

    del values
    free, total = torch.xpu.mem_get_info(1)
    assert (torch.xpu.memory_allocated(1), total) == (before, 32 << 30)
    assert total - free == torch.xpu.memory_reserved(1) >= 8_000_000
    torch.xpu.empty_cache()
    assert torch.xpu.memory_reserved(1) < before + (2 << 20)


def test_running_out_of_memory():
    with pytest.raises(torch.OutOfMemoryError, match=r"Tried to allocate 40\.00 GiB"):
        ones(1 << 20, 1) * ones(1, 10 << 10)
    torch.xpu.set_per_process_memory_fraction(0.001)
    try:
        with pytest.raises(torch.OutOfMemoryError):
            ones(1).resize_(10 << 20)
    finally:
        torch.xpu.set_per_process_memory_fraction(1.0)


def test_pinned_memory():
    assert not torch.ones(2).is_pinned()
    assert torch.ones(2).pin_memory()[1:].is_pinned()
    assert torch.empty(2, pin_memory=True).is_pinned()


def test_the_torch_xpu_surface():
    properties = torch.xpu.get_device_properties()
    assert torch.accelerator.current_accelerator() == torch.device("xpu")
    assert torch.xpu.device_count() == torch.accelerator.device_count() == 2
    assert torch.xpu.get_device_name() == "Intel Arc Pro B70 (rehearsal)"
    assert (properties.total_memory, properties.sub_group_sizes, properties.has_fp64) == (32 << 30, [16, 32], True)
    assert torch.xpu.get_device_capability()["device_id"] == 0xE223
    assert torch.xpu.is_bf16_supported()
    assert torch.xpu.can_device_access_peer(0, 1)
    with torch.xpu.use_mem_pool(torch.xpu.MemPool()):
        assert ones(1).item() == 1
    with pytest.raises(NotImplementedError, match="needs a real Intel GPU"):
        torch.xpu.get_stream_from_external(1)

import pytest
import torch
from torch.nn.functional import scaled_dot_product_attention

from xpuify import rehearsal


def test_the_card():
    properties = torch.xpu.get_device_properties()
    assert (properties.total_memory, properties.has_fp64, torch.xpu.device_count()) == (16 << 30, False, 1)


def test_doubles_can_be_moved_and_not_computed_with():
    values = torch.ones(2, dtype=torch.float64).xpu()
    assert (values.clone().cpu().tolist(), values[0].item()) == ([1, 1], 1)
    single = torch.ones(2, device="xpu") * torch.tensor(2.0, dtype=torch.float64) * 1.5
    for compute in values.sum, values.float, single.double, lambda: single.sum(dtype=torch.float64):
        with pytest.raises(RuntimeError, match="Required aspect fp64 is not supported"):
            compute()


def test_the_scaler_needs_fp64():
    weight, scaler = torch.ones(1, device="xpu", requires_grad=True), torch.amp.GradScaler("xpu")
    scaler.scale(weight.sum()).backward()
    with pytest.raises(RuntimeError, match="fp64"):
        scaler.step(torch.optim.SGD([weight]))


def test_the_largest_allocation_and_the_whole_memory():
    def gibibytes(count):
        return torch.empty(count << 30, dtype=torch.uint8, device="xpu")

    with pytest.raises(torch.OutOfMemoryError, match=r"at most 4\.00 GiB in one allocation"):
        gibibytes(5)
    held = [gibibytes(1) for _ in range(15)]
    with pytest.raises(torch.OutOfMemoryError, match=r"total capacity of 16\.00 GiB"):
        held.append(gibibytes(2))
    held.pop()
    assert gibibytes(1).is_xpu


def test_there_is_no_flash_attention():
    heard, query = [], torch.ones(1, 1, 4, 8, dtype=torch.bfloat16, device="xpu", requires_grad=True)
    stop = rehearsal.listen(heard.append)
    scaled_dot_product_attention(query, query, query)
    stop()
    assert "flash attention does not support the Intel Arc A770" in heard[0].detail

import math

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from xpuify.verify.capture import tensors
from xpuify.verify.capture.jitter import Jitter
from xpuify.verify.tolerance import distance
from xpuify.verify.trace import Summary


def summary(tensor):
    numbers = tensors.summarised(tensor).numpy()
    return Summary(tuple(tensor.shape), str(tensor.dtype), "cpu", tensors.precision(tensor.dtype), numbers)


@settings(max_examples=40)
@given(rows=st.integers(1, 300), columns=st.integers(1, 300), seed=st.integers(0, 99), pattern=st.integers(0, 3))
def test_the_distance_estimates_the_true_one_wherever_the_difference_lies(rows, columns, seed, pattern):
    generator = torch.Generator().manual_seed(seed)
    original = torch.randn(rows, columns, generator=generator)
    changed = original.clone()
    place = [(seed % rows, seed % columns), (-1,), (..., -1), ...][pattern]
    changed[place] += 0.01 * (changed[place] if seed % 2 else 1)

    exact = (changed - original).norm() / max(original.norm(), changed.norm())
    assert 0.2 * exact <= distance(summary(original), summary(changed)) <= 3 * exact


def test_one_element_among_millions_counts():
    original = torch.ones(5_000_000)
    changed = original.clone()
    changed[-1000] = 2
    assert distance(summary(original), summary(changed)) == pytest.approx(len(original) ** -0.5, rel=0.5)


def test_layout_makes_no_difference():
    tensor = torch.randn(40, 50)
    assert distance(summary(tensor), summary(tensor.T.contiguous().T)) == 0


@pytest.mark.parametrize("size", [5, 1000])
@pytest.mark.parametrize("special", [math.nan, math.inf, -math.inf])
def test_a_special_value_on_one_side_is_infinitely_far(size, special):
    original = torch.randn(size)
    assert distance(summary(original), summary(original.index_fill(0, torch.tensor(3), special))) == math.inf


@pytest.mark.parametrize("size", [9, 1000])
@pytest.mark.parametrize("mask", [-math.inf, torch.finfo(torch.float32).min, -1e9])
def test_a_mask_does_not_drown_the_other_elements(size, mask):
    original = torch.ones(size)
    changed = 1.01 * original
    original[::3] = changed[::3] = mask
    assert distance(summary(original), summary(changed)) == pytest.approx(0.01, rel=0.5)


@pytest.mark.parametrize("dtype", [torch.bool, torch.uint8, torch.int64, torch.complex64, torch.float8_e4m3fn])
def test_every_kind_of_element(dtype):
    original, changed = torch.ones(1000), torch.ones(1000)
    changed[500] = 0
    assert distance(summary(original.to(dtype)), summary(original.to(dtype))) == 0
    assert distance(summary(original.to(dtype)), summary(changed.to(dtype))) > 0.01


def test_noise_leaves_the_inputs_of_a_call_that_raises():
    given = torch.linspace(0.1, 0.9, 99)
    before = given.clone()
    with pytest.raises(KeyError), Jitter(0).shaken([given, given[9:]]):
        assert not torch.equal(given, before)
        raise KeyError
    assert torch.equal(given, before)

"""A seeded sample of OpInfo. bench/rehearsal.py runs all of it."""

import random
import runpy
from pathlib import Path
from types import SimpleNamespace

import pytest
import torch

opinfo = SimpleNamespace(**runpy.run_path(str(Path(__file__).with_name("opinfo.py"))))

# One that cards lack, and those whose Python picks a precision by device type.
EXCEPTIONS = ("histogramdd", "nn.functional.linear_cross_entropy.chunked")
NAMES = [name for name in sorted(opinfo.OPERATORS) if not name.startswith(EXCEPTIONS)]


@pytest.mark.parametrize("name", random.Random(0).sample(NAMES, 300))
def test_agrees_with_the_cpu(name, heard):
    info = opinfo.OPERATORS[name]
    dtypes = opinfo.dtypes_of(info)
    for dtype in {dtypes[0], random.Random(name).choice(dtypes)}:
        opinfo.check(info, dtype, samples=4)
    assert "stream-order" not in {notice.kind for notice in heard}


def test_the_comparison_sees_a_wrong_result(monkeypatch):
    info = opinfo.OPERATORS["sin"]
    assert opinfo.check(info, torch.float32) > 0
    monkeypatch.setattr(info, "op", lambda values: values.sin() + values.is_xpu)
    with pytest.raises(opinfo.Disagreement):
        opinfo.check(info, torch.float32)

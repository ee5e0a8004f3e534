import pytest
import torch

from xpuify.catalog import fallbacks
from xpuify.catalog.fallbacks import Attention
from xpuify.catalog.gpus import gpu, gpus
from xpuify.rehearsal.properties import properties_of


def test_fallbacks_follow_the_release():
    assert "aten::cholesky" in fallbacks.cpu_fallbacks("2.13.0+xpu") - fallbacks.cpu_fallbacks("2.14.0a0+git1")
    assert "aten::linalg_solve_triangular" in fallbacks.cpu_fallbacks("2.11.1") - fallbacks.cpu_fallbacks("2.12.0")


@pytest.mark.parametrize(
    "table", [fallbacks.cpu_fallbacks, fallbacks.unbatched_cpu_fallbacks, fallbacks.missing_operators]
)
def test_every_name_is_an_operator(table):
    names = [name.removeprefix("aten::") for name in table(torch.__version__)]
    assert names
    assert [name for name in names if not hasattr(torch.ops.aten, name)] == []


@pytest.mark.parametrize(
    ("card", "call", "reason"),
    [
        ("b70", Attention("float32", 512, masked=True), None),
        ("b70", Attention("float16", 128, training=True, causal=True), None),
        ("b70", Attention("float16", 128, training=True, causal=True, square=False), "not square"),
        ("b70", Attention("float16", 320, training=True), "heads larger than 192"),
        ("b70", Attention("float16", 64, training=True, deterministic=True), "deterministic mode"),
        ("b70", Attention("float16", 64, dropout=True), "no fused attention supports dropout"),
        ("b70", Attention("float16", 64, dimensions=3), "not 4-D"),
        ("b70", Attention("float64", 64), "no fused attention supports float64"),
        ("140v", Attention("bfloat16", 64, training=True), "Lunar Lake"),
    ],
)
def test_attention(card, call, reason):
    answer = call.why_quadratic(gpu(card))
    assert reason in answer if reason else answer is None


@pytest.mark.parametrize("card", gpus().values(), ids=gpus())
def test_every_card_has_properties(card):
    first, second = properties_of(card, 0), properties_of(card, 1)
    assert (first.total_memory >> 30, first.has_fp64) == (card.memory_gib, card.fp64)
    assert first.uuid != second.uuid

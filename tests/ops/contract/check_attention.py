import itertools

import pytest
import torch
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from torch.utils._python_dispatch import TorchDispatchMode

from xpuify.ops import listen
from xpuify.ops.attention import ATTENTION, Attention, attention, blockwise, packed
from xpuify.ops.attention.contract import kept
from xpuify.ops.errors import ContractError, UnsupportedError

QKV = ("q", "k", "v")
GENERAL = ["blockwise", "triton"]


def make(draw, batch=1, queries=21, keys=21, heads=(2, 2), sizes=(16, 16), dtype=torch.float32, layout=None, **options):
    q = draw(batch, queries, heads[0], sizes[0], dtype=dtype, **layout or {})
    k, v = (draw(batch, keys, heads[1], size, dtype=dtype, **layout or {}) for size in sizes)
    if options.get("dropout"):
        options["seed"] = torch.tensor([123456789], device=q.device)
    return Attention(q, k, v, **{"scale": 0.3, "with_lse": True, **options})


def bounds(device, prefix, lengths):
    edges = torch.tensor([0, *itertools.accumulate(lengths)], dtype=torch.int32, device=device)
    return {f"{prefix}_begin": edges[:-1], f"{prefix}_end": edges[1:]}


CASES = {
    "ordinary": {"batch": 2},
    "causal": {"queries": 70, "keys": 70, "heads": (1, 1), "right": 0},
    "causal, fewer queries": {"queries": 5, "keys": 40, "right": 0},
    "causal, rows that see nothing": {"queries": 40, "keys": 3, "right": 0},
    "causal from the top left": {"queries": 9, "right": 0, "top_left": True},
    "window": {"queries": 100, "keys": 130, "heads": (1, 1), "left": 70, "right": 5},
    "length 1": {"queries": 1, "keys": 1, "right": 0},
    "grouped heads, odd sizes": {"heads": (4, 2), "sizes": (19, 7)},
    "soft cap": {"softcap": 1.5},
    "dropout": {"batch": 2, "heads": (2, 1), "dropout": 0.3},
    "non-contiguous": {"layout": {"order": (3, 0, 2, 1), "gap": 2}},
    "float16": {"dtype": torch.float16, "queries": 150, "keys": 140, "heads": (1, 1), "right": 0},
}


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    monkeypatch.setattr(blockwise, "BLOCK_SCORES", 1)


@pytest.mark.parametrize("implementation", GENERAL)
@pytest.mark.parametrize("case", CASES)
def test_dense(conforms, draw, implementation, case):
    conforms(ATTENTION, implementation, make(draw, **CASES[case]), QKV, side_stream=case == "ordinary")


@pytest.mark.parametrize("implementation", GENERAL)
def test_bias_and_alibi(conforms, draw, implementation):
    bias = draw(1, 2, 9, 21)
    bias[0, 0, 3] = bias[0, 1, :, :17] = -torch.inf
    a = make(draw, batch=2, queries=9, bias=bias, alibi=draw(2, 2).abs(), right=2)
    conforms(ATTENTION, implementation, a, QKV)


@pytest.mark.parametrize("shape", [(2, 2, 21, 21), (1, 2, 1, 21), (2, 1, 21, 1)], ids=str)
def test_learned_bias(conforms, draw, shape):
    conforms(ATTENTION, None, make(draw, batch=2, bias=draw(*shape), with_lse=False), (*QKV, "bias"))


@pytest.mark.parametrize("implementation", GENERAL)
def test_sequences_of_varying_length(conforms, draw, device, implementation):
    places = bounds(device, "q", [3, 0, 37, 4]) | bounds(device, "k", [9, 2, 35, 0])
    a = make(draw, 1, 47, 50, (2, 1), right=0, dropout=0.2, alibi=draw(4, 2).abs(), longest_q=1, longest_k=1, **places)
    conforms(ATTENTION, implementation, a, QKV)


@pytest.mark.parametrize(
    ("q_edges", "k_edges", "options"),
    [
        ([0, 3, 3, 40], [0, 9, 11, 44], {"right": 0}),
        ([18, 19, 21], [2, 2, 7], {"left": 3, "softcap": 2.0, "longest_q": 1, "longest_k": 1}),
    ],
    ids=["all tokens", "tokens of no sequence"],
)
def test_packed(conforms, draw, device, q_edges, k_edges, options, monkeypatch):
    monkeypatch.setattr(torch, "empty_like", lambda tensor, **where: torch.full_like(tensor, torch.nan, **where))
    monkeypatch.setattr(packed, "allocate", lambda p, empty=packed.allocate: [t.fill_(torch.nan) for t in empty(p)])
    q, (k, v) = draw(40, 2, 24, order=(1, 0, 2)), draw(44, 2, 1, 24).unbind(1)
    edges = (torch.tensor(each, dtype=torch.int32, device=device) for each in (q_edges, k_edges))
    p = packed.Packed(q, k, v, *edges, 0.3, **options)
    conforms(packed.PACKED_ATTENTION, "triton", p, QKV, call=lambda p: packed.PACKED_ATTENTION(p)[:1])
    with pytest.raises(ContractError, match="one device"):
        packed.PACKED_ATTENTION(p._replace(k_edges=p.k_edges.cpu()))


def test_the_packed_shortcut_gives_way_to_the_users_choice(draw, device, monkeypatch):
    monkeypatch.setattr(packed, "compiles_triton", lambda device: True)
    p = packed.Packed(*draw(3, 4, 1, 8), *[torch.tensor([0, 4], device=device)] * 2)
    assert packed.is_shortcut(p)
    assert not packed.is_shortcut(p._replace(v=p.v.half()))
    with ATTENTION.using("blockwise"):
        assert not packed.is_shortcut(p)
    monkeypatch.setattr(ATTENTION, "implementations", ATTENTION.implementations)
    ATTENTION.register("mine", blockwise.forward)
    assert not packed.is_shortcut(p)


@pytest.mark.parametrize("implementation", GENERAL)
def test_paged_keys(conforms, draw, device, implementation):
    pages, begin, end = (
        torch.tensor(v, dtype=torch.int32, device=device) for v in ([[4, 0, 2], [1, 3, 3]], [2, 0], [19, 8])
    )
    a = make(draw, batch=5, queries=3, keys=7, right=0, pages=pages, k_begin=begin, k_end=end)
    conforms(ATTENTION, implementation, a._replace(q=a.q[:2]))
    with ATTENTION.using(implementation):
        out = attention(a._replace(q=a.q[:2].requires_grad_()))[0]
    with pytest.raises(UnsupportedError, match="no gradient"):
        out.sum().backward()


@pytest.mark.parametrize(
    "options", [{"right": 0}, {"left": 40, "right": 0, "softcap": 2.0}, {"top_left": True, "right": 50}], ids=str
)
def test_few_queries_share_out_their_keys(conforms, draw, device, options, monkeypatch):
    from xpuify.ops.kernels import attention as launcher

    monkeypatch.setattr(launcher, "SHORTEST_SPLIT", 40)
    pages, begin, end = (torch.tensor(v, device=device) for v in ([[1, 0, 2], [2, 2, 2]], [5, 3], [119, 3]))
    a = make(draw, 3, 2, 40, (2, 1), (16, 20), alibi=draw(1, 2).abs() / 9, k_begin=begin, k_end=end, **options)
    a = a._replace(q=a.q[:2], pages=pages)
    assert [each.programs for each in launcher._plan_forward(a).passes] == [3, 2]
    conforms(ATTENTION, "triton", a)


@pytest.mark.parametrize("empty", ["batch", "queries", "keys"])
def test_empty(conforms, draw, empty):
    conforms(ATTENTION, None, make(draw, right=0, with_lse=False, **{empty: 0}), QKV)


@pytest.mark.parametrize(
    "options",
    [{}, {"right": 0}, {"queries": 1, "right": 0}, {"heads": (4, 2)}, {"left": 20, "right": 30}, {"queries": 9}],
    ids=str,
)
def test_sdpa_is_chosen_where_it_keeps_the_contract(conforms, draw, options):
    calls = []
    stop = listen(calls.append)
    conforms(ATTENTION, None, make(draw, 2, sizes=(64, 64), dtype=torch.bfloat16, with_lse=False, **options), QKV)
    stop()
    assert {call.implementation for call in calls} == {"sdpa"}


@settings(max_examples=60, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.integers(1, 6), st.integers(1, 6), st.integers(-1, 6), st.integers(-1, 6), st.booleans())
def test_whichever_is_chosen_is_right(conforms, draw, queries, keys, left, right, top_left):
    a = make(draw, 1, queries, keys, left=left, right=right, top_left=top_left, with_lse=False)
    conforms(ATTENTION, None, a)


def test_a_fully_masked_row_gives_zeros_in_inference_too(conforms, draw):
    bias = draw(1, 2, 24, 24)
    bias[:, :, 5] = -torch.inf
    conforms(ATTENTION, None, make(draw, queries=24, keys=24, bias=bias, with_lse=False))


class LargestTensor(TorchDispatchMode):
    elements = 0

    def __torch_dispatch__(self, function, types, args=(), kwargs=None):
        result = function(*args, **kwargs or {})
        if isinstance(result, torch.Tensor):
            self.elements = max(self.elements, result.numel())
        return result


@pytest.mark.parametrize("options", [{}, {"dropout": 0.1}, {"right": 0, "keys": 300}], ids=str)
def test_training_memory_is_linear_in_length(draw, options):
    a = make(draw, **{"queries": 256, "keys": 256, "heads": (1, 1), "with_lse": False, **options})
    with LargestTensor() as largest:
        attention(a._replace(q=a.q.requires_grad_()))[0].sum().backward()
    assert largest.elements <= 300 * 16


def test_dropout_is_fair_and_follows_the_seed(draw):
    place = torch.arange(128)
    mask = kept(torch.tensor([1]), place[:8, None, None], place[:, None], place, 0.25).double() - 0.75
    assert abs(mask.mean()) < 0.005
    assert all(abs((mask * mask.roll(1, axis)).mean()) < 0.002 for axis in range(3))

    a = make(draw, dropout=0.5)._replace(seed=None)
    first, second, other = (torch.manual_seed(seed) and attention(a)[0] for seed in (1, 1, 2))
    assert torch.equal(first, second)
    assert not torch.equal(first, other)


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float32], ids=str)
def test_autocast_leaves_a_chosen_dtype_alone(draw, device, dtype):
    q = draw(1, 4, 2, 8, dtype=dtype)
    a = Attention(q, q, q * 1e6)  # Too large for float16.
    with torch.autocast(device.type, torch.float16):
        out = attention(a)[0]
    assert out.dtype == dtype
    assert torch.equal(out, attention(a)[0])


def test_autocast_settles_mixed_inputs_and_nothing_else(draw, device, close):
    a = make(draw, softcap=5.0)
    a = a._replace(v=a.v.bfloat16())
    with torch.autocast(device.type, torch.bfloat16):
        out, lse = attention(a)
    rounded = a._replace(q=a.q.bfloat16(), k=a.k.bfloat16(), v=a.v.bfloat16())
    assert out.dtype == torch.bfloat16
    close(lse, ATTENTION.reference(rounded)[1])


def test_wrong_arguments_are_named(draw):
    with pytest.raises(ContractError, match="k's heads divide q's"):
        attention(make(draw, heads=(3, 2)))
    with pytest.raises(ContractError, match="share a dtype"):
        attention(make(draw)._replace(v=draw(1, 21, 2, 16, dtype=torch.float16)))
    with pytest.raises(ContractError, match="bias must have shape"):
        attention(make(draw, bias=draw(1, 2, 21, 20)))

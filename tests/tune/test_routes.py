"""Choosing between a translated package and its substitute. A module of plain torch stands for the translated one."""

import sys
from types import ModuleType, SimpleNamespace

import pytest
import torch

from xpuify import tunings
from xpuify.ops import profile, routes, tuned
from xpuify.ops.packages import selective_scan_cuda as substitute
from xpuify.tune import operations, worker
from xpuify.tune.operations import measuring

NAME = "selective_scan_cuda"


@pytest.fixture
def translated(monkeypatch):
    """Like the real one, its backward pass needs the scratch of its own forward pass."""
    module = ModuleType(NAME)
    module.__file__, module.calls, module.scale = "/somewhere/selective_scan_cuda.so", 0, 1.0

    def fwd(*arguments):
        module.calls += 1
        out, states = substitute.fwd(*arguments)
        return [out, states.repeat(1, 1, 2, 1)]

    def bwd(*arguments):
        module.calls += 1
        assert arguments[9].shape[2] == 2
        du, *others = substitute.bwd(*arguments)
        return [module.scale * du, *others]

    module.fwd, module.bwd = fwd, bwd
    monkeypatch.setitem(sys.modules, NAME, module)
    monkeypatch.setattr(tuned, "table", tuned.Table())
    monkeypatch.setattr(profile, "_tallies", {})
    routes.attach.cache_clear()
    routes.attach(NAME)
    return module


def step(module, time):
    draw = torch.Generator().manual_seed(0)
    u, delta, dout = torch.rand(3, 1, 2, time, generator=draw)
    inputs = u, delta, -torch.ones(2, 4), *torch.rand(2, 1, 1, 4, time, generator=draw), None, None, None
    out, scratch = module.fwd(*inputs, True)
    return out, module.bwd(*inputs, dout, scratch, None, None, True, False)[0]


def tune(module, folder, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(profile, "FOLDER", str(folder))
        step(module, 6)
    monkeypatch.setattr(measuring, "timer", lambda *_: lambda fast=bool(tuned.table.operations): 2 - fast)
    candidates = operations.read(folder, SimpleNamespace(call=lambda job: job.args[0]))
    (calls,) = (each for each in candidates if each.finding.kind == "route")
    finding = worker.tune(calls, "", 600, {}, lambda choice: None)
    tunings.update([finding.tuning])
    tuned.table, module.calls = tuned.Table(tunings.load()), 0
    return finding


def test_a_faster_substitute_takes_both_passes_of_its_class_only(translated, tmp_path, monkeypatch):
    expected = step(translated, 7)
    finding = tune(translated, tmp_path, monkeypatch)
    assert (finding.name, finding.calls) == (f"{NAME} (forward and backward)", 1)
    assert finding.outcome.winner == "implementation=substituted"
    torch.testing.assert_close(step(translated, 7), expected)
    assert translated.calls == 0
    step(translated, 9)
    assert translated.calls == 2


def test_a_substitute_whose_gradient_differs_is_not_chosen(translated, tmp_path, monkeypatch):
    translated.scale = 1.01
    assert tune(translated, tmp_path, monkeypatch).outcome.rejected == {
        "implementation=substituted": "its result differs"
    }
    step(translated, 6)
    assert translated.calls == 2


def test_run_watches_every_routed_module():
    assert set(tunings.ROUTED_MODULES) == set(routes.ROUTES)

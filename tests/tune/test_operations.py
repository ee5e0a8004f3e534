import json
import os
import subprocess
import sys
from pathlib import Path

import pytest
import torch

from xpuify import tunings
from xpuify.ops import tuned
from xpuify.ops.attention import ATTENTION, Attention
from xpuify.ops.causal_conv1d import Conv
from xpuify.ops.kernels import tiles
from xpuify.ops.listeners import listen
from xpuify.tune.operations.measuring import agree
from xpuify.tunings import Tuning

DATA = Path(__file__).with_name("data")
CPU = torch.device("cpu")


def store_for(monkeypatch, name, arguments, choice, passes=tuned.FORWARD, **changes):
    tuning = Tuning("operation", *tuned.identity(CPU), name, passes, tuned.shape_class(arguments), "2.00", choice)
    monkeypatch.setattr(tuned, "table", tuned.Table([tuning._replace(**changes)]))


def attention(length, **options):
    return Attention(*torch.randn(3, 1, length, 2, 16), **options)


def implementation_of(arguments):
    calls = []
    stop = listen(calls.append)
    ATTENTION(arguments)
    stop()
    return calls[0].implementation


def test_a_python_program_is_tuned_and_run_uses_the_winner(xpuify, tmp_path):
    library = tmp_path / "double.so"
    assert xpuify("cc", "-shared", "-Xcompiler=-fPIC", DATA / "double.cu", "-o", library).returncode == 0
    done = xpuify("tune", "--top", "2", "--json", tmp_path / "out.json", DATA / "train.py", library)
    assert done.returncode == 0, done.stderr
    found = {each["kind"]: each for each in json.loads((tmp_path / "out.json").read_text())["findings"]}
    assert (found["operation"]["name"], found["operation"]["calls"]) == ("attention (forward and backward)", 2)
    outcome = found["operation"]["outcome"]
    assert outcome["default"] == "implementation=slow"
    assert outcome["rejected"] == {"implementation=wrong": "its result differs"}
    assert "implementation=blockwise" in outcome["ratios"]
    assert found["kernel"]["outcome"]["ratios"]

    tunings.update([Tuning(**found["operation"]["tuning"])._replace(choice="implementation=blockwise")])
    again = xpuify("run", "--strict", DATA / "train.py", library)
    assert again.stdout == done.stdout
    assert "attention by blockwise x2" in again.stderr
    assert "tuned: attention runs with implementation=blockwise, for q float32[1,32,2,16*]" in again.stderr


def test_a_choice_holds_for_its_class_of_shapes_and_its_passes(monkeypatch):
    default = implementation_of(attention(20))
    assert default != "blockwise"
    store_for(monkeypatch, "attention", attention(20), "implementation=blockwise")
    assert implementation_of(attention(17)) == implementation_of(attention(32)) == "blockwise"
    assert implementation_of(attention(33)) == implementation_of(attention(20, right=0)) == default
    learning = attention(20)
    assert implementation_of(learning._replace(q=learning.q.requires_grad_())) == default


def test_a_choice_never_overrides_what_an_implementation_accepts(monkeypatch):
    capped = attention(20, softcap=2.0)
    store_for(monkeypatch, "attention", capped, "implementation=sdpa")
    assert implementation_of(capped) == "blockwise"


@pytest.mark.parametrize(("change", "is_told"), [({"software": "torch 1.0"}, True), ({"device": "A card"}, False)])
def test_a_choice_for_other_software_or_another_device_is_not_used(monkeypatch, capsys, change, is_told):
    store_for(monkeypatch, "attention", attention(20), "implementation=blockwise", **change)
    assert implementation_of(attention(20)) != "blockwise"
    assert ("set aside" in capsys.readouterr().err) == is_told


def test_tiles_change_for_one_class_of_shapes(monkeypatch):
    short, long = (Conv(torch.zeros(1, 8, time), torch.zeros(8, 4)) for time in (64, 65))
    store_for(monkeypatch, "causal_conv1d", short, "conv_forward.warps=2 implementation=triton")
    usual = tiles.of(CPU)
    assert tiles.of(CPU, short) == usual._replace(conv_forward=usual.conv_forward._replace(warps=2))
    assert tiles.of(CPU, long) == usual


def test_choices_for_one_class_neither_hide_nor_mix_with_each_other():
    conv = Conv(torch.zeros(1, 8, 64), torch.zeros(8, 4))
    rows = [
        ("causal_conv1d", tuned.FORWARD, "conv_forward.strips=512 implementation=triton"),
        ("causal_conv1d", tuned.BOTH, "conv_backward.warps=2 conv_forward.steps=16 implementation=triton"),
        ("causal_conv1d.cpp_functions", tuned.FORWARD, "implementation=substituted"),
    ]
    table = tuned.Table(
        Tuning("operation", *tuned.identity(CPU), name, passes, tuned.shape_class(conv), "2.00", choice)
        for name, passes, choice in rows
    )
    assert [table.use(name, conv, passes) for name, passes, _ in rows] == ["triton", "triton", "substituted"]
    assert table.tiles(conv) == "conv_forward.steps=16 conv_backward.warps=2"


def test_the_tiles_that_a_call_uses_are_tried_and_the_winner_is_launched(tmp_path):
    command = [sys.executable, DATA / "tune_tiles.py", tmp_path]
    done = subprocess.run(command, env=os.environ | {"TRITON_INTERPRET": "1"}, capture_output=True, text=True)
    assert done.stdout.splitlines() == [
        "['forward: CHANNELS=32 ROWS=4 STEPS=4 num_warps=4']",
        "conv_forward.steps=16 implementation=triton",
        "{}",
        "['conv_forward']",
        "16 4",
    ], done.stderr


def test_only_tiles_that_the_kernels_allow_are_offered():
    assert tiles.alternatives(CPU, "selective_scan")["scan_forward.steps"] == ["", "8", "16"]
    assert tiles.alternatives(CPU, "attention")["attention_64.forward.keys"] == ["", "64", "16", "128"]
    assert tiles.alternatives(CPU, "norm") == {}


def test_rounding_agrees_and_faults_do_not():
    exact = torch.cat([torch.linspace(-1, 1, 100), torch.tensor([-torch.inf])])
    assert agree([exact * (1 + 1e-6)], [exact], [])
    assert agree([exact * 1.005], [exact], [exact.bfloat16()])
    for wrong in exact * 1.005, exact.double(), exact.nan_to_num(), exact.index_fill(0, torch.tensor(3), torch.nan):
        assert not agree([wrong], [exact], [])

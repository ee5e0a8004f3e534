import sys
from concurrent.futures import ThreadPoolExecutor
from types import SimpleNamespace

import pytest

from xpuify import rehearsal
from xpuify.errors import InputError, XpuifyError
from xpuify.rehearsal import build


@pytest.fixture
def torch_stand_in(monkeypatch, tmp_path):
    """As much of torch as building asks for, and an empty cache."""
    torch = SimpleNamespace(
        __version__="2.13.0+cpu",
        __file__=str(tmp_path / "__init__.py"),
        version=SimpleNamespace(git_version="0", cuda=None),
        _C=SimpleNamespace(_has_xpu=False),
    )
    monkeypatch.setitem(sys.modules, "torch", torch)
    monkeypatch.setenv("XPUIFY_CACHE_DIR", str(tmp_path / "cache"))
    return torch


@pytest.mark.parametrize("devices", [0, -1, 65])
def test_an_impossible_number_of_devices(devices):
    with pytest.raises(InputError, match="choose from 1 to 64"):
        rehearsal.enable(devices=devices)


def test_without_torch(monkeypatch):
    monkeypatch.setitem(sys.modules, "torch", None)
    with pytest.raises(XpuifyError, match=r"needs PyTorch.*pip install"):
        rehearsal.enable()


@pytest.mark.parametrize("version", ["2.4.1+cu121", "3.0.0a0+git1234"])
def test_an_unsupported_torch(torch_stand_in, version):
    torch_stand_in.__version__ = version
    with pytest.raises(XpuifyError, match=r"works with torch 2\.11 to 2\.14, and this is"):
        rehearsal.enable()


def test_a_real_xpu_build(torch_stand_in):
    torch_stand_in._C._has_xpu = True
    with pytest.raises(XpuifyError, match="has a real XPU back end"):
        rehearsal.enable()


def test_without_a_compiler(torch_stand_in, monkeypatch):
    monkeypatch.setenv("CXX", "no-such-compiler")
    with pytest.raises(XpuifyError, match=r"'no-such-compiler' was not found.*apt install g\+\+"):
        build.library()


def test_a_failed_build_keeps_its_log_and_nothing_else(torch_stand_in, tmp_path):
    with pytest.raises(XpuifyError, match="could not build the rehearsal device") as failure:
        build.library()
    [log] = (tmp_path / "cache" / "rehearsal").glob("*.log")
    assert str(log) in str(failure.value)
    assert "CUDAHooksInterface.h" in log.read_text()
    assert not any(path.is_dir() for path in log.parent.iterdir())


def test_concurrent_first_runs_build_once_for_each_torch(torch_stand_in, monkeypatch, tmp_path):
    compiler = tmp_path / "slow compiler"
    compiler.write_text(f'#!/bin/sh\necho >> "{tmp_path}/runs"\nsleep 0.3\nfor out; do :; done\necho whole > "$out"\n')
    compiler.chmod(0o755)
    monkeypatch.setenv("CXX", f"'{compiler}'")
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(lambda _: build.library().read_text(), range(4))) == ["whole\n"] * 4
    assert (tmp_path / "runs").read_text() == "\n"

    torch_stand_in.__version__ = "2.14.1"
    build.library()
    assert (tmp_path / "runs").read_text() == "\n\n"


LATE_START = """\
import pytest, torch, triton
from xpuify import rehearsal
from xpuify.errors import InputError

torch.ones(1, requires_grad=True).sum().backward()
assert torch.accelerator.current_accelerator(check_available=True) != torch.device("xpu")
torch.manual_seed(7)

assert rehearsal.enable("max1550") == rehearsal.enable() == rehearsal.setup()
assert (torch.accelerator.device_count(), torch.xpu.initial_seed()) == (2, 7)
weight = torch.ones(1, device="xpu:1", requires_grad=True)
(weight * 3).backward()
assert weight.grad.item() == 3
assert triton.runtime.driver.active.get_current_target().backend == "xpu"
with pytest.warns(rehearsal.RehearsalWarning, match="aten::linalg_qr runs on the CPU"):
    torch.linalg.qr(weight[None])
with pytest.raises(InputError, match="already rehearses on 2 x Intel Data Center GPU Max 1550"):
    rehearsal.enable("b580")
"""


def test_enabling_in_a_process_that_has_used_torch(python):
    result = python("-c", LATE_START)
    assert result.returncode == 0, result.stderr

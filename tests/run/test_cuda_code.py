"""CUDA-only programs on the rehearsal device."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

DATA = Path(__file__).parent / "data"


def python(*arguments, **options):
    environment = {**os.environ, "XPUIFY_DEVICE": "rehearsal"}
    return subprocess.run([sys.executable, *arguments], capture_output=True, text=True, env=environment, **options)


def test_a_cuda_test_suite(rehearse):
    options = "-q", "-p", "no:cacheprovider", "-c", os.devnull, "--confcutdir=.", "--rootdir=."
    result = rehearse("-m", "pytest", *options, cwd=DATA / "cuda_suite", env={"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"})
    assert result.returncode == 0, result.stdout + result.stderr
    answered = {each["operation"] for each in result.ledger["stand_ins"]}
    assert {"torch.version.cuda", "torch.cuda.get_device_capability()", "device type", "'cuda'"} <= answered


def test_two_ranks_share_one_ledger(rehearse):
    torchrun = "-m", "torch.distributed.run", "--standalone", "--local-addr=127.0.0.1", "--nproc-per-node=2"
    result = rehearse(*torchrun, DATA / "ranks.py", "nccl")
    assert sorted(line for line in result.stdout.split("\n") if "Gloo" not in line) == ["", "xpu:0", "xpu:1"], (
        result.stderr
    )
    assert result.ledger["device"]["count"] == 2
    assert [(each["operation"], each["count"]) for each in result.ledger["fallbacks"]] == [("aten::_linalg_svd", 2)]
    assert result.stderr.count("xpuify: rehearsal of") == 1


def test_spawned_processes_and_workers(rehearse, project):
    script = """
import torch

class Flags(torch.utils.data.Dataset):
    def __len__(self): return 1
    def __getitem__(self, index): return torch.cuda.is_available()

def work(rank):
    print(torch.ones(1, device="cuda").device)

if __name__ == "__main__":
    print(*torch.utils.data.DataLoader(Flags(), num_workers=1), flush=True)
    torch.multiprocessing.spawn(work)
"""
    result = rehearse(project({"main.py": script}) / "main.py")
    assert result.stdout == "tensor([True])\nxpu:0\n", result.stderr


def test_dependencies_are_redirected_unless_they_support_xpu(rehearse, project):
    ask = "import torch\nSEEN = torch.cuda.is_available()\n"
    knows = ask + "def has_intel():\n    return torch.xpu.is_available()\n"
    libraries = {"cuda_only": ask, "peft": ask, "knows": knows, "left": ask, "kernels": ask}
    script = """
import torch
import cuda_only, peft, knows, left, kernels, flash_attn
print(cuda_only.SEEN, peft.SEEN, knows.SEEN, left.SEEN, kernels.SEEN)
if torch.cuda.is_available():
    print("CUDA's branch")
elif torch.xpu.is_available():
    print("XPU's branch")
flash_attn.flash_attn_func(*torch.ones(3, 1, 4, 1, 8).half().cuda())
"""
    root = project(
        {"main.py": script, **{f"site-packages/{name}/__init__.py": text for name, text in libraries.items()}}
    )
    result = rehearse("--leave", "left", root / "main.py", env={"PYTHONPATH": str(root / "site-packages")})
    assert result.stdout == "True False False False False\nXPU's branch\n", result.stderr
    assert [each["operation"] for each in result.ledger["substitutes"]] == ["attention"]


FALLS_BACK = "import torch\nx = torch.eye(2).cuda()\nfor _ in range(3):\n    torch.linalg.svd(x)\n"


def test_ledger_and_profile(rehearse, project):
    root = project({"main.py": FALLS_BACK + "x @ x\n"})
    result = rehearse("--profile", "main.py", cwd=root)
    assert result.stdout == "" and "no tensor" not in result.stderr
    assert "aten::_linalg_svd" in result.stderr and "(x3 at main.py:4)" in result.stderr
    assert [(each["line"], each["rule"]) for each in result.ledger["redirected"]] == [(2, "cuda-method")]
    assert {each["operation"]: each["count"] for each in result.ledger["profile"]}["aten::mm"] == 1
    assert "aten::mm" in (root / "xpuify-trace.json").read_text()


def test_a_program_that_stays_on_the_cpu_is_pointed_out(rehearse, project):
    result = rehearse("main.py", cwd=project({"main.py": "import torch\ntorch.ones(1)\n"}))
    assert "no tensor was put on the device" in result.stderr


def test_pytest_may_rewrite_xpuify_itself(rehearse, project):
    files = {"early.py": "import pytest\npytest.register_assert_rewrite('xpuify')\n", "test_a.py": "def test(): pass\n"}
    result = rehearse("-m", "pytest", "-q", "-p", "early", cwd=project(files))
    assert "1 passed" in result.stdout, result.stderr


def test_strict(rehearse, project):
    script = FALLS_BACK.replace("for _ in range(3):", "try:") + "except Exception:\n    pass\n"
    result = rehearse("--strict", "main.py", cwd=project({"main.py": script}))
    assert result.returncode == 1 and "main.py:4: aten::_linalg_svd" in result.stderr


def test_no_redirect_supplies_only_the_device(rehearse, project):
    script = "import torch\nprint(torch.ones(1).xpu().device, torch.cuda.is_available())\ntorch.ones(1).cuda()\n"
    result = rehearse("--no-redirect", "--gpu", "a770", "main.py", cwd=project({"main.py": script}))
    assert (result.returncode, result.stdout) == (1, "xpu:0 False\n")
    assert result.ledger["device"]["name"] == "Intel Arc A770"


def test_enable_covers_its_caller_and_later_imports(project):
    script = """
import xpuify; xpuify.enable(); import torch
import model
print(torch.ones(1, device="cuda").device, model.HAS_GPU)
raise SystemExit(7)
"""
    root = project({"main.py": script, "model.py": "import torch\nHAS_GPU = torch.cuda.is_available()\n"})
    for arguments in ["main.py"], ["-c", script]:
        result = python(*arguments, cwd=root)
        assert (result.returncode, result.stdout) == (7, "xpu:0 True\n"), result.stderr
        assert result.stderr.count("xpuify: rehearsal of") == 1


def test_enable_refuses_code_that_it_came_too_late_for(project):
    script = "import torch, xpuify\ndef main():\n    return torch.cuda.is_available()\nxpuify.enable()\nmain()\n"
    assert "main.py:3 uses CUDA" in python("main.py", cwd=project({"main.py": script})).stderr


def test_notebook(tmp_path):
    cells = [
        "%load_ext xpuify",
        "import torch",
        "torch.ones(1, device='cuda').is_cuda",
        "torch.cuda.cudart()",
        "%xpuify",
    ]
    script = f"""
from IPython.core.interactiveshell import InteractiveShell
shell = InteractiveShell.instance(colors="nocolor", ipython_dir={str(tmp_path)!r})
for cell in {cells!r}:
    shell.run_cell(cell, store_history=True)
"""
    shown = python("-c", script).stdout
    assert "Out[3]: True" in shown and "----> 1 torch.cuda.cudart()" in shown and "redirected 3 places" in shown


@pytest.mark.parametrize("named", [False, True])
def test_the_real_card_path(named, tmp_path):
    """With the rehearsal device in the card's place, and torch-xpu-ops' own warning."""
    (tmp_path / "nvidia0").touch()
    for slot in range(3):
        (folder := tmp_path / f"sys/bus/pci/devices/{slot}").mkdir(parents=True)
        for name, value in {"vendor": "0x8086", "class": "0x030000", "device": "0xe20b"}.items():
            (folder / name).write_text(value)
    script = f"""
import os, pathlib, warnings, torch
from xpuify import rehearsal
from xpuify.run import Settings, card, ledger

rehearsal.enable("140v")
torch.xpu._initialized = False
card.NVIDIA_GPU, card.SYSTEM_ROOT = map(pathlib.Path, {[str(tmp_path / "nvidia0"), str(tmp_path)]!r})
settings = Settings({"xpu" if named else None!r})
ledger.join(settings)
card.before_torch(settings)
card.after_torch(settings)
os.environ["CUDA_VISIBLE_DEVICES"] = "-1"
print(torch.xpu.is_available())
os.environ["CUDA_VISIBLE_DEVICES"] = "1, 2, 3, 0"
torch.xpu.init()
print(os.environ["ZE_AFFINITY_MASK"], os.environ["PYTORCH_DEBUG_XPU_FALLBACK"])
warnings.simplefilter("ignore")
for _ in range(2):
    warnings.warn("The operator 'aten::linalg_qr.out on the XPU backend is falling back to run on the CPU.")
torch.ops.aten.linalg_eig.default(torch.eye(2, device="xpu"))
"""
    result = python("-c", script)
    if named:
        assert "cpu-fallback: aten::linalg_eig runs on the CPU (x1 at <string>:21)" in result.stderr
        assert result.stdout == "False\n1,2 1\n", result.stderr
        assert "cpu-fallback: aten::linalg_qr runs on the CPU (x2 at <string>:20)" in result.stderr
    else:
        assert result.returncode == 1 and "integrated GPU" in result.stderr and "--device xpu" in result.stderr

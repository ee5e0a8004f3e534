"""Each next step works when it is pasted."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from xpuify import api

TRAIN = "import torch\nx = torch.ones(1).cuda()\n"
KERNEL = '#include <cstdio>\n__global__ void k() { printf("ran\\n"); }\nint main() { k<<<1, 1>>>(); cudaDeviceSynchronize(); }\n'


def commands(target):
    return [step.command for step in api.assess(target).next_steps if step.command]


def paste(command, folder):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = {**os.environ, "PATH": path, "XPUIFY_DEVICE": "rehearsal"}
    done = subprocess.run(["bash", "-c", command], cwd=folder, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize(
    ("readme", "program"),
    [
        ("$ python fit.py -i 'my data.txt'  # first\npython fit.py --resume", "fit.py -i 'my data.txt'"),
        ("python fetch.py --all\n  CUDA_VISIBLE_DEVICES=0 python3 -u ./fit.py \\\r\n  --lr 1 > log", "fit.py --lr 1"),
        ("python fit.py --data <DIR>\npython fit.py --demo 2>&1 | tee log", "fit.py --demo"),
        ("python fit.py --data $DATA", "fit.py"),
        ("python fit.py --token hf_abcdefghijklmnopqrstuvwxyzABCDEFGH", "fit.py"),
        ("python fit.py 'a; touch b' && rm -r c", "fit.py 'a; touch b'"),
        ("python fit.py --help\npython fit.py --lr 1; ls", "fit.py --lr 1"),
        ("python fit.py --sep ';' --colour a#b|tee log", "fit.py --sep ';' --colour 'a#b'"),
        ("python fit.py --data ~/data\npython fit.py DATA_PATH\npython fit.py --data=YOUR_DATA", "fit.py"),
        ("python absent.py\npython fit.py 'open", "train.py"),
        ("python fit.py --lr 1".encode("utf-16"), "fit.py --lr 1"),
    ],
)
def test_the_program_is_the_readmes(project, monkeypatch, readme, program):
    monkeypatch.chdir(project({"README.md": readme, "fit.py": TRAIN, "train.py": TRAIN, "fetch.py": "import os\n"}))
    assert f"xpuify run --device rehearsal {program}" in commands(".")


def test_the_steps_for_an_endless_script_lead_to_a_verified_run(project, monkeypatch):
    script = """import sys, torch
model = torch.nn.Linear(int(open(sys.argv[1]).read()), 1).cuda()
optimizer = torch.optim.SGD(model.parameters(), 0.1)
while True:
    model(torch.ones(2, 3, device="cuda")).square().sum().backward()
    optimizer.step()
    optimizer.zero_grad()
"""
    root = project({"-it's/README.md": "python go.py width.txt\n", "-it's/go.py": script, "-it's/width.txt": "3"})
    monkeypatch.chdir(root)
    port, record, check = (each for each in commands("-it's") if " port " in each or " verify " in each)
    assert "+++" in paste(port, root)
    paste(record, root)
    paste(check, root)
    assert (root / "-it's/reference-report/report.json").exists()


@pytest.mark.parametrize("nvcc", ["nvcc", "$(CUDA_PATH)/bin/nvcc"])
def test_the_step_for_a_makefile_builds_it(project, nvcc):
    root = project({"k.cu": KERNEL, "Makefile": f"CUDA_PATH = /nowhere/cuda\nk: k.cu\n\t{nvcc} k.cu -o k\n"})
    assert paste(f"{commands(root)[-1]} > /dev/null && {root}/k", root.parent) == "ran\n"


def test_a_torch_package_that_cmake_builds_goes_to_xpuify_build(project, monkeypatch):
    files = {"CMakeLists.txt": "project(k LANGUAGES CUDA)\n", "k.cu": f"#include <ATen/cuda/CUDAContext.h>\n{KERNEL}"}
    monkeypatch.chdir(project({**files, "pyproject.toml": '[build-system]\nrequires = ["scikit-build-core"]\n'}))
    assert commands(".")[-1] == "xpuify build . --install"


def test_the_recording_is_not_made_in_a_folder_of_the_projects(project, monkeypatch):
    monkeypatch.chdir(project({"train.py": TRAIN, "reference/model.py": "import torch\n"}))
    assert commands(".")[-1] == "xpuify verify check xpuify-reference --device rehearsal"


def extension(name, include):
    return {
        f"{name}/setup.py": f"from torch.utils.cpp_extension import CUDAExtension\nCUDAExtension('_{name}', ['k.cu'])\n",
        f"{name}/build.py": f"from torch.utils.cpp_extension import load\n_{name} = load('_{name}', ['k.cu'])\n",
        f"{name}/k.cu": f"#include <{include}>\n__global__ void k() {{}}\n",
        f"{name}/__init__.py": f"try:\n    import _{name}\nexcept ImportError:\n    from .build import _{name}\n",
    }


@pytest.mark.parametrize(("guard", "verdict"), [("if args.fast: ", "PARTIAL"), ("", "BLOCKED")])
def test_a_refused_extension_blocks_only_if_it_cannot_be_avoided(project, monkeypatch, guard, verdict):
    files = extension("rays", "cuda.h") | extension("fused", "cutlass/cutlass.h")
    monkeypatch.chdir(project({**files, "main.py": f"import rays\n{guard}import fused\n"}))
    assessment = api.assess(".")
    assert assessment.verdict == verdict
    if guard:
        assert "Leave out `fused/`: Keep `args.fast` false." in assessment.blockers[0].advice
        assert "xpuify build rays --install" in commands(".")

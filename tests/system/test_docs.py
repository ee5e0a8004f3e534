"""The manual's shell examples run as they are printed, in a small project that has each file which they name."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
TRAIN = """import torch
model = torch.nn.Linear(4, 1).cuda()
model(torch.ones(2, 4, device="cuda")).sum().backward()
"""
ATTEND = """from flash_attn import flash_attn_func
flash_attn_func(*torch.ones(3, 1, 8, 1, 16, device="cuda", dtype=torch.float16))
"""
SAXPY = "__global__ void k(float* x) { *x *= 2; }\nint main() { float* x; cudaMalloc(&x, 4); k<<<1, 1>>>(x); return cudaDeviceSynchronize(); }\n"
LLAMA = {"model_type": "llama", "hidden_size": 4096, "intermediate_size": 14336, "num_attention_heads": 32}
FILES = {
    "train.py": TRAIN,
    "train.sh": "python train.py\n",
    "tutorial.ipynb": json.dumps({"cells": [{"cell_type": "code", "source": TRAIN}]}),
    "saxpy.cu": SAXPY,
    "my_package/benchmark.py": TRAIN + ATTEND,
    "Makefile": "all:\n\t$(NVCC) saxpy.cu -o made\n",
    "CMakeLists.txt": "cmake_minimum_required(VERSION 3.18)\nproject(saxpy CUDA)\nadd_executable(saxpy saxpy.cu)\n",
    "Llama-3.1-8B/config.json": json.dumps({**LLAMA, "num_hidden_layers": 32, "vocab_size": 128256}),
    **dict.fromkeys(["requirements.txt", "requirements/train.txt", "path/to/project/requirements.txt"], "torch\n"),
}
_EXAMPLE = re.compile(r"(?m)^(?:\$ )?((?:XPUIFY_\w+=\w+ )?(?:xpuify [a-z]+\b(?!:)|\./|make NVCC|cmake -B|eval ).*)")
# These need an Intel GPU, a person's answers, or minutes; other tests have them.
_ELSEWHERE = re.compile(r"xpuify (doctor(?! --device)|explain *(#|$)|build \S+==)")


def examples(page):
    blocks = re.findall(r"(?ms)^```(?:sh|console)?\n(.*?)^```$|^```\w+\n.*?^```$", page.read_text())
    return [line for block in blocks for line in _EXAMPLE.findall(block) if not _ELSEWHERE.match(line)]


PAGES = [page for page in sorted(ROOT.glob("docs/*.md")) if page.stem != "rules" and examples(page)]


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_run(page, project):
    root = project({**FILES, "train.py": TRAIN + ATTEND * (page.stem == "tune")})
    (root / ".venv").symlink_to(sys.prefix)
    shutil.make_archive(root / "mamba_ssm-2.2.4", "gztar", ROOT / "examples/demo")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = {**os.environ, "PATH": path, "XPUIFY_DEVICE": "rehearsal", "XPUIFY_DATA_DIR": str(root / "stored")}
    for line in examples(page):
        line = line.replace("verify record", "verify record --device cpu")
        done = subprocess.run(["bash", "-o", "pipefail", "-c", line], cwd=root, env=environment, capture_output=True)
        assert done.returncode == 0, f"{line}\n{done.stderr.decode()}"

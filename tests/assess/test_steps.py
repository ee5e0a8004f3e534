"""Each next step works when it is pasted."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

from xpuify import api
from xpuify.install import declared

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
        ("python fit.py data/*.txt\npython fit.py --size 1280*720", "fit.py --size '1280*720'"),
        ("python absent.py\npython fit.py 'open", "train.py"),
        ("python fit.py --lr 1".encode("utf-16"), "fit.py --lr 1"),
    ],
)
def test_the_program_is_the_readmes(project, monkeypatch, readme, program):
    monkeypatch.chdir(project({"README.md": readme, "fit.py": TRAIN, "train.py": TRAIN, "fetch.py": "import os\n"}))
    assert f"xpuify run --device rehearsal {program}" in commands(".")


@pytest.mark.parametrize(
    ("option", "documented", "given"),
    [
        ("p.add_argument('--device', default='cpu')", "-n 1", "-n 1 --device cuda"),
        ("p.add_argument('-d', '--device', default='cuda')", "-d mps -n 1", "-d cuda -n 1"),
        ("p.add_argument('--device', default='cpu')", "--device=cpu", "--device cuda"),
        ("p.add_argument('--device', default='cpu')", "--device cuda:1", "--device cuda:1"),
        ("p.add_argument('--device', default='cpu', choices=['cpu', 'gpu'])", "", "--device gpu"),
        ("p.add_argument('--device', default='cpu', choices=['cpu', 'npu'])", "", ""),
        ("p.add_argument('--device', default='cuda' if has_one else 'cpu')", "", ""),
        ("p.add_argument('--device', default=0, type=int)", "", ""),
        ("p.add_argument('--use-cuda', action='store_true')", "", "--use-cuda"),
        ("p.add_argument('--cuda', action='store_true')", "--cuda", "--cuda"),
        ("p.add_argument('--cuda', action='store_false')", "", ""),
        ("p.add_argument('--gpu', type=int)", "", ""),
        ("p.add_argument('--no-cuda', action='store_true')", "--no-cuda -n 1", "-n 1"),
        ("click.option('--cuda', is_flag=True)", "", "--cuda"),
        ("p.add_subparsers().add_parser('a').add_argument('--device', default='cpu')", "b", "b"),
    ],
)
@pytest.mark.parametrize("where", ["fit.py", "opts.py"])
def test_the_program_is_told_to_use_the_gpu(project, monkeypatch, option, documented, given, where):
    files = {"README.md": f"python fit.py {documented}", "fit.py": f"import opts\n{TRAIN}", "opts.py": ""}
    monkeypatch.chdir(project(files | {where: f"{files[where]}{option}\n"}))
    assert f"xpuify run --device rehearsal fit.py {given}".strip() in commands(".")


@pytest.mark.parametrize(
    ("readme", "remark"),
    [
        ("", "Add what it requires: `data`, `--size`."),
        ("python fit.py data/fox --size=0.5 --out runs/a", "The project does not hold `data/fox`."),
        ("python fit.py README.md --size 1 --model Qwen/Qwen3-8B", "The arguments are the README's."),
    ],
)
def test_the_step_says_what_the_program_lacks(project, readme, remark):
    options = (
        "p.add_argument('data')\np.add_argument('-s', '--size', required=True)\np.add_argument('more', nargs='*')\n"
    )
    steps = api.assess(project({"README.md": readme, "fit.py": TRAIN + options})).next_steps
    assert next(step.purpose for step in steps if "xpuify run" in step.command).endswith(remark)


@pytest.mark.parametrize(
    ("readme", "command"),
    [
        ("$ cd gans/first/\r\n$ python3 gan.py", "(cd gans/first && xpuify run --device rehearsal gan.py)"),
        ("cd clone/gans && python first/gan.py -n 1", "(cd gans && xpuify run --device rehearsal first/gan.py -n 1)"),
        ("cd clone\npip install .\n\npython gans/first/gan.py", "xpuify run --device rehearsal gans/first/gan.py"),
    ],
)
def test_the_program_starts_where_the_readme_starts_it(project, monkeypatch, readme, command):
    monkeypatch.chdir(project({"README.md": readme, "gans/first/gan.py": TRAIN}))
    assert command in commands(".")


def test_the_data_is_prepared_first(project, monkeypatch):
    readme = "python data/prepare.py --small\npython fit.py\npython data/prepare.py --large\n"
    monkeypatch.chdir(project({"README.md": readme, "fit.py": TRAIN, "data/prepare.py": "import os\n"}))
    assert commands(".")[2:4] == ["python data/prepare.py --small", "xpuify run --device rehearsal fit.py"]


@pytest.mark.parametrize(
    ("files", "command"),
    [
        (
            {"a.sh": "# vllm serve old/one\nvllm serve Qwen/Qwen3-8B", "README.md": "vllm serve b/c"},
            "Qwen/Qwen3-8B --gpu b70",
        ),
        (
            {"a.sh": "sglang serve \\\n  --model-path ${M:-Qwen/Qwen2.5-7B}"},
            "Qwen/Qwen2.5-7B --gpu b70 --engine sglang",
        ),
        (
            {"compose.yaml": "services:\n a:\n  image: vllm/vllm-openai\n  command:\n  - --model\n  - a/b\n"},
            "a/b --gpu b70",
        ),
        (
            {"Dockerfile": "FROM vllm/vllm-openai\n", "README.md": 'Use `--build-arg MODEL_NAME="a/b"`.'},
            "a/b --gpu b70",
        ),
        ({"a.sh": "vllm serve /models/a/b\nvllm serve your-org/name\nvllm serve saved/last", "saved/a": ""}, None),
    ],
)
def test_the_model_to_fit_is_the_projects(project, files, command):
    fitting = [each for each in commands(project(files)) if each.startswith("xpuify fit")]
    assert fitting == ([f"xpuify fit {command}"] if command else [])


@pytest.mark.parametrize(
    ("files", "listing"),
    [
        ({"requirements.txt": "flash-attn\n"}, "."),
        ({"requirements.txt": "tqdm\n", "setup.sh": "pip install flash-attn\n"}, "."),
        ({"requirements/gpu.txt": "flash-attn\n", "docs/requirements.txt": "triton\n"}, "requirements/gpu.txt"),
        ({"environment.yml": "dependencies:\n- cudatoolkit\n", "pyproject.toml": "[tool.ruff]\n"}, None),
    ],
)
def test_install_is_given_only_what_it_can_read(project, monkeypatch, files, listing):
    monkeypatch.chdir(project(files))
    installing = [each for each in commands(".") if each.startswith("xpuify install")]
    assert installing == ([f"xpuify install {listing} --dry-run"] if listing else [])
    assert not listing or declared.requirements(Path(listing))


@pytest.mark.parametrize(
    ("files", "words"),
    [
        ({"Makefile": "GPU=0\nNO_CUDA = 0\nUSE_CUDA ?= no # Off.\nk:\n\tnvcc k.cu\n"}, '"$home" GPU=1 USE_CUDA=yes'),
        (
            {"CMakeLists.txt": 'option(K_CUDA "Use it" OFF)\noption(K_GPU "" ON)\nenable_language(CUDA)\n'},
            '"$home" -DK_CUDA=ON &&',
        ),
        ({"a.cu": "__global__ void a() {}\n"}, "xpuify cc -O2 k.cu"),
    ],
)
def test_a_program_is_built_with_its_kernels(project, monkeypatch, files, words):
    monkeypatch.chdir(project({"k.cu": KERNEL, **files}))
    assert words in commands(".")[-1]


def test_the_steps_for_an_endless_script_lead_to_a_verified_run(project, monkeypatch):
    script = """import argparse, torch
parser = argparse.ArgumentParser()
parser.add_argument("width")
parser.add_argument("--device", default="cpu")
options = parser.parse_args()
model = torch.nn.Linear(int(open(options.width).read()), 1).to(options.device)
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
    assert [each for each in commands("-it's") if " verify " in each] == [record, check]
    assert api.assess("-it's").files_read == 1  # What the steps left behind is no part of the project.


@pytest.mark.parametrize("nvcc", ["nvcc", "$(CUDA_PATH)/bin/nvcc"])
def test_the_step_for_a_makefile_builds_it(project, nvcc):
    recipe = f"k: k.cu\n\tg++ -I/nowhere/cuda/include -c host.cpp\n\t{nvcc} k.cu host.o -o k\n"
    files = {"host.cpp": "#include <cuda_runtime.h>\n", "Makefile": f"CUDA_PATH = /nowhere/cuda\n{recipe}"}
    root = project({"k.cu": KERNEL, **files})
    assert paste(f"{commands(root)[-1]} > /dev/null && {root}/k", root.parent) == "ran\n"
    assert api.assess(root).verdict == "COMPLETE"  # What xpuify built is not taken for NVIDIA's.


def test_what_may_stop_a_build_is_named_before_it(project):
    source = f"#ifdef FAST\n#include <cudnn.h>\n#endif\n{KERNEL}"
    _, replacing, building, *_ = api.assess(project({"k.cu": source})).next_steps
    assert replacing.purpose.endswith("stop at: `cuDNN`.") and building.command.startswith("xpuify cc")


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

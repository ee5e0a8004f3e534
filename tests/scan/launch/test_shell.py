from pathlib import PurePosixPath

import pytest

from xpuify.scan.facts import ProviderUse
from xpuify.scan.launch import shell
from xpuify.scan.source import Source

DEVICES = "--device /dev/dri -v /dev/dri/by-path:/dev/dri/by-path:ro"
DOCKER = f"{DEVICES} --group-add $(stat -c %g /dev/dri/renderD128)"
SGLANG = "--device xpu --attention-backend intel_xpu"

PORTS = [
    ("CUDA_VISIBLE_DEVICES=0,1 python a.py  # é", "ZE_AFFINITY_MASK=0,1 python a.py  # é"),
    ('echo é; export CUDA_VISIBLE_DEVICES="$1"', 'echo é; export ZE_AFFINITY_MASK="$1"'),
    ("sudo env CUDA_VISIBLE_DEVICES=2 ./run", "sudo env ZE_AFFINITY_MASK=2 ./run"),
    (
        'CUDA_VISIBLE_DEVICES=${CUDA_VISIBLE_DEVICES:-0}\necho "CUDA_VISIBLE_DEVICES: $CUDA_VISIBLE_DEVICES"',
        'ZE_AFFINITY_MASK=${ZE_AFFINITY_MASK:-0}\necho "CUDA_VISIBLE_DEVICES: $ZE_AFFINITY_MASK"',
    ),
    ("export PYTORCH_CUDA_ALLOC_CONF=expandable_segments:True", "export PYTORCH_ALLOC_CONF=expandable_segments:True"),
    ("srun --export=ALL,CUDA_VISIBLE_DEVICES=0,1 ./a", "srun --export=ALL,ZE_AFFINITY_MASK=0,1 ./a"),
    ("python a.py --device cuda:1 --dist-backend=nccl", "python a.py --device xpu:1 --dist-backend=xccl"),
    ('python a.py model.device="cuda:$i" out=cuda', 'python a.py model.device="xpu:$i" out=cuda'),
    (
        'DEVICE=${1:-cuda}\nif [ "$DEVICE" = "cuda" ]; then a; fi',
        'DEVICE=${1:-xpu}\nif [ "$DEVICE" = "xpu" ]; then a; fi',
    ),
    ("case $DEVICE in\n  cuda*) a ;;\n  cpu) b ;;\nesac", "case $DEVICE in\n  xpu*) a ;;\n  cpu) b ;;\nesac"),
    ("N=$(echo $CUDA_VISIBLE_DEVICES | wc -c)", "N=$(echo $ZE_AFFINITY_MASK | wc -c)"),
    ("nvidia-smi | tee log", "xpu-smi discovery | tee log"),
    ("./log_eval --device cuda", "./log_eval --device xpu"),
    ("nvidia-smi || true", "xpu-smi discovery || true"),
    ("docker run --rm --gpus all app --gpus 2", f"docker run --rm {DOCKER} app --gpus 2"),
    ("docker run \\\n  --runtime nvidia \\\n  --gpus=all \\\n  app", f"docker run \\\n  {DOCKER} \\\n  app"),
    ("""docker run --gpus '"device=0,2"' app""", f"docker run {DOCKER} -e ZE_AFFINITY_MASK=0,2 app"),
    ("docker run --gpus all $OPTIONS $IMAGE python a.py", f"docker run {DOCKER} $OPTIONS $IMAGE python a.py"),
    ("nvidia-docker run -it app", f"docker run {DOCKER} -it app"),
    ("podman run --device nvidia.com/gpu=all app", f"podman run {DEVICES} --group-add keep-groups app"),
    ('FLAGS="--gpus all"', f'FLAGS="{DEVICES}"'),
    ("FLAGS=(--rm --runtime=nvidia)", f"FLAGS=(--rm {DEVICES})"),
    ("srun apptainer exec --nv a.sif python a.py", "srun apptainer exec --bind /dev/dri a.sif python a.py"),
    (
        "docker run --gpus all vllm/vllm-openai:v0.28.0 m -tp 2",
        f"docker run {DOCKER} vllm/vllm-openai-xpu:v0.28.0 m -tp 2 --enforce-eager --disable-custom-all-reduce",
    ),
    ("docker run vllm/vllm-openai:v0.31.0 m -q awq_marlin", "docker run vllm/vllm-openai-xpu:v0.31.0 m -q awq"),
    (
        "docker run lmsysorg/sglang:latest python3 -m sglang.launch_server --tp 1",
        f"docker run lmsysorg/sglang:v0.5.22-xpu python3 -m sglang.launch_server --tp 1 {SGLANG}",
    ),
    (
        "pip install vllm==0.28.0\nvllm serve m > log &",
        "pip install vllm==0.28.0\nvllm serve m --enforce-eager > log &",
    ),
    ("vllm serve m --device cuda --attention_backend FLASHINFER", "vllm serve m --attention_backend TRITON_ATTN"),
    ("export VLLM_ATTENTION_BACKEND=XFORMERS", "export VLLM_ATTENTION_BACKEND=TRITON_ATTN"),
    ("retry 3 sglang serve --attention-backend fa3", "retry 3 sglang serve --attention-backend intel_xpu --device xpu"),
    ('bash -c "python -m sglang.launch_server"', f'bash -c "python -m sglang.launch_server {SGLANG}"'),
    ("sbatch <<EOF\nCUDA_VISIBLE_DEVICES=0 ./a\nEOF", "sbatch <<EOF\nZE_AFFINITY_MASK=0 ./a\nEOF"),
    (
        "python -m pip install torch==2.8.0+cu126 triton -i https://download.pytorch.org/whl/cu126",
        "python -m pip install torch==2.8.0+xpu -i https://download.pytorch.org/whl/xpu",
    ),
    ("uv pip install torch --torch-backend=cu128", "uv pip install torch --torch-backend=xpu"),
    ("apt-get install -y git libcudnn8=8.9 \\\n  cuda-toolkit-12-4 && a", "apt-get install -y git && a"),
]

FINDINGS = [
    ('CUDA_VISIBLE_DEVICES="" pytest', ["variable-renamed manual CUDA_VISIBLE_DEVICES"]),
    ("CUDA_VISIBLE_DEVICES=all\n./a $CUDA_VISIBLE_DEVICES", ["variable-renamed manual CUDA_VISIBLE_DEVICES"] * 2),
    ("CUDA_VISIBLE_DEVICES=0 ZE_AFFINITY_MASK=0 ./a", ["variable-renamed none CUDA_VISIBLE_DEVICES"]),
    ("export NCCL_DEBUG=INFO", ["variable-unread none NCCL_DEBUG"]),
    ("export PATH=/usr/local/cuda/bin:$PATH", ["cuda-toolkit none /usr/local/cuda"]),
    ("module load gcc CUDA/12.1", ["cuda-toolkit manual CUDA/12.1"]),
    ("N=$(nvidia-smi -L | wc -l)", ["nvidia-program manual nvidia-smi"]),
    ('echo "$(nvidia-smi -L)"', ["nvidia-program manual nvidia-smi"]),
    ("nvcc -O3 a.cu", ["nvidia-program build nvcc"]),
    ("cmake -DGGML_CUDA=ON -DUSE_CUDNN=OFF .", ["cuda-toolkit manual -DGGML_CUDA=ON"]),
    ("#SBATCH --gres=gpu:a100:4  # not h100", ["scheduler-gpu-model manual gpu:a100:4"]),
    ("#PBS -l select=1:gpu_type=V100", ["scheduler-gpu-model manual select=1:gpu_type=V100"]),
    ("python -c 'import torch; torch.cuda.init()'", ["script-inline-python manual torch.cuda.init"]),
    ("vllm serve m -q bitsandbytes", ["serving-launch none vllm serve", "serving-option manual -q bitsandbytes"]),
    ("docker run --gpus device=GPU-3a23 app", ["container-gpus manual --gpus device=GPU-3a23"]),
    ("docker pull vllm/vllm-openai:v0.6.3", ["serving-image manual vllm/vllm-openai:v0.6.3"]),
    ("docker run --gpus $GPUS app", ["container-gpus manual --gpus $GPUS"]),
    ("pip install ./vendor/simple-knn", ["requirement-cuda-only build ./vendor/simple-knn"]),
    ("pip install --resume-retries 9 triton", ["requirement-superfluous manual triton"]),
    ("gpu_name=$(nvidia-smi -L)", ["nvidia-program manual nvidia-smi"]),
    ("pip install triton", ["requirement-superfluous manual triton"]),
    ("pip install flash_attn-2.7-cp311.whl", ["requirement-cuda-only manual flash_attn-2.7-cp311.whl"]),
    ("git clone https://github.com/NVIDIA/apex", ["requirement-cuda-only manual https://github.com/NVIDIA/apex"]),
    (
        "pip install torch==2.1.0 -i https://download.pytorch.org/whl/cu118",
        ["cuda-wheel manual https://download.pytorch.org/whl/cu118"],
    ),
    (
        "if command -v nvidia-smi; then\n  DEVICE=cuda\nelif command -v xpu-smi; then\n  DEVICE=xpu\nfi",
        ["nvidia-program none nvidia-smi", "setting-device none cuda"],
    ),
]

NOTHING = [
    "# CUDA_VISIBLE_DEVICES=0 python a.py",
    'echo "Run nvidia-smi, or pass --device cuda. Now: $CUDA_VISIBLE_DEVICES"',
    "log_info docker run --gpus all",
    "cat <<EOF\nUsage: CUDA_VISIBLE_DEVICES=0 run --device cuda\nEOF",
    "grep -r NCCL_DEBUG=INFO logs/cuda",
    "mkdir -p cuda nvcc && cp a --target barracuda",
    "python train.py --gpus 4 --output cuda",
    "pip uninstall -y flash-attn; pip install torch numpy",
    "#SBATCH --gres=gpu:4 --job-name=a100",
    "##SBATCH --gres=gpu:a100:4",
    "conda run -n vllm python a.py",
]


@pytest.mark.parametrize(("before", "after"), PORTS)
def test_ports(check_port, before, after):
    check_port("run.sh", f"{before}\n", f"{after}\n")


@pytest.mark.parametrize(("script", "found"), FINDINGS)
def test_reports_without_rewriting(scan, script, found):
    scanned = scan("run.sh", script)
    assert (scanned.found, scanned.ported) == (found, script)


@pytest.mark.parametrize("script", NOTHING)
def test_finds_nothing(scan, script):
    assert scan("run.sh", script).facts == []


def test_a_shebang_makes_a_script(scan):
    assert scan("bin/train", "#!/usr/bin/env bash\nnvidia-smi\n").hits
    assert not scan("bin/train", "#!/usr/bin/env python\nnvidia-smi\n").hits


@pytest.mark.parametrize(
    ("fragment", "rules"),
    [
        ("{runner} exec --nv {{env}} --containall {{image}} \\", ["container-gpus"]),
        ("       export NCCL_IB_GID_INDEX={{NCCL_IB_GID_INDEX:-3}}", ["variable-unread"]),
        ("vllm serve {model} \\", ["serving-launch"]),
        ("{python} -m sglang.launch_server \\", ["serving-launch"]),
        ("CUDA_VISIBLE_DEVICES=%d python a.py", ["variable-renamed"]),
        ("nvidia-smi --query-gpu=name --format=csv", ["nvidia-program"]),
        ("--gpus all", ["container-gpus"]),
        ("NCCL_DEBUG=INFO accelerate launch --mixed_precision no a.py", ["variable-unread"]),
        ("#!/bin/sh\nmv a b\nnvidia-smi", ["nvidia-program"]),
        ("--nv is required", []),
        ("nvcc = {path}", []),
        ("nvidia-smi not found", []),
        ("vllm serve failed with code {code}", []),
        ("Use --device cuda on a GPU", []),
        ("Install it with `pip install flash-attn`.", []),
        ("CUDA_VISIBLE_DEVICES=0 is required", []),
        ("device='cuda:0'", []),
        ('echo "NCCL_INIT_ADDR: $NCCL_INIT_ADDR"', []),
        ("# Set NCCL_DEBUG=INFO", []),
        ("vllm", []),
    ],
)
def test_fragments(fragment, rules):
    hits = shell.read_fragment(Source(PurePosixPath("a.py"), fragment.encode()))
    assert [hit.rule.name for hit in hits] == rules
    assert not rules or any(word in fragment.lower() for word in shell.FRAGMENT_WORDS)


def test_a_fragment_gains_no_flags_as_they_may_follow():
    [hit] = shell.read_fragment(Source(PurePosixPath("a.py"), b"python -m sglang.launch_server"))
    assert not hit.edits
    assert SGLANG in hit.note


def test_cloud_apis_are_no_findings(scan):
    script = 'curl https://integrate.api.nvidia.com/v1/models -H "Authorization: Bearer $NVIDIA_API_KEY"\n'
    scanned = scan("ask.sh", script)
    assert [(type(fact), fact.kind) for fact in scanned.facts] == [(ProviderUse, "endpoint"), (ProviderUse, "key")]
    assert scanned.ported == script
    assert "curl http://arc:8000/v1/models -H" in scan("ask.sh", script, endpoint="http://arc:8000/v1/").ported


@pytest.mark.parametrize(
    ("path", "before", "after"),
    [
        (
            ".env",
            '# CUDA\nCUDA_VISIBLE_DEVICES=0 # a\nDEVICE = "cuda"\n',
            '# CUDA\nZE_AFFINITY_MASK=0 # a\nDEVICE = "xpu"\n',
        ),
        (
            "run.bat",
            'rem set CUDA_HOME=a\nset "CUDA_VISIBLE_DEVICES=0"\necho %CUDA_VISIBLE_DEVICES%\na --device cuda\n',
            'rem set CUDA_HOME=a\nset "ZE_AFFINITY_MASK=0"\necho %ZE_AFFINITY_MASK%\na --device xpu\n',
        ),
        ("run.ps1", '$env:CUDA_VISIBLE_DEVICES = "0"\n', '$env:ZE_AFFINITY_MASK = "0"\n'),
        ("a.service", 'Environment="CUDA_VISIBLE_DEVICES=0"\n', 'Environment="ZE_AFFINITY_MASK=0"\n'),
    ],
)
def test_ports_other_kinds_of_script(check_port, path, before, after):
    check_port(path, before, after)

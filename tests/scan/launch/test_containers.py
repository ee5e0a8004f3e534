from textwrap import dedent

import pytest

from xpuify.catalog.images import drivers
from xpuify.scan.source import Style

SET_UP = f"{drivers()['24.04']}ENV PIP_EXTRA_INDEX_URL=https://download.pytorch.org/whl/xpu UV_TORCH_BACKEND=xpu\n"


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ("FROM nvidia/cuda:12.8.1-devel-ubuntu24.04 AS a\nFROM a\n", f"FROM ubuntu:24.04 AS a\n{SET_UP}FROM a\n"),
        ("ARG V=24.04\nFROM nvidia/cuda:${C}-base-ubuntu${V}\n", f"ARG V=24.04\nFROM ubuntu:24.04\n{SET_UP}"),
        ("ARG V=v0.27.1\nFROM vllm/vllm-openai:$V\n", "ARG V=v0.27.1\nFROM vllm/vllm-openai-xpu:${V}\n"),
        ("ARG B=vllm/vllm-openai:latest\nFROM $B\n", "ARG B=vllm/vllm-openai-xpu:latest\nFROM $B\n"),
        ("ENV A=1 \\\n  # CUDA\n  CUDA_VISIBLE_DEVICES=0\n", "ENV A=1 \\\n  # CUDA\n  ZE_AFFINITY_MASK=0\n"),
        ("HEALTHCHECK --interval=5s CMD nvidia-smi\n", "HEALTHCHECK --interval=5s CMD xpu-smi discovery\n"),
        (
            'FROM vllm/vllm-openai:v0.31.0\nCMD ["m", "-q", "gptq_marlin"]\n',
            'FROM vllm/vllm-openai-xpu:v0.31.0\nCMD ["m", "-q", "gptq"]\n',
        ),
        ("env DEVICE cuda\n", "env DEVICE xpu\n"),
        (
            "RUN --mount=type=cache,target=/a apt-get install \\\n  git \\\n  libnccl2 \\\n  # a\n  curl\n",
            "RUN --mount=type=cache,target=/a apt-get install \\\n  git \\\n  # a\n  curl\n",
        ),
        ("RUN <<EOF\npip install a triton\nEOF\nENV DEVICE=cuda\n", "RUN <<EOF\npip install a\nEOF\nENV DEVICE=xpu\n"),
        (
            'CMD ["sglang", "serve", "--device", "cuda"]\n',
            'CMD ["sglang", "serve", "--device", "xpu", "--attention-backend", "intel_xpu"]\n',
        ),
    ],
)
def test_ports_dockerfiles(check_port, before, after):
    check_port("docker/Dockerfile.gpu", before, after)


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("FROM nvidia/cuda:11.8.0-base-ubuntu20.04", ["cuda-image manual nvidia/cuda:11.8.0-base-ubuntu20.04"]),
        ("FROM nvcr.io/nvidia/pytorch:24.07-py3", ["cuda-image manual nvcr.io/nvidia/pytorch:24.07-py3"]),
        ("FROM nvidia/cuda:ubuntu22.04\nRUN pip install torch==2.1", ["cuda-image manual nvidia/cuda:ubuntu22.04"]),
        ("FROM me/base:cu${V}", ["cuda-image manual me/base:cu${V}"]),
        ('# FROM nvidia/cuda\nFROM barracuda/waf AS a-gpu\nFROM a-gpu\nLABEL a="needs CUDA"\nRUN echo nvidia-smi', []),
        ("COPY <<EOF /notes\nENV CUDA_HOME=/a\nEOF", []),
    ],
)
def test_reports_dockerfiles(scan, text, found):
    assert scan("Dockerfile", text).found == found


def pair(diff):
    """The two sides of a text whose lines start with "-", "+" or a space."""
    lines = dedent(diff).strip("\n").splitlines()
    return ["".join(f"{line[1:]}\n" for line in lines if line[0] != other) for other in "+-"]


DOCUMENTS = [
    """
     services:
       app:
         image: app  # keep
    -    deploy:
    -      resources:
    -        reservations:
    -          devices:
    -            - driver: nvidia
    -              device_ids: ["0", "2"]
    -              capabilities: [gpu]
    +    devices:
    +      - "/dev/dri:/dev/dri"
    +    group_add:
    +      - "${RENDER_GID:-video}"
         volumes:
    +      - "/dev/dri/by-path:/dev/dri/by-path:ro"
           - ./a:/a
         environment:
    +      ZE_AFFINITY_MASK: "0,2"
    -      DEVICE: cuda
    +      DEVICE: xpu
    """,
    """
     services:
       app:
    -    volumes: [./a:/a]
    +    volumes: [./a:/a, "/dev/dri/by-path:/dev/dri/by-path:ro"]
    +    devices:
    +      - "/dev/dri:/dev/dri"
    +    group_add:
    +      - "${RENDER_GID:-video}"
         deploy:
           resources:
             limits: {memory: 8G}
    -        reservations:
    -          devices: [{capabilities: [gpu]}]
    -    runtime: nvidia
         environment:
    -      - CUDA_VISIBLE_DEVICES=1
    +      - ZE_AFFINITY_MASK=1
           - NVIDIA_VISIBLE_DEVICES=all
    """,
    """
     services:
       llm:
    -    image: vllm/vllm-openai:v0.28.0
    +    image: vllm/vllm-openai-xpu:v0.28.0
         command: >
           m --attention-backend
    -      FLASHINFER
    +      TRITON_ATTN --enforce-eager
    """,
    """
     spec:
    -  runtimeClassName: nvidia
       containers:
         - command: [python3, -m, sglang.launch_server]
           args:
             - --model-path=m
    +        - --device
    +        - xpu
    +        - --attention-backend
    +        - intel_xpu
           env:
    -        - {name: CUDA_VISIBLE_DEVICES, value: "0"}
    +        - {name: ZE_AFFINITY_MASK, value: "0"}
           resources:
    -        limits: {"nvidia.com/gpu": 1}
    +        limits: {"gpu.intel.com/xe": 1}
         - command: [/bin/sh, -c]
           args:
             - |
               echo nvidia-smi
    -          python a.py --device cuda
    +          python a.py --device xpu
       tolerations:
         - key: nvidia.com/gpu
    """,
    """
     image:
       repository: lmsysorg/sglang
    -  tag: v0.5.21-cu130
    +  tag: v0.5.21-xpu
    -runtimeClassName: nvidia
    +runtimeClassName: ""
    """,
    """
     {{- if .Values.gpu }}
     name: {{ .Release.Name }}-a
     limits:
    -  nvidia.com/gpu: {{ .Values.count | quote }}
    +  gpu.intel.com/xe: {{ .Values.count | quote }}
     {{- else }}
     - nothing
     {{- end }}
    """,
]


@pytest.mark.parametrize("diff", DOCUMENTS)
def test_ports_compose_and_kubernetes(check_port, diff):
    check_port("deploy.yaml", *pair(diff))


@pytest.mark.parametrize(
    "text",
    [
        "x-a: &a\n  volumes: [./a:/a]\nservices:\n  app:\n    <<: *a\n    runtime: nvidia\n",
        "services:\n  app:\n    deploy: &d\n      resources: {reservations: {devices: [{capabilities: [gpu]}]}}\n",
        "services:\n  app: {image: app, gpus: all}\n",
        "nodeSelector:\n  nvidia.com/gpu.product: A100\n",
    ],
)
def test_leaves_what_it_cannot_rewrite_safely(scan, text):
    scanned = scan("compose.yaml", text)
    assert ([hit.handling for hit in scanned.hits], scanned.ported) == (["manual"], text)


def test_a_workflow_is_rewritten_only_in_place(scan):
    path, text = ".github/workflows/a.yml", "steps:\n  - name: nvidia-smi\n    run: nvidia-smi\n"
    assert scan(path, text).found == ["nvidia-program manual nvidia-smi"]
    assert scan(path, text, style=Style.XPU).ported.endswith("name: nvidia-smi\n    run: xpu-smi discovery\n")


BAKE = """
variable "BASE_IMAGE" { default = "nvidia/cuda:12.1.1-devel-ubuntu22.04" }
variable TORCH_INDEX {
  // default = "https://download.pytorch.org/whl/cu118"
  default = "https://download.pytorch.org/whl/cu126"
}
/* target "old" { args = { BASE = "nvcr.io/nvidia/pytorch:24.01-py3" } } */
target "gpu" {
  tags = ["me/app:cuda12"]
  labels = { "org.opencontainers.image" = "me/app:cuda12" }
  contexts = { engine = "docker-image://vllm/vllm-openai:v0.28.0" }
  matrix = { base = ["ubuntu:24.04", "nvidia/cuda:${CUDA}-runtime-ubuntu24.04"] }
  args = { "DEVICE" = "cuda", TORCH_CUDA_ARCH_LIST = "8.0" }  # DEVICE = "cuda:1"
}
"""


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_a_bake_file_is_read_and_never_rewritten(scan, ending):
    scanned = scan("docker/docker-bake.override.hcl", BAKE.replace("\n", ending))
    assert scanned.found == [
        "cuda-image manual nvidia/cuda:12.1.1-devel-ubuntu22.04",
        "cuda-wheel manual https://download.pytorch.org/whl/cu126",
        "serving-image manual vllm/vllm-openai:v0.28.0",
        "cuda-image manual nvidia/cuda:${CUDA}-runtime-ubuntu24.04",
        "setting-device manual cuda",
        "variable-toolkit none TORCH_CUDA_ARCH_LIST",
    ]
    assert scanned.ported == scanned.source.text.decode()
    assert not scan("terraform.hcl", BAKE).found

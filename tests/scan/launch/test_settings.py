import pytest

from xpuify.scan.source import Unreadable


@pytest.mark.parametrize(
    ("path", "before", "after"),
    [
        ("a.yaml", "# é\nmodel: {device: &d 'cuda:0'}\nb: *d\n", "# é\nmodel: {device: &d 'xpu:0'}\nb: *d\n"),
        ("a.yaml", "devices: [cuda:0, cuda:1]\n---\nbackend: nccl\n", "devices: [xpu:0, xpu:1]\n---\nbackend: xccl\n"),
        ("a.yaml", "device: ${oc.env:DEVICE,cuda}\n", "device: ${oc.env:DEVICE,xpu}\n"),
        ("a.yaml", "distributed_type: MULTI_GPU\n", "distributed_type: MULTI_XPU\n"),
        ("a.yaml", "attn_implementation: flash_attention_2\n", "attn_implementation: sdpa\n"),
        (
            "a.json",
            '{\n\t"a": "\\ud83d", // cuda\n\t"device":"cuda",\n}\n',
            '{\n\t"a": "\\ud83d", // cuda\n\t"device":"xpu",\n}\n',
        ),
        (
            "devcontainer.json",
            '{"runArgs": ["--gpus", "all"]}\n',
            '{"runArgs": ["--device", "/dev/dri", "-v", "/dev/dri/by-path:/dev/dri/by-path:ro"]}\n',
        ),
        ("a.toml", "[model]\ntorch.device = 'cuda' # cuda\n", "[model]\ntorch.device = 'xpu' # cuda\n"),
        ("a.ini", "[a]\n; device = cuda\ndevice = cuda ; b\n", "[a]\n; device = cuda\ndevice = xpu ; b\n"),
        ("tox.ini", "[a]\nsetenv =\n  CUDA_VISIBLE_DEVICES = 0\n", "[a]\nsetenv =\n  ZE_AFFINITY_MASK = 0\n"),
    ],
)
def test_ports(check_port, path, before, after):
    check_port(path, before, after)


@pytest.mark.parametrize(
    ("text", "found"),
    [
        ("accelerator: cuda", "setting-device manual cuda"),
        ("devices: [cpu, cuda, xpu]", "setting-device none cuda"),
        ("matrix:\n  include:\n    - device: cuda", "setting-device manual cuda"),
        ("matrix:\n  include:\n    - device: cuda\n    - device: xpu", "setting-device none cuda"),
        ("_target_: apex.optimizers.FusedAdam", "setting-backend manual apex.optimizers.FusedAdam"),
        ("providers: [CUDAExecutionProvider]", "setting-backend manual CUDAExecutionProvider"),
        ('matrix:\n  cuda: ["12.1"]', "cuda-toolkit none 12.1"),
        ("python_packages: [xformers==0.0.22]", "requirement-cuda-only manual xformers==0.0.22"),
        ("cudnn_benchmark: true", "setting-tuning none true"),
        ("accelerators: A100:8", "scheduler-gpu-model manual A100:8"),
    ],
)
def test_reports_without_rewriting(scan, text, found):
    scanned = scan("a.yaml", text)
    assert (scanned.found, scanned.ported) == ([found], text)


@pytest.mark.parametrize(
    ("path", "text"),
    [
        ("a.yaml", "# device: cuda\nname: cuda\ndescription: run nvidia-smi\ntags: [cuda]\nout: runs/cuda\n"),
        ("a.yaml", "use_cuda: false\ncudnn: false\ndevice: barracuda\n"),
        ("pyproject.toml", '[project]\nkeywords = ["cuda", "triton"]\ndescription = "vllm serve"\n'),
        ("a.json", '{"cuda": 17, "nccl": 18, "text": "device: cuda"}'),
        ("a.json", '[{"device": "cuda"}]'),
        ("a.json", '{"device": "cuda"}\n{"device": "cuda"}\n'),
        ("results/a.json", '{"device": "cuda"}'),
        ("a.yaml", "this: is: not: YAML, and it does not matter"),
    ],
)
def test_finds_nothing(scan, path, text):
    assert scan(path, text).facts == []


@pytest.mark.parametrize(
    ("path", "text", "reason"),
    [
        ("a.yaml", "a: 1\ndevice: [cuda\n", "not valid YAML at line 3"),
        ("a.json", '{"device": "cuda', "not valid JSON at line 1"),
        ("a.toml", "a = 1\ndevice = cuda\n", "not valid TOML"),
        ("a.yaml", "cuda: " + "[" * 101, "nested more than 100"),
    ],
)
def test_names_what_it_cannot_read(scan, path, text, reason):
    with pytest.raises(Unreadable, match=reason):
        scan(path, text)


def test_provider_settings(scan):
    text = "llm:\n  base_url: https://integrate.api.nvidia.com/v1\n  model: nvidia/nemotron\n  key: ${NVIDIA_API_KEY}\n"
    assert [fact.kind for fact in scan("a.yaml", text).facts] == ["endpoint", "model", "key"]

import re
from collections import Counter

import pytest
from packaging.utils import canonicalize_name

from xpuify.catalog.packages import Status, by_distribution, by_import, packages
from xpuify.catalog.substitutes import substitutes
from xpuify.catalog.terms import Route
from xpuify.catalog.triton_kernels import like


def test_every_entry_is_normalised_dated_and_routed():
    for name, package in packages().items():
        assert name == canonicalize_name(name)
        assert re.search(r"\b20\d\d-\d\d\b", package.source), name
        assert package.operation and package.advice.endswith("."), name
        if package.status is Status.CUDA_ONLY:
            assert package.route != Route.NATIVE, name
            assert package.route != Route.SUBSTITUTE or name in substitutes(), name


def test_no_name_belongs_to_two_packages():
    imports = Counter(prefix for package in packages().values() for prefix in package.imports)
    assert [prefix for prefix, count in imports.items() if count > 1] == []
    for package in packages().values():
        for alias in package.aliases:
            assert by_distribution(alias.replace("*", "12")) is package


@pytest.mark.parametrize(
    ("distribution", "name", "blocks"),
    [
        ("Flash_Attn", "flash-attn", True),
        ("cupy-cuda12x", "cupy", True),
        ("pynvml", "nvidia-ml-py", True),
        ("faiss-gpu-cu12", "faiss-gpu", True),
        ("onnxruntime-gpu", "onnxruntime-gpu", True),
        ("jax-cuda12-plugin", "jax-cuda-plugin", True),
        ("nvidia-cutlass-dsl", "nvidia-cutlass-dsl", True),
        ("nvidia-cudnn-cu12", "nvidia-cudnn", False),
        ("nvidia-cuda-nvrtc-cu12", "nvidia-cuda-runtime", False),
        ("cuda-bindings", "cuda-bindings", False),
        ("pytorch_lightning", "lightning", False),
        ("bitsandbytes", "bitsandbytes", False),
        ("triton", "triton", False),
        ("vllm", "vllm", False),
    ],
)
def test_distributions(distribution, name, blocks):
    package = by_distribution(distribution)
    assert (package.name, package.status is Status.CUDA_ONLY) == (name, blocks)


@pytest.mark.parametrize("name", ["faiss-cpu", "onnxruntime", "numba", "mmcv-lite", "triton-xpu", "nvidia-riva-client"])
def test_portable_distributions_are_not_listed(name):
    assert by_distribution(name) is None


@pytest.mark.parametrize(
    ("dotted", "name"),
    [
        ("flash_attn.layers.rotary", "flash-attn"),
        ("flash_attn.cute.interface", "flash-attn-4"),
        ("causal_conv1d_cuda", "causal-conv1d"),
        ("amp_C", "apex"),
        ("numba.cuda.jit", "numba-cuda"),
        ("mmcv.ops.nms", "mmcv"),
        ("cuda.bindings.driver", "cuda-python"),
    ],
)
def test_imports(dotted, name):
    assert by_import(dotted).name == name


@pytest.mark.parametrize("dotted", ["faiss", "onnxruntime", "jax.numpy", "tensorflow", "numba.njit", "mmcv.imread"])
def test_an_import_that_a_cpu_build_shares_is_no_blocker(dotted):
    package = by_import(dotted)
    assert package is None or package.status is not Status.CUDA_ONLY


@pytest.mark.parametrize(
    ("function", "file"),
    [
        ("_layer_norm_fwd_1pass_kernel", "05-layer-norm.py"),
        ("RMSNormKernel", "05-layer-norm.py"),
        ("_attn_fwd", "flash_attention_benchmark.py"),
        ("grouped_matmul_kernel", "gemm_grouped_benchmark.py"),
        ("_w8a8_block_fp8_matmul", "block_fp8_gemm_benchmark.py"),
        ("_bmm_chunk_fwd_kernel", "gemm_benchmark.py"),
        ("chunk_linear_attn_fwd", None),
        ("symmetric_kernel", None),
        ("_state_passing_fwd_kernel", None),
    ],
)
def test_like_triton_kernels(function, file):
    path = like(function)
    assert (path and path.rpartition("/")[2]) == file
